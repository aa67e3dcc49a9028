"""Getting a pretrained network's files."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tagvote.errors import InputError
from tagvote.features.registry import ENCODERS, LOOKER, LOOKER_NETWORK, Network
from tagvote.formats.cache_folder import can_write
from tagvote.formats.files import atomic
from tagvote.progress import listener


def network_for(name: str, given: str | Path | None, downloads: Path) -> Path:
    """A run's network. With a `given` folder, the hub is never asked."""
    network = LOOKER_NETWORK if name == LOOKER else ENCODERS[name].pretrained
    assert network
    if given:
        return given_network(network, Path(given), name)
    advice = f"give --model a folder with a subfolder for each network. This one's is {name}, with"
    return find_network(network, downloads / name, advice)


def find_network(network: Network, own: Path, advice: str = "") -> Path:
    """The folder with the network's files.

    It lies in `own` if that has them, or if the hub's usual cache cannot be written.
    """
    if _holds(own, network):
        return own
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache  # slow to load

    name, revision = network.name, network.revision
    for cache in (None, own):
        with suppress(ValueError):  # that is no name on the hub
            held = [try_to_load_from_cache(name, file, cache, revision) for file in network.files]
            if all(isinstance(path, str) for path in held):
                return Path(str(held[0])).parent
    cache = None if can_write(Path(constants.HF_HUB_CACHE)) else own
    listener().say(
        f"Downloading {name} ({network.megabytes:,} MB) from the Hugging Face hub, once, into "
        f"{cache or constants.HF_HUB_CACHE}"
    )
    for file in network.files:
        try:
            found = hf_hub_download(name, file, revision=revision, cache_dir=cache)
        except Exception as error:  # the hub's client raises errors of several libraries
            raise InputError(
                f"Cannot get {file} of {name} ({type(error).__name__}). Check the network, or "
                f"{advice or f'fill {own} with'} {', '.join(network.files)}."
            ) from error
    return Path(found).parent


def given_network(network: Network, folder: Path, feature: str) -> Path:
    """A user's folder, or the one in it that is named for the feature."""
    for place in (folder / feature, folder):
        if _holds(place, network):
            return place
    lacking = next(file for file in network.files if not (folder / file).is_file())
    within = f", or in a folder {feature} within it" * (folder.name != feature)
    raise InputError(
        f"{folder} has no {lacking}. Put {', '.join(network.files)} "
        f"of {network.name} there{within}."
    )


def copy_network(network: Network, name: str, revision: str, folder: Path, setting: str) -> None:
    """From the hub or a local folder into the workflow's, where nodes without a network find it."""
    with tempfile.TemporaryDirectory() as scratch:
        found = Path(name).expanduser()
        if not _holds(found, network):
            wanted = replace(network, name=name, revision=revision)
            found = find_network(wanted, Path(scratch), f"set `{setting}` to a folder that holds")
        for file in network.files:
            with atomic(folder / file) as partial:
                shutil.copyfile(found / file, partial)


def _holds(folder: Path, network: Network) -> bool:
    return all((folder / file).is_file() for file in network.files)
