from dataclasses import asdict

from tagvote.formats.files import write_json
from tagvote.neighbors.approximate import search_approximately
from tagvote.neighbors.shards import shard_points, write_table
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_vectors
from tagvote.workflow.job_voters import notice_few_voters, owner_rules

with job(snakemake):
    params, threads = snakemake.params, snakemake.threads
    vectors, k = load_vectors(snakemake.input.vectors), params.table["k"]
    queries, database = shard_points(vectors, params.table["queries"], params.seed)
    rules = owner_rules(snakemake.input.collection, params.table)
    notice_few_voters(database, rules, k)
    table, recall = search_approximately(
        queries, database, k, rules, params.recall, params.seed, threads
    )
    write_table(snakemake.output.neighbors, table, threads)
    write_json(
        snakemake.output.recall, {"feature": snakemake.wildcards.feature, "k": k, **asdict(recall)}
    )
