import shlex
from pathlib import Path

from dualtune.cli.output import show
from dualtune.cli.parsing import Parser, add_study, beside_study
from dualtune.study.result import load
from dualtune.text import printable


def run(parser: Parser, words: list[str]) -> None:
    add_study(parser)
    parser.add_argument("--out", type=Path, metavar="HTML", help="default: DIR/report.html")
    same = parser.add_argument_group("as in `dualtune certify`")
    same.add_argument("--at", metavar="R", help="certify this value or configuration instead")
    same.add_argument("--against", metavar="R", help="a value or configuration to compare with")
    same.add_argument("--method", metavar="M", help="default: band")
    same.add_argument("--delta", type=float, help="default: as in tune")
    arguments = parser.parse_args(words)
    path = arguments.out or beside_study(arguments.study, "report.html")
    options = {name: getattr(arguments, name) for name in ("at", "against", "method", "delta")}
    result = load(arguments.study).certify(**options)
    from dualtune.report.page import write_page  # loads Matplotlib, which is slow

    changed = any(value is not None for value in options.values())
    write_page(result, path, _command=shlex.join(["dualtune", "report", *words]) if changed else "")
    show(arguments, {"file": str(path)}, f"The report is {printable(str(path))}")
