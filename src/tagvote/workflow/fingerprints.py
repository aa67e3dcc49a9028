"""Hashes of code. In a rule's params, one makes it rerun when that code changes."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]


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
        for name in imports(path):
            imported = module_file(name)
            if name.startswith("tagvote.") and imported not in found and imported.is_file():
                found[imported] = None
                queue.append(imported)
    return queue


def imports(path: Path) -> list[str]:
    return _parsed(path)[1]


@cache
def _parsed(path: Path) -> tuple[bytes, list[str]]:
    tree = ast.parse(path.read_bytes())  # so that comments and layout rerun nothing
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    beside = [*path.parent.glob(f"{path.stem}[._]*"), *path.parent.glob(f"templates/{path.stem}*")]
    data = [file.read_bytes() for file in sorted(beside) if file.suffix != ".py" and file.is_file()]
    return ast.dump(tree).encode() + b"".join(data), names
