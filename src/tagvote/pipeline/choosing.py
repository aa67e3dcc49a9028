"""From a run's options to its source and recipe, refusing what can be found wrong at once."""

from collections.abc import Iterable
from pathlib import Path

from tagvote.collection.source import Source, Survey
from tagvote.errors import InputError
from tagvote.features import registry
from tagvote.features.registry import OWN_VECTORS
from tagvote.io.files import StrPath
from tagvote.methods.registry import AUTO, require_method
from tagvote.pipeline.memory import Memory
from tagvote.pipeline.options import Options, Recipe
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.progress import listener
from tagvote.readers.detection import detect_source
from tagvote.readers.registry import READERS
from tagvote.verdicts.names import DEFAULT_LOSS

_WITHOUT_DEEP = (
    "With the extra `deep` installed, --feature dinov2 finds about twice as many wrong tags "
    "(measured on a reduced copy of MIRFLICKR)."
)


def source_of(options: Options, folder: OutputFolder) -> Source:
    source = detect_source(
        options.source,
        options.tags,
        options.embeddings,
        owner=options.owner,
        columns=options.columns,
        tag_separator=options.tag_separator,
    )
    if source.reader != "table" and (source.columns or source.tag_separator):
        raise InputError("--column and --tag-separator are for a table. Give one with --tags.")
    refuse_own_files(folder, [*_files_of(source), *(options.judgements or [])])
    return source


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


def recipe_for(options: Options, source: Source, before: Memory) -> Recipe:
    method, has_embeddings = options.method or AUTO, bool(source.embeddings)
    require_method(method)
    feature = choose_feature(options.feature, has_embeddings, before)
    if not options.feature and not has_embeddings and registry.default_feature() != registry.BEST:
        listener().say(_WITHOUT_DEEP)
    return Recipe(source, feature, method, options.k, options.loss or DEFAULT_LOSS)


def choose_feature(asked: str | None, has_embeddings: bool, before: Memory) -> str:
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


def checked_survey(source: Source, feature: str) -> Survey:
    registry.require_installed(feature)
    survey = READERS[source.reader].survey(source)
    if not survey.has_pixels and (names := list(registry.encoders_of(feature))):
        raise InputError(
            f"The feature {names[0]} needs photos, and the source has only embeddings."
        )
    return survey


def _files_of(source: Source) -> list[str]:
    return [path for path in (source.path, source.images, source.embeddings) if path]
