"""`tagvote run`, from Python."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import cast

import pandas as pd

from tagvote.api.arguments import as_loss, as_optional_count, as_path, as_paths, as_precision
from tagvote.errors import InputError
from tagvote.formats.files import StrPath
from tagvote.run.options import Effort, Options
from tagvote.run.runs import run
from tagvote.store.folder import OutputFolder


def check(
    source: StrPath,
    *,
    out: StrPath | None = None,
    tags: StrPath | None = None,
    embeddings: StrPath | None = None,
    judgements: StrPath | Iterable[StrPath] | None = None,
    feature: str | None = None,
    method: str | None = None,
    k: int | None = None,
    precision: float | None = None,
    loss: float | None = None,
    model: StrPath | None = None,
    second_look: int | None = None,
    predictions: StrPath | None = None,
    owner: str | None = None,
    column: Mapping[str, str] | None = None,
    tag_separator: str | None = None,
    refit: bool = False,
    cores: int | None = None,
    device: str | None = None,
) -> pd.DataFrame:
    """Judge every tag in a folder of photos, a table or a Flickr export, as `tagvote run` does.

    The arguments are that command's; `column` maps roles to headers. With `out`, that folder gets
    the tables and the review page, and keeps the vectors for next time. Without it nothing is kept.

    Returns the rows of tags.csv, one per tag: `image`, `tag`, `score`, `verdict`, `reason`,
    `votes`, `expected_votes`, `owners`, `supporting_photos`, `p_wrong` and `proposed`.

    >>> import numpy as np
    >>> import pandas as pd
    >>> import tagvote
    >>> cat, dog = np.array([[4.0, 0, 0], [0, 4, 0]])
    >>> np.save("vectors.npy", np.random.default_rng(0).normal([cat] * 60 + [dog] * 60, 0.3))
    >>> table = pd.DataFrame({"tags": ["dog"] + ["cat"] * 59 + ["dog"] * 60})
    >>> table.rename("{}.jpg".format).to_csv("pets.csv", index_label="image")
    >>> rows = tagvote.check("pets.csv", embeddings="vectors.npy")
    >>> rows.query("verdict != 'keep'")[["image", "tag", "verdict", "proposed"]]
       image  tag verdict proposed
    0  0.jpg  dog  remove      cat
    """
    texts = {"feature": feature, "method": method, "owner": owner, "tag_separator": tag_separator}
    for name, text in texts.items():
        if not isinstance(text, str | None):
            raise InputError(f"{name} must be a string, not {text!r:.60}.")
    if column is not None and not (
        isinstance(column, Mapping) and all(isinstance(header, str) for header in column.values())
    ):
        raise InputError("column must map roles to headers, as in {'tags': 'Stichworte'}.")
    options = Options(
        source=as_path("source", source),
        tags=None if tags is None else as_path("tags", tags),
        embeddings=None if embeddings is None else as_path("embeddings", embeddings),
        judgements=None if judgements is None else as_paths("judgements", judgements),
        k=as_optional_count("k", k),
        precision=as_precision(precision),
        loss=as_loss(loss),
        model=None if model is None else as_path("model", model),
        second_look=as_optional_count("second_look", second_look, least=0),
        predictions=None if predictions is None else as_path("predictions", predictions),
        columns=dict(column or {}),
        **texts,
    )
    effort = Effort(as_optional_count("cores", cores), device, bool(refit), True, out is not None)
    with tempfile.TemporaryDirectory(prefix="tagvote-") as scratch:
        folder = OutputFolder(Path(scratch) if out is None else as_path("out", out))
        return cast(pd.DataFrame, run(folder, options, effort).table)
