from tagvote.files import write_json, write_parquet
from tagvote.neighbors.points import Points
from tagvote.neighbors.store import read_table
from tagvote.relevance.auto import score_automatically
from tagvote.relevance.learner import Learner
from tagvote.relevance.score_files import write_scores
from tagvote.relevance.voting import Folksonomy
from tagvote.workflow.job import job
from tagvote.workflow.loading import load_collection, load_vectors

with job(snakemake):
    collection, output = load_collection(snakemake.input.collection), snakemake.output
    folksonomy = Folksonomy(Points.of(load_vectors(snakemake.input.vectors)), collection.index)
    learner = Learner(folksonomy, collection.owners, snakemake.params.seed, snakemake.threads)
    auto = score_automatically(learner, read_table(snakemake.input.neighbors), snakemake.params.k)
    write_scores(collection, {output.scores[0]: auto.pairs["score"].to_numpy()})
    write_parquet(output.evidence, auto.pairs)
    write_parquet(output.words, auto.words)
    write_json(output.choices, auto.choices)
