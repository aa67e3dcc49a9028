"""The page on which a player of the ESP game tags photos, offline."""

import pandas as pd

from tagvote.collection.model import Collection
from tagvote.evaluation.study import FORMAT, study_id
from tagvote.report.pages import render
from tagvote.report.photos import jpeg_address, pixels_of


def study_page(collection: Collection, sample: pd.DataFrame) -> str:
    """Neither the photos' tags nor their names are on the page, as they would give hints."""
    photos = [
        {"address": jpeg_address(pixels_of(collection, row, 640)), "credit": credit}
        for row, credit in collection.photos["credit"][sample["row"]].items()
    ]
    caveat = collection.about["caveat"]
    return render(
        "study_page.html", photos=photos, study=study_id(sample), format=FORMAT, caveat=caveat
    )
