"""`tagvote run`: turn the arguments into the workflow's settings, and run it."""

import shutil
import signal
from argparse import Namespace
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from tagvote.cli.estimate import forecast
from tagvote.cli.launch import WORKFLOW, run_workflow
from tagvote.cli.output_folder import CACHE, COLLECTION, Memory, OutputFolder
from tagvote.cli.summary import summary
from tagvote.collection.detect import detect_source
from tagvote.collection.source import Source
from tagvote.errors import InputError
from tagvote.features.registry import parts
from tagvote.files import write_json
from tagvote.parallel import available_cores
from tagvote.workflow.plan import Plan
from tagvote.workflow.requirements import has_deep, require_extras

_EMBEDDINGS = "embeddings"
_SCD_SIDE = 512  # enough pixels for a colour histogram, and big JPEGs decode far sooner
_WITHOUT_DEEP = (
    "With the extra `deep` installed, --feature dinov2 finds about twice as many wrong tags "
    "(measured on a reduced copy of MIRFLICKR)."
)


def main(arguments: Namespace) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = OutputFolder(arguments.out)
    source = _source(arguments, folder)
    cores = arguments.cores or available_cores()
    with folder.claimed():
        before = folder.memory()
        feature = choose_feature(arguments.feature, bool(source.embeddings), before)
        judgements = choose_judgements(arguments.judgements, before, folder)
        config = _config(arguments, source, feature, [folder.work / c for c in judgements.values()])
        plan = _checked_plan(config, folder)
        described = before.photos if feature == before.feature and not arguments.refit else 0
        now = Memory(feature, bool(source.embeddings), described, before.judgements)
        folder.remember(now)
        print(forecast(plan, described, cores), flush=True)
        if not has_deep() and not arguments.feature and not source.embeddings:
            print(_WITHOUT_DEEP, flush=True)

        write_json(folder.work / "config.json", config)
        options = ["review", "--configfile", "config.json", "--cores", str(cores)]
        options += ["--prioritize", "read_truth"]  # faulty judgements stop it before the long work
        if arguments.refit:
            for models in (folder.work / CACHE).glob("models-*"):
                shutil.rmtree(models)
            options += ["--forcerun", "fit_feature"]
        run_workflow(folder.work, options)
        # Only now, so that a faulty file does not take the place of good ones.
        folder.remember(replace(now, photos=plan.survey.photos, judgements=judgements))
        print(f"\n{summary(folder)}")


def choose_feature(asked: str | None, has_embeddings: bool, before: Memory) -> str:
    if asked:
        feature = asked
    elif has_embeddings and not before.had_embeddings:
        feature = _EMBEDDINGS
    else:
        feature = before.feature or ("dinov2" if has_deep() else "scd+bovw")
    if _EMBEDDINGS in parts(feature) and not has_embeddings:
        which = f"The feature {feature!r}" if asked else "The last run's feature"
        raise InputError(f"{which} needs --embeddings. Give them, or another --feature.")
    return feature


def choose_judgements(
    given: list[Path] | None, before: Memory, folder: OutputFolder
) -> dict[str, str]:
    """Those given, or else the last run's: as they are now, or our copies if they are gone."""
    if given is None:
        present = [path for path in map(Path, before.judgements) if path.is_file()]
        if before.judgements:
            names = ", ".join(before.judgements)
            print(f"Using the last run's judgements (--judgements alone drops them): {names}")
        return before.judgements | folder.keep_copies(present)
    chosen = folder.keep_copies(given)
    for dropped in sorted(before.judgements.keys() - chosen.keys()):
        copy = folder.work / before.judgements[dropped]
        print(f"The judgements in {dropped} are no longer used. A copy stays at {copy}")
    return chosen


def _source(arguments: Namespace, folder: OutputFolder) -> Source:
    source = detect_source(
        arguments.source,
        arguments.tags,
        arguments.embeddings,
        owner=arguments.owner,
        columns=dict(arguments.column),
        tag_separator=arguments.tag_separator,
        ignore=str(folder.path),
    )
    if source.reader != "table" and (source.columns or source.tag_separator):
        raise InputError("--column and --tag-separator are for a table. Give one with --tags.")
    given = [source.path, source.images, source.embeddings, *(arguments.judgements or [])]
    for path in filter(None, given):
        if folder.overwrites(Path(path)):
            raise InputError(
                f"This run would overwrite {path}, which it reads. Move that, or change --out."
            )
    return source


def _config(
    arguments: Namespace, source: Source, feature: str, judgements: list[Path]
) -> dict[str, Any]:
    collection = {
        "reader": source.reader,
        "source": source.path,
        "images": source.images,
        "embeddings": {_EMBEDDINGS: source.embeddings} if source.embeddings else {},
        "owner": source.owner,
        "columns": source.columns,
        "tag_separator": source.tag_separator,
        "ignore": source.ignore,
        "judgements": list(map(str, judgements)),
        "features": [feature],
        "studies": ["review"],
        "review_folder": "..",  # relative, as Snakemake would read braces in it as wildcards
    }
    asked = {"method": arguments.method, "k": arguments.k, "loss": arguments.loss}
    return {
        "collection": COLLECTION,
        "collections": {COLLECTION: collection},
        "cache": CACHE,
        "scd": {"max_side": _SCD_SIDE},
        "verdicts": {"feature": feature} | {name: v for name, v in asked.items() if v is not None},
    }


def _checked_plan(config: dict[str, Any], folder: OutputFolder) -> Plan:
    """The plan that the workflow will make."""
    settings = load_configfile(WORKFLOW / "config.yaml")
    update_config(settings, config)
    with chdir(folder.work):
        plan = Plan(settings)
    require_extras(plan)
    plan.origin.remember(folder.results / "source.json")  # spares the workflow a second survey
    return plan
