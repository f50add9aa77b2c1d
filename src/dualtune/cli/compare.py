from pathlib import Path

from dualtune.cli import configuring
from dualtune.cli.parsing import Parser


def run(parser: Parser, words: list[str]) -> None:
    configuring.add_arguments(parser)
    parser.add_argument(
        "--settings", type=Path, required=True, metavar="FILE", help="the settings to test"
    )
    configuring.run(parser, words)
