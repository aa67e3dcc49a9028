from dataclasses import asdict

from tagvote.formats.files import write_json
from tagvote.neighbors.approximate import search_approximately
from tagvote.neighbors.points import OwnerRules
from tagvote.neighbors.shards import shard_points, write_table
from tagvote.workflow.job import job, notice_few_voters
from tagvote.workflow.job_inputs import load_owner_rules, load_vectors

with job(snakemake):
    params, threads = snakemake.params, snakemake.threads
    vectors, k = load_vectors(snakemake.input.vectors), params.table["k"]
    queries, database = shard_points(vectors, params.table["queries"], params.seed)
    rules = OwnerRules(**load_owner_rules(snakemake.input.collection, params.table))
    if rules.owners is not None:
        notice_few_voters(k, rules.most_voters(database))
    table, recall = search_approximately(
        queries, database, k, rules, params.recall, params.seed, threads
    )
    write_table(snakemake.output.neighbors, table, threads)
    write_json(
        snakemake.output.recall, {"feature": snakemake.wildcards.feature, "k": k, **asdict(recall)}
    )
