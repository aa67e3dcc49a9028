import pandas as pd

from tagvote.features.grid import load_own_vectors
from tagvote.formats.files import write_rows
from tagvote.workflow.job import job

with job(snakemake):
    listed = pd.read_parquet(snakemake.input.listing[0], columns=["image"])["image"]
    rows = pd.read_parquet(snakemake.input.collection[0], columns=["source_row"]).to_numpy()[:, 0]
    parts = load_own_vectors(snakemake.params.path, listed.array, rows)
    write_rows(snakemake.output.vectors, len(rows), parts)
