from pathlib import Path

from dualtune.cli.output import show
from dualtune.cli.parsing import Parser, add_study, beside_study
from dualtune.storage.files import check_suffix, replacing
from dualtune.study.export import reading_command, write_table
from dualtune.study.result import data_of
from dualtune.text import counted, printable


def run(parser: Parser, words: list[str]) -> None:
    add_study(parser)
    parser.add_argument("--out", type=Path, metavar="CSV", help="default: DIR/duals.csv")
    arguments = parser.parse_args(words)
    path = arguments.out or beside_study(arguments.study, "duals.csv")
    check_suffix(path, [".csv"])
    study = data_of(arguments.study)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        rows = write_table(study, file)
    command, instances = reading_command(study, str(path)), len(study.names)
    show(
        arguments,
        {"file": str(path), "instances": instances, "rows": rows, "command": command},
        f"Wrote {counted(instances, 'instance')} in {counted(rows, 'row')} to "
        f"{printable(str(path))}. This certifies them again:\n{printable(command)}",
    )
