"""A result of `configure` or `compare` as one HTML page, without network or script."""

import hashlib
import re
from itertools import chain, count
from pathlib import Path

from dualtune.configuring import notes, summary
from dualtune.configuring.findings import Findings
from dualtune.report.configuring import figures, solves, tables
from dualtune.report.configuring.ranking import ranking
from dualtune.report.configuring.secrets import masked, masked_command
from dualtune.report.templates import render
from dualtune.storage.files import check_suffix, replacing

_PAGE = "report.html"


def keep_page(findings: Findings, folder: Path) -> Path:
    """Write the study's page, beside one that the user has written or edited."""
    names = chain([_PAGE], (f"report-{number}.html" for number in count(2)))
    path = next(path for path in map(folder.joinpath, names) if _replaceable(path))
    write_findings(findings, path)
    return path


def write_findings(findings: Findings, path: Path, command: str = "") -> None:
    """`command` is shown below the study's own, if it changed what the page says."""
    check_suffix(path, [".html", ".htm"])
    record, output = findings.record, findings.record.output
    answer = list(map(masked, summary.answer(findings)))
    pick = output.pick if output.choice == findings.choice else None
    page = render(
        "configuring/page.html",
        record=record,
        cost=record.setup.cost,
        timed=record.setup.cost.cappable and not findings.all_at_limit,
        noun=figures.draw_noun(record),
        proven=findings.verdict != "keep" and bool(findings.pairs),
        headline=re.split(r"([.:] )", answer[0], maxsplit=1),
        answer=answer,
        pick=None if record.setup.traits.private else pick,
        masked=masked,
        notes=list(map(masked, notes.notes(findings, details=False))),
        assumptions=notes.assumptions(findings),
        effects=solves.effects(findings),
        progress=solves.progress(findings),
        tiles=tables.tiles(findings),
        ranking=ranking(findings),
        solver=record.solver_of(findings.choice),
        other_solver=record.other_solver(findings.choice),
        changes=tables.changes(findings),
        pairs=tables.pairs(findings),
        disqualified=tables.disqualified(record),
        failures=tables.failures(record),
        settings=tables.setup(record),
        confirmation=figures.confirmation(findings),
        illustrations=figures.illustrations(findings),
        search=figures.search(record),
        commands=[masked_command(each) for each in (record.command, command) if each],
    )
    with replacing(path) as draft:
        draft.write_bytes(_sealed(page.encode()))


def _sealed(page: bytes) -> bytes:
    return page + f"\n<!-- {hashlib.sha256(page).hexdigest()} -->".encode()


def _replaceable(path: Path) -> bool:
    if not path.is_file():
        return not path.exists()
    content = path.read_bytes()
    return content == _sealed(content.rpartition(b"\n")[0])
