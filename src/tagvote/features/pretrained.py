"""Getting a pretrained network's files."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from tagvote.errors import InputError
from tagvote.io.cache_folder import can_write
from tagvote.io.files import atomic

_FILES = ("config.json", "model.safetensors")


def find_network(model: str, revision: str, own: Path, advice: str = "") -> Path:
    """The folder with the files of `model`, a local folder or a name on the Hugging Face hub.

    It lies in `own` if that has them, or if the hub's usual cache cannot be written.
    """
    for folder in (Path(model).expanduser(), own):
        if all((folder / name).is_file() for name in _FILES):
            return folder
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache  # slow to load

    with suppress(ValueError):  # no name on the hub
        held = [try_to_load_from_cache(model, name, revision=revision) for name in _FILES]
        if all(isinstance(path, str) for path in held):
            return Path(str(held[0])).parent
    cache = None if can_write(Path(constants.HF_HUB_CACHE)) else own
    for name in _FILES:
        try:
            found = hf_hub_download(model, name, revision=revision, cache_dir=cache)
        except Exception as error:  # the hub's client raises errors of several libraries
            raise InputError(
                f"Cannot get {name} of {model} ({type(error).__name__}). Check the network, or "
                f"{advice or f'fill {own} with'} {' and '.join(_FILES)}."
            ) from error
    return Path(found).parent


def copy_network(model: str, revision: str, folder: Path, setting: str) -> None:
    """Into the workflow's folder, where nodes without a network find it."""
    with tempfile.TemporaryDirectory() as scratch:
        found = find_network(
            model, revision, Path(scratch), f"set `{setting}` to a folder that holds"
        )
        for name in _FILES:
            with atomic(folder / name) as partial:
                shutil.copyfile(found / name, partial)
