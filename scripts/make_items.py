from pathlib import Path

from tagvote.papers.results import make_item, remove_stale_report
from tagvote.workflow.job import job

with job(snakemake):
    inputs, params = dict(snakemake.input.items()), snakemake.params
    inputs["categories"] = [*inputs.get("categories", ()), *params.categories["paths"]]
    for name, context in params.contexts.items():
        outputs = [path for path in snakemake.output if Path(path).stem == name]
        make_item(name, inputs, context, outputs)
    if snakemake.wildcards:
        remove_stale_report(snakemake.output)
