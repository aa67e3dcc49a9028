"""Where a run finds a pretrained encoder's files."""

from pathlib import Path

from tagvote.features.pretrained import find_network, given_network
from tagvote.features.registry import ENCODERS
from tagvote.pipeline.output_folder import OutputFolder


def network_for(encoder: str, given: str | Path | None, folder: OutputFolder) -> Path:
    """With a `given` folder, the hub is never asked."""
    network = ENCODERS[encoder].pretrained
    assert network
    if given:
        return given_network(network, Path(given), encoder)
    advice = "give --model a folder that holds"
    return find_network(network, folder.work / "downloads" / encoder, advice)
