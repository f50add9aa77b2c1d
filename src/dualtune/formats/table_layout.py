"""What the reader and the writer of a table agree on."""

import re

CONFIGURATIONS = ("instance", "configuration", "value")
STEPS = ("instance", "start", "end", "value")
QUADRATICS = ("instance", "start", "end", "a", "b", "c")
LAYOUTS = (CONFIGURATIONS, STEPS, QUADRATICS)

FAILED = "failed"  # in place of a value that is unknown

# An export has these columns if its study has something to say in them.
ASSUMPTIONS = "dualtune_assumptions"  # sentences on what a certificate covers
NOT_PRIVATE = "dualtune_not_private"  # why the instances cannot give a private parameter
BETWEEN_SENTENCES = " | "

# What every table assumes, so an export need not say it.
FIXED_LIST = (
    "The certificate is valid only if the list of configurations was fixed before these instances "
    "were seen. Instances on which a tuner found the configurations must not be among them."
)
TAKEN_AS_GIVEN = (
    "The values are taken as the table gives them. No instance may have been left out for its "
    "result, and the value range must hold for future instances too."
)

# A spreadsheet runs a cell that starts with one of these signs. Some start a cell at a semicolon.
_FORMULA = r"(?=['\s]*[-=+@＝＋－＠])"


def guarded(name: str) -> str:
    """The name with the apostrophe that tells a spreadsheet to show it as text."""
    return re.sub(f"(^|;){_FORMULA}", r"\1'", name)


def unguarded(cell: str) -> str:
    return re.sub(f"(^|;)'{_FORMULA}", r"\1", cell)
