"""What the words in a status column say about a run's value."""

import re
import unicodedata
from dataclasses import replace

from dualtune.formats.sheet import Sheet
from dualtune.formats.spelled_numbers import is_number
from dualtune.formats.table_layout import FAILED
from dualtune.text import listing

# These match a status without its spaces and punctuation, in lower case.
_FINISHED = re.compile(
    r"ok|success(ful)?|succeeded|completed?|done|finished|solved|optimal|(in)?feasible|unbounded"
    r"|(un)?sat(isfiable)?"
)
_OUT_OF_TIME = re.compile(r"timed?out|timelimit(reached|exceeded)?")
_FAILED = re.compile(
    r".*(crash|fail|error|abort|kill|segfault|segv|exception|memout|outofmemory|memorylimit).*|oom"
    r"|notapplicable|other|pruned|capped|cancell?ed|interrupted|running|waiting|wrong|incorrect|invalid"
)


def with_failures(sheet: Sheet, strict: bool) -> tuple[Sheet, dict[str, str]]:
    """The sheet with `failed` for each value that is no measurement, and facts on the statuses.

    An unknown status is refused if `strict`. Otherwise the column may be about something else, so
    the value stands, and the facts show that.
    """
    column, value = sheet.column("status"), sheet.column("value")
    if column is None or value is None:
        return sheet, {}
    statuses, cells = sheet.cells[:, column], sheet.cells.copy()
    kinds = {status: _kind(status) for status in dict.fromkeys(statuses)}
    unknown = [status for status, kind in kinds.items() if kind is None]
    if strict and unknown:
        raise sheet.error(
            statuses.tolist().index(unknown[0]),
            f"the status {unknown[0][:40]!r} is unknown; write ok, timeout or failed",
        )
    for row, status in enumerate(statuses):
        # A timeout is a measurement, if the table says what it cost.
        unmeasured = kinds[status] is _OUT_OF_TIME and not is_number(cells[row, value])
        if kinds[status] is _FAILED or unmeasured:
            cells[row, value] = FAILED
    return replace(sheet, cells=cells), {
        "statuses that fail": listing(sorted(s for s, kind in kinds.items() if kind is _FAILED)),
        "unknown statuses, whose values stand": listing(sorted(filter(None, unknown))),
    }


def _kind(status: str) -> re.Pattern[str] | None:
    plain = unicodedata.normalize("NFKC", status).lower()
    word = re.sub(r"[\W_]", "", plain).removeprefix("statustype")  # which SMAC writes
    return next((kind for kind in (_FINISHED, _OUT_OF_TIME, _FAILED) if kind.fullmatch(word)), None)
