"""Finds a user's own function from `module:function`, and keeps our secrets from the process that runs it."""

import ctypes
import importlib
import os
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from sealcast.errors import BadInput

_PR_SET_DUMPABLE = 4


def load_function(reference: str, folder: Path | None = None) -> Callable[..., Any]:
    """Looks in `folder`, then the current folder, then the installed packages."""
    module_name, _, function_name = reference.rpartition(":")
    if not module_name or not function_name:
        raise BadInput(f"{reference!r} is not of the form module:function, such as my_agent:forecast")
    places = [Path.cwd(), *([folder.resolve()] if folder else [])]
    if module_name.endswith(".py"):
        places.append((places[-1] / module_name).parent)
        module_name = Path(module_name).stem
    for place in places:
        if str(place) in sys.path:
            sys.path.remove(str(place))
        sys.path.insert(0, str(place))
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise BadInput(f"cannot import {module_name}: {type(error).__name__}: {error}") from None
    function: Callable[..., Any] | None = getattr(module, function_name, None)
    if not callable(function):
        raise BadInput(f"{module.__file__ or module_name} has no function named {function_name}")
    return function


def hide_secrets(variables: Collection[str]) -> dict[str, str]:
    """The environment, less these variables, for a child process that runs a user's code.

    A child could also read them from this process, through /proc or `ps`, so that is prevented too.
    """
    libc = ctypes.CDLL(None)
    libc.getenv.restype = ctypes.c_void_p
    for name in os.environ.keys() & variables:
        # The system shows others the environment that a process started with. Blank the value there, and
        # set it again, which keeps it elsewhere in memory.
        if address := libc.getenv(os.fsencode(name)):
            ctypes.memset(address, 0, len(ctypes.string_at(address)))
            os.putenv(name, os.environ[name])
    if sys.platform == "linux":
        # From now on only root can read this process's memory or attach a debugger to it.
        libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    return {name: value for name, value in os.environ.items() if name not in variables}
