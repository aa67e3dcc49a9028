import pandas as pd

from tagvote.files import write_parquet
from tagvote.neighbors.points import Points
from tagvote.neighbors.store import read_table
from tagvote.relevance.methods import AUTO
from tagvote.relevance.shortlist import MOST_PER_PHOTO, worth_showing
from tagvote.relevance.suggestions import suggest
from tagvote.relevance.voting import Folksonomy
from tagvote.workflow.job import job
from tagvote.workflow.loading import load_collection, load_vectors

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    collection, points = load_collection(files.collection), Points.of(load_vectors(files.vectors))
    found = suggest(
        Folksonomy(points, collection.index),
        points,
        read_table(files.neighbors),
        collection.owners,
        AUTO,
        params.k,
        MOST_PER_PHOTO,
        params.seed,
        snakemake.threads,
    )
    shown = worth_showing(found, pd.read_parquet(files.words), collection.index)
    write_parquet(snakemake.output.suggestions, shown.rename(columns={"query": "row"}))
