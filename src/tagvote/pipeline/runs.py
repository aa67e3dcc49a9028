"""`run` and `update`: what a run takes over from the one before, and whether it has work to do."""

from pathlib import Path

from tagvote.errors import InputError
from tagvote.pipeline.choosing import recipe_for, refuse_own_files, require_source, source_of
from tagvote.pipeline.freshness import inputs_fingerprint
from tagvote.pipeline.kept_judgements import add_judgements, replace_judgements
from tagvote.pipeline.memory import Finished, Memory, read_memory
from tagvote.pipeline.options import Options
from tagvote.pipeline.order import Order, Outcome, Wanted
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.progress import listener
from tagvote.review.ledger import Ledger


def run(folder: OutputFolder, options: Options, wanted: Wanted = Wanted.FOLDER) -> Outcome:
    source = source_of(options, folder)
    with folder.claimed():
        before = read_memory(folder.work)
        recipe = recipe_for(options, source, before)
        if options.judgements is None:
            judgements = add_judgements(folder.work, before.judgements)
        else:
            judgements = replace_judgements(folder.work, before.judgements, options.judgements)
        order = Order(folder, recipe, judgements, options.cores, options.refit, wanted)
        return _follow(order, before)


def update(folder: OutputFolder, judgements: list[Path], cores: int | None) -> Outcome:
    """The run whose results the folder holds again, or else the one that has not ended."""
    known = read_memory(folder.work)
    if not known.finished and not known.unfinished:
        raise InputError(
            f"{folder.shown} holds no run to repeat. "
            "Give the folder that `tagvote run` had as --out."
        )
    refuse_own_files(folder, judgements)
    with folder.claimed():
        before = read_memory(folder.work)
        recipe = before.finished.recipe if before.finished else before.unfinished
        assert recipe
        if before.unfinished and (changes := before.unfinished.differences(recipe)):
            lead = "A run with other options did not end. To go on with it, repeat its command."
            listener().caution("\n".join([lead, *changes]))
        require_source(recipe.source)
        kept = add_judgements(folder.work, before.judgements, judgements)
        return _follow(Order(folder, recipe, kept, cores), before)


def _follow(order: Order, before: Memory) -> Outcome:
    last = before.finished
    chosen = order.folder.protected(), len(Ledger(order.folder.path))
    inputs = inputs_fingerprint(order.source, order.recipe.model, chosen)
    if last and not before.unfinished and _is_met(order, last, inputs):
        return Outcome(f"Nothing has changed since the last run.\n{last.summary}")
    from tagvote.pipeline.attempt import attempt  # late, as it loads the compiler

    return attempt(order, before, inputs)


def _is_met(order: Order, last: Finished, inputs: str) -> bool:
    return (
        order.wanted == Wanted.FOLDER
        and not order.refit
        and order.recipe == last.recipe
        and list(order.judgements.items()) == list(last.judgements.items())
        and last.snapshot is not None
        and last.snapshot.holds(inputs, order.folder.outputs)
    )
