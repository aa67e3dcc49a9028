"""`tagvote run`, `update`, `review`, `search` and `reproduce`. Each loads only what it needs."""

import os
import shlex
import sys
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from tagvote.formats.cache_folder import can_write

_SHOWN_IN_A_TERMINAL = 20
_OVER_A_LIMIT = 3  # as an exit status: 1 is an error, and 2 a bad argument
_UNMEASURED = {
    "wrong": "the feature could not tell how many labels are wrong",
    "leaks": "the source has no splits, such as folders train and val, or a column `split`",
    "outliers": "it needs 50 photos or boxes with one class each",
}
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow. An editable install finds it in the checkout.
_WORKFLOW = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def run(arguments: Namespace) -> int:
    from tagvote.run import runs
    from tagvote.run.options import Effort, Options
    from tagvote.store.folder import OutputFolder

    given: dict[str, Any] = vars(arguments) | {"columns": dict(arguments.column)}
    options = Options(**{field.name: given[field.name] for field in fields(Options)})
    effort = Effort(arguments.cores, arguments.device, arguments.refit)
    _print_outcome(runs.run(OutputFolder(arguments.out), options, effort).summary, arguments.out)
    return _status(OutputFolder(arguments.out).summary(), arguments.fail_on)


def update(arguments: Namespace) -> int:
    from tagvote.run import runs
    from tagvote.run.options import Effort
    from tagvote.store.folder import OutputFolder

    folder, effort = OutputFolder(arguments.folder), Effort(arguments.cores, arguments.device)
    _print_outcome(runs.update(folder, arguments.judgements or [], effort).summary, folder.shown)
    return _status(folder.summary(), arguments.fail_on)


def review(arguments: Namespace) -> None:
    from tagvote.review.server import serve
    from tagvote.store.folder import OutputFolder

    serve(OutputFolder(arguments.folder), arguments.port, not arguments.no_browser)
    print(f"\nStopped. `tagvote export {shlex.quote(str(arguments.folder))}` shows the edits.")


def search(arguments: Namespace) -> None:
    from tagvote.search.looks import LookSearch
    from tagvote.search.tags import by_tags
    from tagvote.store.folder import OutputFolder

    folder, top = OutputFolder(arguments.folder), arguments.top
    if arguments.tags:
        ranked = by_tags(folder, arguments.tags)[:top]
    else:
        looks = LookSearch(folder, results := folder.results(), arguments.model)
        if arguments.text is not None:
            ranking = looks.by_text(arguments.text)
        elif arguments.like is not None:
            ranking = looks.like(looks.row_of(arguments.like))
        else:
            ranking = looks.lacking(arguments.missing, folder.marks(results))
        ranked = ranking.table(results, top)
    shown = ranked.head(_SHOWN_IN_A_TERMINAL) if sys.stdout.isatty() and not top else ranked
    shown.to_csv(sys.stdout, sep="\t", index=False, float_format="%.4f", lineterminator="\n")
    if more := len(ranked) - len(shown):
        print(f"... and {more:,} more. Send the output to a file or a pipe to get them all.")


def reproduce(arguments: Namespace) -> None:
    if not can_write(user_cache_path("snakemake")):  # without which it does not start
        os.environ["XDG_CACHE_HOME"] = str(Path(".snakemake/cache").resolve())
    # The last --cores counts, so the user's own replaces this one.
    ours = ["--cores", "all", "--snakefile", str(_WORKFLOW / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *ours, *arguments.snakemake])


def _print_outcome(summary: str, folder: Path) -> None:
    print(f"\n{summary}\nTo review the tags: tagvote review {shlex.quote(str(folder))}")


def _status(summary: dict[str, Any], limits: list[tuple[str, float]]) -> int:
    """A limit that could not be checked fails too."""
    faults = []
    for kind, limit in limits:
        found = summary["overall"][kind] if kind == "wrong" else summary[kind]
        if found is None:
            faults.append(f"--fail-on {kind} cannot be checked: {_UNMEASURED[kind]}.")
        elif (value := found if kind == "wrong" else len(found)) > limit:
            faults.append(f"Over the limit: {kind} is {value:g}, and may be {limit:g}.")
    sys.stdout.flush()
    print(*faults, sep="\n", end="\n" * bool(faults), file=sys.stderr)
    return _OVER_A_LIMIT * bool(faults)
