"""From a run's options to its source and recipe, refusing what can be found wrong at once."""

from collections.abc import Iterable
from pathlib import Path

from tagvote.collection.source import Source, Survey
from tagvote.errors import InputError
from tagvote.features import registry
from tagvote.features.pretrained import given_network
from tagvote.features.registry import OWN_VECTORS
from tagvote.formats.files import StrPath
from tagvote.methods.registry import AUTO, require_method
from tagvote.pipeline.memory import Memory
from tagvote.pipeline.options import Options, Recipe
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.progress import listener
from tagvote.readers.detection import detect_source
from tagvote.readers.registry import READERS
from tagvote.verdicts.names import Goal

_WITHOUT_WORDS = (
    "This feature does not know what words mean, so rare tags stay unknown, no synonyms are "
    f"proposed, and `search --text` will not work. The feature {registry.BEST} does know"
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
    if not READERS[source.reader].has_columns and (source.columns or source.tag_separator):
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
    Goal.of(options.precision, options.loss)
    if not options.feature and not has_embeddings and not registry.part_with_words(feature):
        installed = registry.default_feature() == registry.BEST
        how = f"add --feature {registry.BEST}" if installed else "install the extra `deep`"
        listener().say(f"{_WITHOUT_WORDS}: {how}.")
    model = str(options.model.resolve()) if options.model else None
    if model:
        _require_networks(feature, Path(model))
    return Recipe(source, feature, method, options.k, options.loss, options.precision, model)


def _require_networks(feature: str, folder: Path) -> None:
    networks = {
        name: e.pretrained for name, e in registry.encoders_of(feature).items() if e.pretrained
    }
    if not networks:
        raise InputError(f"--model is for a pretrained feature, which {feature} is not.")
    for name, network in networks.items():
        given_network(network, folder, name)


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
