"""Command lines whose options depend on the family or generator that they name."""

import argparse
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from dualtune.errors import InputError
from dualtune.families.registry import FAMILIES, class_and_fields

if TYPE_CHECKING:
    from dualtune.families.protocol import Family

_NOTHING: Mapping[str, Any] = {}


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a later flag shares its start.
        super().__init__(allow_abbrev=False, **settings)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # -1e-3 is a value, not a flag
        self.help_command = self.prog
        self.started = time.monotonic()  # a budget counts from here, before the slow imports

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.help_command} --help`)")

    def first_positional(self, words: Sequence[str], fits: Callable[[str], bool]) -> str | None:
        """The word that names the family or generator, whose own flags are not yet known."""
        skip, after_unknown_flag, unfit = 0, False, None
        for word in words:
            if skip:
                skip -= 1
            elif not word.startswith("-"):
                if fits(word) or not after_unknown_flag:
                    return word
                unfit = word if unfit is None else unfit  # perhaps that flag's value
            elif action := self._option_string_actions.get(word):
                skip = action.nargs if isinstance(action.nargs, int) else 1
            else:
                after_unknown_flag = True
        return unfit


def add_options(
    parser: Parser,
    title: str,
    settings: Any,
    settled: Mapping[str, Any] = _NOTHING,
    omitted: Sequence[str] = (),
) -> None:
    """Add a flag for each `option` field of a dataclass. `settled` replaces defaults."""
    group = parser.add_argument_group(f"options of {title}")
    for setting in fields(settings):
        if "help" not in setting.metadata or setting.name in omitted:
            continue
        flag = setting.metadata["flag"] or "--" + setting.name.replace("_", "-")
        default = settled.get(setting.name, setting.default)
        shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
        tail = "" if default is None or default is False else f" (default: {shown})"
        group.add_argument(
            flag,
            dest=setting.name,
            default=default,
            help=setting.metadata["help"] + tail,
            **setting.metadata["parsing"],
        )


def build(
    settings: Any,
    arguments: argparse.Namespace,
    settled: Mapping[str, Any] = _NOTHING,
    omitted: Sequence[str] = (),
) -> Any:
    """The dataclass with the values of its flags, and with the seed if it takes one."""
    names = [each.name for each in fields(settings) if each.metadata or each.name == "seed"]
    flagged = {name: getattr(arguments, name) for name in names if name not in omitted}
    return settings(**{**settled, **flagged})


def add_study(parser: Parser) -> None:
    parser.add_argument("study", type=Path, metavar="DIR", help="a study, as `--out` writes it")


def add_running(parser: Parser) -> None:
    """The flags that `tune`, `configure` and `compare` share."""
    add = parser.add_argument
    add("inputs", metavar="INPUT", nargs="+", help="files or folders")
    add("--out", type=Path, metavar="DIR", help="keep the study here; the same command resumes it")
    add("--delta", type=float, default=0.01, help="chance that a bound is wrong (default: 0.01)")
    add("--jobs", type=int, metavar="N", help="workers (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    add("--duplicates", choices=["keep", "drop"], help="what to do with identical instances")


def beside_study(study: Path, name: str) -> Path:
    """A file in the study's folder. The study may have been named by its database."""
    return (study.parent if study.is_file() else study) / name


def add_family(parser: Parser) -> None:
    parser.add_argument(
        "family", metavar="FAMILY", help=f"one of {', '.join(FAMILIES)}, or your own module:object"
    )


def parse_with_family(
    parser: Parser, words: Sequence[str]
) -> "tuple[argparse.Namespace, Family[Any]]":
    name = parser.first_positional(words, lambda word: word in FAMILIES or ":" in word)
    if name is None:
        name = parser.parse_intermixed_args(words).family  # prints the help, or what is missing
    kind, settled = class_and_fields(name)
    parser.help_command += f" {name}"
    add_options(parser, name.replace("%", "%%"), kind, settled)
    arguments = parser.parse_intermixed_args(words)
    return arguments, build(kind, arguments, settled)
