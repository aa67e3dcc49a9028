"""The page on which a player of the ESP game tags photos, offline."""

from pathlib import Path

import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.formats.pages import render
from tagvote.papers.photos import jpeg_address, pixels_of
from tagvote.papers.study import FORMAT, study_id


def study_page(collection: Collection, sample: pd.DataFrame) -> str:
    """Neither the photos' tags nor their names are on the page, as they would give hints."""
    photos = [
        {"address": jpeg_address(pixels_of(collection, row, 640)), "credit": credit}
        for row, credit in collection.photos["credit"][sample["row"]].items()
    ]
    caveat = collection.about["caveat"]
    return render(
        Path(__file__).parent / "templates/study_page.html",
        photos=photos,
        study=study_id(sample),
        format=FORMAT,
        caveat=caveat,
    )
