"""Getting a pretrained network into the workflow's folder, where nodes without network find it."""

import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download

from tagvote.errors import InputError
from tagvote.files import atomic

_FILES = ("config.json", "model.safetensors")


def fetch_model(model: str, revision: str, folder: Path) -> None:
    """`model` is a local folder, or a name on the Hugging Face hub."""
    for name in _FILES:
        local = Path(model, name).expanduser()
        try:
            found = (
                local if local.parent.is_dir() else hf_hub_download(model, name, revision=revision)
            )
            Path(found).stat()
        except Exception as error:  # the hub's client raises errors of several libraries
            raise InputError(
                f"Cannot get {name} of {model} ({type(error).__name__}). Check the network, or "
                f"set `dinov2.model` to a folder that holds {' and '.join(_FILES)}."
            ) from error
        with atomic(folder / name) as partial:
            shutil.copyfile(found, partial)
