import pandas as pd

from tagvote.collection.embeddings import open_embeddings
from tagvote.features.grid import to_grid
from tagvote.files import write_rows
from tagvote.parallel import blocks
from tagvote.workflow.job import job

with job(snakemake):
    listed = pd.read_parquet(snakemake.input.listing[0], columns=["image"])["image"]
    rows = pd.read_parquet(snakemake.input.collection[0], columns=["source_row"]).to_numpy()[:, 0]
    vectors = open_embeddings(snakemake.params.path, listed.array)
    parts = (to_grid(vectors[rows[block]]) for block in blocks(len(rows), 8192))
    write_rows(snakemake.output.vectors, len(rows), parts)
