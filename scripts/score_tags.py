from tagvote.formats.stage_files import method_and_k, write_scores
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import METHODS
from tagvote.neighbors.points import OwnerRules, Points
from tagvote.neighbors.shards import read_table
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_owner_rules, load_vectors

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    collection = load_collection(files.collection)
    folksonomy = Folksonomy(
        Points.of(load_vectors(files.vectors)),
        collection.index,
        OwnerRules(**load_owner_rules(files.collection, params.rules)),
        seed=params.seed,
        threads=snakemake.threads,
        found=read_table(files.get("neighbors", [])),
        samples_prior=params.samples_prior,
    )
    family = [METHODS[name].load() for name in params.methods]
    scores = dict(zip(params.methods, family[0].sweep(family, folksonomy, params.ks), strict=True))
    wanted = {path: method_and_k(path) for path in snakemake.output.scores}
    write_scores(collection, {p: scores[m][:, params.ks.index(k)] for p, (m, k) in wanted.items()})
