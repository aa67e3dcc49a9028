"""A collection's source and a user's other files: found, checked and remembered between runs."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tagvote.collection.source import Outline, Source
from tagvote.errors import InputError
from tagvote.formats.files import read_json, write_json
from tagvote.formats.photo_files import files_fingerprint
from tagvote.readers.registry import READERS
from tagvote.workflow.fingerprints import code_fingerprint, module_file
from tagvote.workflow.settings import CollectionSettings, Settings

FORMAT = 1
DOWNLOADS = Path("downloads")
_OUR_FOLDERS = ("results", "reports", "logs", str(DOWNLOADS))
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
_FORGETTING = {
    "players": "kennedy={players: []}",
    "categories": "kennedy={categories: null}",
    "scores": "scores={}",
}


@dataclass(frozen=True)
class LocatedSource:
    """`given` is the source as the user named it, or None if the workflow makes or fetches it."""

    given: str | None
    source: Source
    survey: Outline
    embeddings: dict[str, str]
    fingerprints: dict[str, str]  # of "listing", "truth", "reader" and each embedding

    def remember(self, path: Path) -> None:
        if self.given:
            write_json(path, {"format": FORMAT, **asdict(self)})


def locate_source(settings: Settings, results: Path) -> LocatedSource:
    """A source that was given before need not be given again, nor even be there any more."""
    chosen = settings.collections[settings.collection]
    before = _last_source(results / "source.json")
    given = settings.source or chosen.source
    if chosen.reader == "demo":
        if given:
            raise InputError("The demo has no source. Name a collection too: collection=NAME.")
        survey = Outline(settings.demo.photos, True, True, ("potential", "salient"))
        return _unseen(Source("demo", str(results / "source")), survey, chosen)
    if not given and before and before.source.reader == chosen.reader:
        if not Path(before.given or "").exists():
            return before
        given = before.given
    if not given and chosen.reader == "mirflickr":
        from tagvote.readers.mirflickr import OFFICIAL

        return _unseen(Source("mirflickr", str(DOWNLOADS)), OFFICIAL, chosen)
    if not given:
        raise InputError(f"The collection {settings.collection} needs its data: add source=PATH.")
    path = existing(given, "source")
    embeddings = _embeddings(chosen, path)
    source = _source(chosen, path, embeddings)
    reader = READERS[chosen.reader]
    watched = reader.watched(source)
    ignored = [*_OUR_FOLDERS, *filter(None, [source.ignore, settings.cache])]
    fingerprints = {
        "listing": files_fingerprint(watched.listing, ignored),
        "truth": files_fingerprint(watched.truth, ignored),
        "reader": code_fingerprint([module_file(reader.module)]),
        **_embedding_fingerprints(embeddings),
    }
    unchanged = before and (before.source, before.fingerprints) == (source, fingerprints)
    survey = before.survey if before and unchanged else reader.survey(source)
    return LocatedSource(str(path), source, survey, embeddings, fingerprints)


def existing(given: str, what: str, source: Path | None = None) -> Path:
    """An absolute path. A relative one is looked for beside the source, then from here."""
    path = Path(given).expanduser()
    beside = [] if source is None else [(source if source.is_dir() else source.parent) / path]
    for candidate in (*beside, path):
        if candidate.exists():
            return candidate.resolve()
    raise InputError(f"The {what} {given} does not exist. Check the path.")


def _unseen(source: Source, survey: Outline, chosen: CollectionSettings) -> LocatedSource:
    embeddings = _embeddings(chosen, None)
    fingerprints = {"listing": "", "truth": "", **_embedding_fingerprints(embeddings)}
    return LocatedSource(None, source, survey, embeddings, fingerprints)


def _embeddings(chosen: CollectionSettings, path: Path | None) -> dict[str, str]:
    found = {
        name: existing(file, "embeddings file", path) for name, file in chosen.embeddings.items()
    }
    reader = READERS[chosen.reader]
    if path and not found and reader.is_table and (path / "embeddings.npy").is_file():
        found = {"embeddings": path / "embeddings.npy"}
    if path and not found:
        found = reader.bundled_embeddings(Source(chosen.reader, str(path), chosen.images))
    return {name: str(file) for name, file in found.items()}


def _embedding_fingerprints(embeddings: dict[str, str]) -> dict[str, str]:
    return {f"embeddings {name}": files_fingerprint([file]) for name, file in embeddings.items()}


def _source(chosen: CollectionSettings, path: Path, embeddings: dict[str, str]) -> Source:
    images = existing(chosen.images, "image folder", path) if chosen.images else None
    reader = READERS[chosen.reader]
    if reader.is_table:
        if not images and (path / "images").is_dir():
            images = path / "images"
        path = _table_in(path) if path.is_dir() else path
    if reader.lists_photos and not images and not embeddings:
        images = reader.photos_beside(path)
    source = Source(
        chosen.reader,
        str(path),
        str(images) if images else None,
        owner=chosen.owner,
        columns=chosen.columns,
        tag_separator=chosen.tag_separator,
        ignore=chosen.ignore,
    )
    # With pixels, embeddings are one more feature, and adding them must not relist the photos.
    stand_in = reader.lists_photos and not images
    return replace(source, embeddings=next(iter(embeddings.values()))) if stand_in else source


def _table_in(folder: Path) -> Path:
    tables = sorted(path for path in folder.iterdir() if path.suffix.lower() in _TABLE_SUFFIXES)
    candidates = [path for path in tables if path.stem.lower() == "photos"] or tables
    if len(candidates) != 1:
        found = ", ".join(path.name for path in candidates) or "no table"
        raise InputError(f"{folder} holds {found}. Give the table of photos itself as the source.")
    return candidates[0]


def _last_source(path: Path) -> LocatedSource | None:
    if not (stored := _read_remembered(path)):
        return None
    survey = Outline(**{**stored["survey"], "truths": tuple(stored["survey"]["truths"])})
    return LocatedSource(**{**stored, "source": Source(**stored["source"]), "survey": survey})


def _read_remembered(path: Path) -> dict[str, Any]:
    stored = read_json(path) if path.exists() else {}
    if stored.pop("format", FORMAT) > FORMAT:
        raise InputError(f"{path} was written by a newer tagvote. Upgrade, or delete it.")
    return stored


class GivenFiles:
    """Players, categories and scores take their last value, unless `--config` empties them."""

    def __init__(
        self, settings: Settings, command_line: dict[str, Any], results: Path, source: str | None
    ) -> None:
        def find(file: str, what: str) -> str:
            return str(existing(file, what, Path(source) if source else None))

        self._path, kennedy = results / "given.json", settings.kennedy
        chosen, protected = settings.collections[settings.collection], settings.verdicts.protected
        self.judgements = [find(file, "judgements file") for file in chosen.judgements]
        self.protected = protected and find(protected, "file of protected tags")
        self.players = [find(file, "player's file") for file in kennedy.players]
        self.categories = kennedy.categories and find(kennedy.categories, "categories file")
        self.scores = {name: find(file, "file of scores") for name, file in settings.scores.items()}
        if len(self.players) not in (0, 2):
            raise InputError(f"`kennedy.players` needs two files, not {len(self.players)}.")
        self.notices: list[str] = []
        before = _read_remembered(self._path)
        named = {*command_line, *command_line.get("kennedy", ())}
        for name in _FORGETTING:
            if before.get(name) and not getattr(self, name) and name not in named:
                self._recall(name, before[name])

    def remember(self) -> None:
        given = {name: getattr(self, name) for name in _FORGETTING}
        if any(given.values()) or self._path.exists():
            write_json(self._path, {"format": FORMAT, **given})

    def _recall(self, name: str, value: str | list[str] | dict[str, str]) -> None:
        paths = [value] if isinstance(value, str) else value
        paths = list(paths.values()) if isinstance(paths, dict) else paths
        advice = f"To do without, run once with --config '{_FORGETTING[name]}'."
        if gone := [path for path in paths if not Path(path).exists()]:
            raise InputError(
                f"The {name} were last given as {gone[0]}, which is gone. Give it anew. {advice}"
            )
        setattr(self, name, value)
        files = " and ".join(Path(path).name for path in paths)
        self.notices.append(f"The {name} are those given before: {files}. {advice}")
