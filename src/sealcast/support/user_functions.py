"""Finds a user's own function from `module:function`."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sealcast.errors import BadInput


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
