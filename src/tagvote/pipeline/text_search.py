"""`search --text` on an output folder."""

from pathlib import Path

import pandas as pd

from tagvote.errors import InputError
from tagvote.features.extraction import extract_texts
from tagvote.features.registry import BEST, ENCODERS, require_installed
from tagvote.pipeline.memory import read_memory
from tagvote.pipeline.networks import network_for
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.review.layout import SEARCHABLE
from tagvote.review.searching import read_searchable


def search_text(folder: OutputFolder, text: str, model: Path | None) -> pd.DataFrame:
    """`image`, `score` and `tags` of every photo, the best described first."""
    record = folder.record()
    if not text.strip():
        raise InputError("--text is empty. Describe the photos that you are looking for.")
    if not (folder.path / SEARCHABLE).is_file():
        raise InputError(
            f"--text needs a feature that knows words. Run again with --feature {BEST}, which "
            "needs the extra `deep`."
        )
    photos, last = read_searchable(folder.path / SEARCHABLE), read_memory(folder.work).finished
    require_installed(photos.encoder)
    network = network_for(photos.encoder, model or (last.recipe.model if last else None), folder)
    wanted = extract_texts(photos.encoder, [text], ENCODERS[photos.encoder].settings, network)[0]
    tags = record.groupby("image")["spelling"].agg("|".join).rename("tags")
    return photos.rank(wanted).join(tags, on="image")
