from tagvote.neighbors.points import Points
from tagvote.neighbors.store import read_table
from tagvote.relevance.methods import METHODS
from tagvote.relevance.score_files import method_and_k, write_scores
from tagvote.relevance.voting import Folksonomy, score_pairs
from tagvote.workflow.job import job
from tagvote.workflow.loading import load_collection, load_vectors

with job(snakemake):
    collection, ks = load_collection(snakemake.input.collection), snakemake.params.ks
    folksonomy = Folksonomy(Points.of(load_vectors(snakemake.input.vectors)), collection.index)
    table = read_table(snakemake.input.neighbors)
    scores = score_pairs(
        folksonomy, table, list(METHODS), ks, snakemake.threads, snakemake.params.sampling_seed
    )
    wanted = {path: method_and_k(path) for path in snakemake.output.scores}
    write_scores(collection, {path: scores[m][:, ks.index(k)] for path, (m, k) in wanted.items()})
