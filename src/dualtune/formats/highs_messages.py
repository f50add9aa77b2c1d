"""What HiGHS's complaints about a model file mean for the user."""

import re
from collections.abc import Sequence

from dualtune.errors import InputError

# After these, the model is still the one in the file. We round an integer's bounds ourselves.
_HARMLESS = (
    r"inconsistent bounds|appears more than once in th|Bound for LI/UI.*not integer"
    r"|in RANGES section is not valid|(BOUNDS|RANGES) section: ignored.*\b0 duplicate values"
)
_NEGLIGIBLE = r"at/below tolerance"
_UNSUPPORTED = {
    r"->|^INDICATORS": "indicator constraints",
    r"^[ \t]*(SOS|SETS)[ \t]*$": "SOS constraints",
    r"\[[^][]*[*^]|^(QCMATRIX|QSECTION|CSECTION)": "quadratic terms",
    r"^[ \t]*user ?cuts": "user cuts",
    r"^[ \t]*(general constraints|GENCONS|PWLOBJ)": "general or piecewise constraints",
    r"multi-objectives": "several objectives",
}
_DIFFER = "; solvers differ on that, so keep one"
_CAUSES = {
    r'Row name (".*") in (\w+) section is not defined': r"\2 names the row \1, which ROWS lacks",
    r'Entry (".*") in ROWS section': r"the row \1 is not of the type N, L, G or E",
    r'BOUNDS section of MPS file is of type (".*")': r"\1 is no type of bound",
    r'name (".*") in BOUNDS .* duplicate (\w+)': r"column \1 has two \2 bounds" + _DIFFER,
    r'Column (".*") has duplicate .* row (".*")': r"column \1 stands twice in row \2" + _DIFFER,
    r'name (".*") in (\w+) section has duplicate': r"row \1 has two values in \2" + _DIFFER,
    r'constraints .* the same name (".*")': r"two rows are named \1; rename one",
    r'Variables .* same name (".*")': r"the lines of column \1 are apart; put them together",
    r"Illegal [\w ]+ \((.*?)\) (for .*)": r"\1 \2 is not a number such as 2.5",
    r'Spurious data .* line (".*") in the (\w+)': r"the line \1 of \2 has too many words",
    r'Line (".*") of (\w+) .* name .* with spaces': r"the line \1 of \2 has too many words",
    r"at/above tolerance of (\S+)": r"a coefficient is \1 or more in size; scale the model",
    r"(line \d+): a constant on the left": r"\1: move the constant to the right-hand side",
    r"(line \d+): expected a new line, found (.*)": (
        r"\1: \2 follows the right-hand side, which must be one number such as 2.5"
    ),
    r"(line \d+: expected .*)": r"\1",
}


def check_messages(messages: Sequence[str], text: str) -> tuple[str, ...]:
    """Notes on a model that HiGHS has read from `text`, or an InputError if it lost a part."""
    losses = [each for each in messages if not re.search(f"(?i){_HARMLESS}|{_NEGLIGIBLE}", each)]
    if losses:
        raise InputError(_cause(losses[0], text))
    if any(re.search(_NEGLIGIBLE, message) for message in messages):
        return ("Coefficients of size 1e-12 or less count as 0, as they do in the solvers.",)
    return ()


def _cause(message: str, text: str) -> str:
    for pattern, part in _UNSUPPORTED.items():
        if re.search(pattern, text, re.IGNORECASE | re.MULTILINE):
            return f"the model has {part}, which are not supported"
    for pattern, cause in _CAUSES.items():
        if found := re.search(pattern, message[:400]):
            return found.expand(cause)
    return f"part of the model cannot be read. HiGHS, which parses it, says: {message[:200]}"
