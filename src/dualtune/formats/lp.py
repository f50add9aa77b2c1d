"""LP files as other programs write them, respelled for HiGHS. The rows keep their line numbers."""

import re
from difflib import get_close_matches

import highspy
import numpy as np

from dualtune.errors import InputError
from dualtune.formats.model import stray_variable_notes

_SENSE = r"(?im)^[ \t]*m(ax|in)(imi[sz]e|imum)?[ \t]*$"
_LIST = r"(?:bin|binary|binaries|gen|generals?|integers?|semis?|semi-continuous|sos|bounds?|end)"
_HEADINGS = ("binary", "binaries", "general", "generals", "integer", "integers", "bounds")
# Gurobi's x[1,2]. Brackets with a product or a power in them are quadratic terms.
_INDEX = r"(?<=[\w\]])\[[^][\s^*]*\]"
_NUMBER = r"[-+]?[ \t]*(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?\b)"
# JuMP's `name: 2 <= x + y <= 13`. A number that ends its line is a right-hand side.
_TWO_SIDED = re.compile(
    rf"(?im)(?:(?<=:)|^)[ \t]*({_NUMBER})[ \t]*=?([<>])=?"
    rf"(?!\s*{_NUMBER}[ \t]*$)([^<>=:]+)(=?\2=?\s*{_NUMBER})"
)


def plain_lp(text: str) -> str:
    text = re.sub(r"\\.*", "", text).replace("\N{NO-BREAK SPACE}", " ")
    # HiGHS takes a file that stops early for a smaller model.
    if [word.lower() for word in text.rsplit(maxsplit=1)[-1:]] != ["end"]:
        raise InputError("it does not close with End; is the file cut short?")
    if sense := re.search(_SENSE, text):
        title = text[: sense.start()]
        if not re.search(rf"(?im)[<>=+]|^[ \t]*({_LIST}|m(ax|in)(imi[sz]e)?)[ \t]*$", title):
            text = "\n" * title.count("\n") + text[sense.start() :]
    text = re.sub(r"(?im)^[ \t]*lazy constraints[ \t]*$", "Subject To", text)
    text = re.sub(_INDEX, lambda index: re.sub(r"[^\w,.]", _spelled, index[0]), text)
    rows = _before_lists(text)
    # The left sides become rows of their own, at the end.
    left = [
        f"{' '.join(terms.split())} {'>' if sign == '<' else '<'}= {side}\n"
        for side, sign, terms, _ in _TWO_SIDED.findall(rows)
    ]
    return "".join([_TWO_SIDED.sub(r" \3 \4", rows), *left, text[len(rows) :]])


def _before_lists(text: str) -> str:
    """The objective and the rows, without the bounds and the types."""
    return re.split(rf"(?im)^[ \t]*{_LIST}(?!\S)(?![ \t]*[-+:<>=])", text, maxsplit=1)[0]


def _spelled(sign: re.Match[str]) -> str:
    return f"{{{ord(sign[0]):x}}}"


def mend_columns(highs: highspy.Highs, text: str) -> tuple[str, ...]:
    """Refuse typing slips that were taken for names, keep binaries in [0, 1], and return notes."""
    lp = highs.getLp()
    lists = re.findall(rf"(?im)^[ \t]*bin(?:ary|aries)?(\s[^:<>=]*?)(?<=\s){_LIST}(?!\S)", text)
    binaries = set(" ".join(lists).split())
    unused = (np.diff(lp.a_matrix_.start_) == 0) & (np.array(lp.col_cost_) == 0)
    columns = zip(lp.col_names_, lp.col_lower_, lp.col_upper_, strict=True)
    for column, (name, low, high) in enumerate(columns):
        if sign := re.search(r"^[^\w!-~]|[\x96\x97\u2010-\u2015\u2212]|[,;]$", name):
            raise InputError(f"{name!r} would be a variable of its own: retype its {sign[0]!r}")
        if name.count("(") != name.count(")"):
            raise InputError(f"{name!r} would be a variable of its own: multiply the brackets out")
        if unused[column] and (meant := get_close_matches(name.lower(), _HEADINGS, 1, 0.8)):
            raise InputError(f"{name!r} would be a variable of its own: is it `{meant[0]}`?")
        if name in binaries and (low < 0 or high > 1):
            highs.changeColBounds(column, max(low, 0), min(high, 1))
    idle = [name for name, is_idle in zip(lp.col_names_, unused, strict=True) if is_idle]
    written = set(re.split(r"[-+<>=:\s]+", _before_lists(text))) if idle else set()
    strays = [name for name in idle if name not in written]
    return stray_variable_notes(strays, set(lp.col_names_) - set(strays))
