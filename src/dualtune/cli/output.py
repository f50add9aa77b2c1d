"""The one place where a command's answer reaches standard output."""

import argparse
import ctypes
import json
import os
import sys
from contextlib import ExitStack, redirect_stdout
from typing import Any

_diversion = ExitStack()


def replace_closed_streams() -> None:
    """Discard output that has nowhere to go. A later file would otherwise take its descriptor."""
    for descriptor, name in (1, "stdout"), (2, "stderr"):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, "w", closefd=False))


def reserve_stdout() -> ExitStack:
    """Until `show`, send to standard error whatever a user's code or its subprocesses print."""
    _flush()
    saved = os.dup(1)
    _diversion.callback(os.close, saved)
    _diversion.callback(os.dup2, saved, 1)
    _diversion.callback(_flush)
    os.dup2(2, 1)
    _diversion.enter_context(redirect_stdout(sys.stderr))
    return _diversion


def _flush() -> None:
    sys.stdout.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)  # C code has buffers of its own


def show(arguments: argparse.Namespace, data: dict[str, Any], text: str) -> None:
    if arguments.json:
        text = json.dumps(data, allow_nan=False, default=lambda array: array.tolist())
    _diversion.close()
    print(text, flush=True)
