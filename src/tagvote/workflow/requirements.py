"""Refusing at once a run that needs an extra which is not installed."""

from importlib.util import find_spec

from tagvote.errors import InputError
from tagvote.features.registry import FEATURES, all_parts
from tagvote.workflow.plan import Plan


def has_deep() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


def require_extras(plan: Plan) -> None:
    used = all_parts(plan.features)
    deep = sorted(name for name in used & FEATURES.keys() if FEATURES[name].needs_torch)
    if deep and not has_deep():
        raise InputError(_missing(f"The feature {deep[0]}", "deep"))
    if plan.approximate and not find_spec("faiss"):
        raise InputError(_missing("Approximate search", "approximate"))


def _missing(what: str, extra: str) -> str:
    return (
        f"{what} needs the extra `{extra}`. Install tagvote again with [{extra}] after its folder "
        f"or wheel, as in: pip install '.[{extra}]'"
    )
