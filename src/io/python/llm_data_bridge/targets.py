"""Finds the function that `file.py:name` or `module:name` names."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .frames import Refusal


def drop_stale_bytecode(file: Path) -> None:
    """Python trusts bytecode by the source's size and its time in whole seconds, which a quick edit leaves alone."""
    with contextlib.suppress(OSError):
        cached = Path(importlib.util.cache_from_source(str(file)))
        if cached.stat().st_mtime <= file.stat().st_ctime:
            cached.unlink()


def import_file(file: Path) -> ModuleType:
    """Imports a file under its real name if it can, because a spawned worker imports it again by that name."""
    drop_stale_bytecode(file)
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").exists() and root != root.parent:
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(root))
    sys.path.append(str(file.parent))
    taken = parts[0] in sys.modules or parts[0] in sys.builtin_module_names
    if not taken and not any("." in part for part in parts):
        return importlib.import_module(".".join(parts))
    spec = importlib.util.spec_from_file_location("_loader", file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{file} cannot be imported")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def find_target(request: dict[str, Any]) -> Any:
    sys.path.insert(0, str(Path.cwd()))
    sys.argv[:] = [request["file"] or request["module"]]
    module = import_file(Path(request["file"])) if request["file"] else importlib.import_module(request["module"])
    if not hasattr(module, request["name"]):
        own = [name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        raise Refusal("name", ", ".join(own))
    return getattr(module, request["name"])
