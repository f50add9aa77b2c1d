"""Models from files. HiGHS parses MPS and LP, and a warning that it lost something is an error."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import highspy
import numpy as np
from scipy import sparse

from dualtune.errors import InputError
from dualtune.formats.cats import parse_auction
from dualtune.formats.lp import mend_columns, plain_lp
from dualtune.formats.model import SMALLEST_ENTRY, Model
from dualtune.formats.mps import check_mps, plain_mps, without_spaces_in_names
from dualtune.formats.opening import format_suffix, naming, read_text

MODEL_SUFFIXES = (".txt", ".cats", ".mps", ".lp")
_LARGEST_FILE = 2**30

# Warnings after which the model is still the one in the file.
_HARMLESS = re.compile(r"inconsistent bounds|the coefficients are summed", re.IGNORECASE)
# HiGHS passes its messages on only if they are UTF-8, so stray bytes become letters.
_STRAY_BYTES = {0xDC00 + byte: byte for byte in range(128, 256)}


def read_model(path: Path) -> Model:
    text = read_text(path, _LARGEST_FILE, errors="surrogateescape")
    with naming(path):
        if not text.strip():
            raise InputError("the file is empty")
        return {".mps": _parse_mps, ".lp": _parse_lp}.get(format_suffix(path), parse_auction)(text)


def _parse_mps(text: str) -> Model:
    text = plain_mps(text)
    highs, doubts = _load(text, ".mps")
    if any("switching to fixed format" in doubt for doubt in doubts):
        text = without_spaces_in_names(text)
        highs, doubts = _load(text, ".mps")
    _refuse_if_in_doubt(doubts, re.sub(r"(?m)^[* \t].*", "", text))
    check_mps(text)
    return from_highs(highs)


def _parse_lp(text: str) -> Model:
    text = plain_lp(text)
    highs, doubts = _load(text, ".lp")
    _refuse_if_in_doubt(doubts, text)
    mend_columns(highs, text)
    return from_highs(highs)


def _load(text: str, suffix: str) -> tuple[highspy.Highs, list[str]]:
    """What HiGHS makes of the text, and its messages on whatever it lost."""
    highs, doubts = highspy.Highs(), []

    def listen(event: highspy.HighsCallbackEvent) -> None:
        warns = int(event.data_out.log_type) >= int(highspy.HighsLogType.kWarning)
        if warns and not _HARMLESS.search(event.message):
            cause = re.sub(r"^(WARNING|ERROR):", "", event.message).replace(str(copy), "it")
            cause = re.sub(r"(?s)(.*?)--> it:(\d+).*", r"line \2: \1", cause)
            doubts.append(" ".join(cause.split()))

    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("small_matrix_value", SMALLEST_ENTRY)
    highs.cbLogging.subscribe(listen)
    with TemporaryDirectory() as folder:
        copy = Path(folder, f"model{suffix}")  # HiGHS reads files only
        copy.write_text(text.translate(_STRAY_BYTES), encoding="utf-8")
        if highs.readModel(str(copy)) == highspy.HighsStatus.kError:
            doubts.append("it gives no reason")
    return highs, doubts


def _refuse_if_in_doubt(doubts: list[str], text: str) -> None:
    """Name the part that HiGHS stumbled over, where its own message would not."""
    if not doubts:
        return
    for pattern, part in (
        (r"->|^INDICATORS", "indicator constraints"),
        (r"^[ \t]*(SOS|SETS)[ \t]*$", "SOS constraints"),
        (r"\[[^][]*[*^]|^(QCMATRIX|QSECTION|CSECTION)", "quadratic terms"),
        (r"^[ \t]*user ?cuts", "user cuts"),
        (r"^[ \t]*(general constraints|GENCONS|PWLOBJ)", "general or piecewise constraints"),
        (r"multi-objectives", "several objectives"),
    ):
        if re.search(pattern, text, re.IGNORECASE | re.MULTILINE):
            raise InputError(f"the model has {part}, which are not supported")
    raise InputError(f"HiGHS cannot read it whole: {doubts[0][:200]}")


def from_highs(highs: highspy.Highs) -> Model:
    if highs.getHessianNumNz():
        raise InputError("the model has a quadratic objective, which is not supported")
    if highs.getNumLinearObjectives():
        raise InputError("the model has objectives from addLinearObjective: use its costs instead")
    lp = highs.getLp()
    kinds = np.array([int(kind) for kind in lp.integrality_] or 0)
    if (kinds > int(highspy.HighsVarType.kInteger)).any():
        raise InputError("the model has semicontinuous variables, which are not supported")
    entries = lp.a_matrix_
    by_column = entries.format_ == highspy.MatrixFormat.kColwise
    matrix = (sparse.csc_array if by_column else sparse.csr_array)(
        (entries.value_, entries.index_, entries.start_), shape=(lp.num_row_, lp.num_col_)
    )
    return Model(
        lp.col_cost_,
        matrix,
        (lp.row_lower_, lp.row_upper_),
        (lp.col_lower_, lp.col_upper_),
        kinds,
        constant=lp.offset_,
        maximize=lp.sense_ == highspy.ObjSense.kMaximize,
    )
