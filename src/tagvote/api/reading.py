"""An output folder's tables, as frames."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.api.arguments import as_path
from tagvote.formats.files import FORMULA, StrPath
from tagvote.store.folder import OutputFolder

_TEXT = """
    image neighbor box tag into verdict reason proposed supporting_photos kind split extra_tags
    missing_tags
""".split()  # noqa: SIM905


@dataclass(frozen=True, repr=False)
class Tables:
    """Each frame has the rows of the CSV file of its name, and `summary` is summary.json."""

    summary: dict[str, Any]
    tags: pd.DataFrame
    boxes: pd.DataFrame
    suggestions: pd.DataFrame
    merges: pd.DataFrame
    duplicates: pd.DataFrame
    reliable: pd.DataFrame
    skipped: pd.DataFrame

    def __repr__(self) -> str:
        sizes = (
            f"{each.name}: {len(getattr(self, each.name)):,} rows" for each in fields(self)[1:]
        )
        return f"Tables({', '.join(sizes)})"


def results(folder: StrPath) -> Tables:
    """What the last run wrote into an output folder.

    Returns the frames `tags`, `boxes`, `suggestions`, `merges`, `duplicates`, `reliable` and
    `skipped`, and the dict `summary`. Names and labels stay text, also `007` and `null`.

    >>> import numpy as np
    >>> import pandas as pd
    >>> import tagvote
    >>> cat, dog = np.array([[4.0, 0, 0], [0, 4, 0]])
    >>> np.save("vectors.npy", np.random.default_rng(0).normal([cat] * 60 + [dog] * 60, 0.3))
    >>> table = pd.DataFrame({"tags": ["dog"] + ["cat"] * 59 + ["dog"] * 60})
    >>> table.rename("{}.jpg".format).to_csv("pets.csv", index_label="image")
    >>> rows = tagvote.check("pets.csv", embeddings="vectors.npy", out="checked")
    >>> tagvote.results("checked").summary["confusions"]
    [{'given': 'dog', 'proposed': 'cat', 'count': 1}]
    """
    found = OutputFolder(as_path("folder", folder))
    summary = found.summary()
    return Tables(summary, *(_read(found.path / f"{each.name}.csv") for each in fields(Tables)[1:]))


def _read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(
        path, dtype=dict.fromkeys(_TEXT, "str"), keep_default_na=False, na_values=""
    )
    inert = FORMULA.replace("^", "^'", 1)
    return table.assign(
        **{
            name: table[name].fillna("").replace(inert, "", regex=True)
            for name in table.filter(_TEXT)
        }
    )
