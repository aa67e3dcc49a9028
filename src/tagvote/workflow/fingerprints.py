"""Hashes of code. In a rule's params, one makes it rerun when that code changes."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_BLOCKS = ("body", "orelse", "handlers", "finalbody", "cases")


def code_fingerprint(files: Iterable[Path]) -> str:
    """Covers the files, all of this package that they import, and data beside a module."""
    digest = hashlib.sha256()
    for path in reachable(files):
        digest.update(_parsed(path)[0])
    return digest.hexdigest()[:16]


def module_file(module: str) -> Path:
    return _ROOT / f"{module.replace('.', '/')}.py"


def reachable(files: Iterable[Path]) -> list[Path]:
    found = dict.fromkeys(files)
    queue = list(found)
    for path in queue:
        queue += [imported for imported in _own_imports(path) if imported not in found]
        found |= dict.fromkeys(_own_imports(path))
    return queue


@cache
def _own_imports(path: Path) -> list[Path]:
    ours = dict.fromkeys(name for name in imports(path) if name.startswith("tagvote."))
    return list(filter(Path.is_file, map(module_file, ours)))


def imports(path: Path) -> list[str]:
    return _parsed(path)[1]


@cache
def _parsed(path: Path) -> tuple[bytes, list[str]]:
    tree = ast.parse(path.read_bytes())  # so that comments and layout rerun nothing
    names, statements = [], list(tree.body)
    for node in statements:  # far fewer than all nodes, and every job on a cluster reads them
        statements += [inner for part in _BLOCKS for inner in getattr(node, part, ())]
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    beside = [*path.parent.glob(f"{path.stem}[._]*"), *path.parent.glob(f"templates/{path.stem}*")]
    data = [file.read_bytes() for file in sorted(beside) if file.suffix != ".py" and file.is_file()]
    return ast.dump(tree).encode() + b"".join(data), names
