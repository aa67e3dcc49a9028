from tagvote.evaluation.estimates import Estimate, Key, metrics_table, read_estimates
from tagvote.formats.files import read_json, write_csv
from tagvote.workflow.job import job

with job(snakemake):
    about = read_json(snakemake.input.about)
    # The columns are fixed, so the kind of data ("simulated", "reduced copy") gets a row.
    kind = about["caveat"].partition(":")[0] or "real"
    stamp = {Key("collection", "none", "none", 0, kind, "photos"): Estimate.exact(about["photos"])}
    write_csv(
        snakemake.output.metrics, metrics_table(stamp | read_estimates(snakemake.input.estimates))
    )
