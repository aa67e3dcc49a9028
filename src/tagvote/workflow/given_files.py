"""Files that a user names once and a run remembers, so that remaking one figure still uses them."""

from pathlib import Path
from typing import Any

from tagvote.errors import InputError
from tagvote.formats.files import read_json, write_json
from tagvote.workflow.located_source import existing
from tagvote.workflow.settings import Settings

FORMAT = 1
_FORGETTING = {
    "players": "kennedy={players: []}",
    "categories": "kennedy={categories: null}",
    "scores": "scores={}",
}


class GivenFiles:
    """A setting that is empty takes its last value, unless `--config` says that it is empty."""

    def __init__(
        self, settings: Settings, command_line: dict[str, Any], results: Path, beside: Path | None
    ) -> None:
        self._path, kennedy = results / "given.json", settings.kennedy
        self.players = [str(existing(file, "player's file", beside)) for file in kennedy.players]
        self.categories = kennedy.categories and str(
            existing(kennedy.categories, "categories file", beside)
        )
        self.scores = {
            name: str(existing(file, "file of scores", beside))
            for name, file in settings.scores.items()
        }
        if len(self.players) not in (0, 2):
            raise InputError(f"`kennedy.players` needs two files, not {len(self.players)}.")
        self.notices: list[str] = []
        before: Any = read_json(self._path) if self._path.exists() else {"format": FORMAT}
        if before["format"] > FORMAT:
            raise InputError(f"{self._path} was written by a newer tagvote. Upgrade, or delete it.")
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
