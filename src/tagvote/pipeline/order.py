"""All that one run is to do, once its options and the last run have been taken together."""

from dataclasses import dataclass, field, replace
from enum import Flag, auto

import pandas as pd

from tagvote.collection.source import Source
from tagvote.pipeline.memory import Copies
from tagvote.pipeline.options import Recipe
from tagvote.pipeline.output_folder import OutputFolder


class Wanted(Flag):
    FOLDER = auto()
    TABLE = auto()


@dataclass(frozen=True)
class Order:
    folder: OutputFolder
    recipe: Recipe
    judgements: Copies
    cores: int | None
    refit: bool = False
    wanted: Wanted = Wanted.FOLDER

    @property
    def source(self) -> Source:
        """Without the output folder, which may lie inside it."""
        return replace(self.recipe.source, ignore=str(self.folder.path))


@dataclass(frozen=True)
class Outcome:
    summary: str
    table: pd.DataFrame = field(default_factory=pd.DataFrame)  # the rows of tags.csv, if wanted
