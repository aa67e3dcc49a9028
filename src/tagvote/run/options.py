"""What a run is asked for, and the settings that this comes to beside those of the last run."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from tagvote.collection.source import Source
from tagvote.errors import InputError
from tagvote.features import registry
from tagvote.features.pretrained import given_network
from tagvote.features.registry import OWN_VECTORS, Network
from tagvote.formats.files import StrPath
from tagvote.methods.registry import AUTO, require_method
from tagvote.progress import listener
from tagvote.readers.detection import detect_source
from tagvote.readers.registry import READERS
from tagvote.store.folder import OutputFolder
from tagvote.store.history import History, RunSettings
from tagvote.verdicts.names import Goal

_WITHOUT_WORDS = (
    "This feature does not know what words mean, so rare tags stay unknown, no synonyms are "
    "proposed, doubts get no second look, and no sentence can find photos. The feature "
    f"{registry.BEST} does know"
)


@dataclass(frozen=True)
class Options:
    """The arguments of `tagvote run`. None is an option that was not given."""

    source: Path
    tags: Path | None = None
    embeddings: Path | None = None
    judgements: list[Path] | None = None
    feature: str | None = None
    method: str | None = None
    k: int | None = None
    precision: float | None = None
    loss: float | None = None
    model: Path | None = None
    second_look: int | None = None
    predictions: Path | None = None
    owner: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    tag_separator: str | None = None


@dataclass(frozen=True)
class Effort:
    """How a run works, which no later one takes over."""

    cores: int | None = None
    device: str | None = None
    refit: bool = False
    gives_table: bool = False
    writes: bool = True  # or it ends with the verdicts


def settings_for(options: Options, before: History, folder: OutputFolder) -> RunSettings:
    """Refuses what can be found wrong at once."""
    source = _source_of(options, before.last_settings)
    refuse_own_files(
        folder,
        [*_files_of(source), *filter(None, [options.predictions]), *(options.judgements or [])],
    )
    method, has_embeddings = options.method or AUTO, bool(source.embeddings)
    require_method(method)
    feature = choose_feature(options.feature, has_embeddings, before)
    Goal.of(options.precision, options.loss)
    if not options.feature and not has_embeddings and not registry.part_with_words(feature):
        installed = registry.default_feature() == registry.BEST
        how = f"add --feature {registry.BEST}" if installed else "install the extra `deep`"
        listener().say(f"{_WITHOUT_WORDS}: {how}.")
    kept = before.last_settings.model if before.last_settings and not options.feature else None
    model = str(options.model.resolve()) if options.model else kept
    if model and (not options.second_look or _networks(feature)):
        _require_networks(feature, Path(model))
    goal = options.loss, options.precision
    predictions = str(options.predictions.resolve()) if options.predictions else None
    if predictions and not Path(predictions).is_file():
        raise InputError(f"There is no file {options.predictions}. Check the path.")
    return RunSettings(
        source, feature, method, options.k, *goal, model, options.second_look, predictions
    )


def differences(before: RunSettings, now: RunSettings) -> list[str]:
    """A line for each option, in the command's words."""

    def shown(value: object) -> str:
        return "not given" if value is None else shlex.quote(str(value))

    then = _as_options(before)
    changed = {option: value for option, value in _as_options(now).items() if value != then[option]}
    return [
        f"  {name}: was {shown(then[name])}, is now {shown(new)}" for name, new in changed.items()
    ]


def refuse_own_files(folder: OutputFolder, paths: Iterable[StrPath]) -> None:
    for path in paths:
        if folder.overwrites(Path(path)):
            raise InputError(
                f"This run would overwrite {path}, which it reads. Move that, or change --out."
            )


def require_source(source: Source) -> None:
    for path in _files_of(source):
        if not Path(path).exists():
            raise InputError(
                f"The last run read {path}, which is no longer there. Put it back, or give its "
                "new place to `tagvote run` with the same --out, which keeps the work."
            )


def choose_feature(asked: str | None, has_embeddings: bool, before: History) -> str:
    if asked:
        feature = asked.lower()
    elif has_embeddings and not before.had_embeddings:
        feature = OWN_VECTORS
    else:
        feature = before.feature or registry.default_feature()
    if OWN_VECTORS in registry.parts(feature) and not has_embeddings:
        which = f"The feature {feature!r}" if asked else "The last run's feature"
        raise InputError(f"{which} needs --embeddings. Give them, or another --feature.")
    registry.require_known(feature, [OWN_VECTORS] * has_embeddings)
    return feature


def _source_of(options: Options, last: RunSettings | None) -> Source:
    """An option that says what to read stays as it was, unless the source is another one."""
    given, tags, embeddings = options.source.resolve(), options.tags, options.embeddings
    old = last.source if last else Source("")
    places = [Path(place) for place in (old.root, old.path) if place and last]
    if places and given not in places and places[0].exists():
        old = Source("")

    def moved(path: str) -> Path:
        is_inside = (
            given.is_dir() and Path(path).is_relative_to(old.root) and not Path(path).exists()
        )
        return given / Path(path).relative_to(old.root) if is_inside else Path(path)

    if old.reader and given.is_dir() and not tags:
        keyword = READERS[old.reader].keyword
        tags = moved(str(old.path)) if old.images else Path(keyword) if keyword else None
    feature = registry.parts((options.feature or (last.feature if last else "")).lower())
    if old.embeddings and not embeddings and OWN_VECTORS in feature:
        embeddings = moved(old.embeddings)
    source = detect_source(options.source, tags, embeddings)
    if not READERS[source.reader].has_columns and (options.columns or options.tag_separator):
        raise InputError("--column and --tag-separator are for a table. Give one with --tags.")
    if source.reader != old.reader or Path(str(source.path)) not in (given, moved(str(old.path))):
        old = Source("")
    separator = old.tag_separator if options.tag_separator is None else options.tag_separator
    # A column of tags may be named in two ways, and the new name replaces either.
    named = {"tag", "tags"} if {"tag", "tags"} & options.columns.keys() else set()
    columns = {
        role: name for role, name in old.columns.items() if role not in named
    } | options.columns
    return replace(
        source,
        owner=None if options.owner == "auto" else options.owner or old.owner,
        columns={role: header for role, header in columns.items() if header},
        tag_separator=separator or None,
    )


def _networks(feature: str) -> dict[str, Network]:
    return {name: e.pretrained for name, e in registry.encoders_of(feature).items() if e.pretrained}


def _require_networks(feature: str, folder: Path) -> None:
    if not (networks := _networks(feature)):
        raise InputError(f"--model is for a pretrained feature, which {feature} is not.")
    for name, network in networks.items():
        given_network(network, folder, name)


def _as_options(settings: RunSettings) -> dict[str, object]:
    source = settings.source
    columns = " ".join(f"{role}={header}" for role, header in sorted(source.columns.items()))
    return {
        "SOURCE": source.root,
        "--tags": source.path if source.images else READERS[source.reader].keyword or None,
        "--embeddings": source.embeddings,
        "--feature": settings.feature,
        "--method": settings.method,
        "-k": settings.k,
        "--precision": settings.precision,
        "--loss": settings.loss,
        "--model": settings.model,
        "--second-look": settings.second_look,
        "--predictions": settings.predictions,
        "--owner": source.owner,
        "--column": columns or None,
        "--tag-separator": source.tag_separator,
    }


def _files_of(source: Source) -> list[str]:
    return [path for path in (source.path, source.images, source.embeddings) if path]
