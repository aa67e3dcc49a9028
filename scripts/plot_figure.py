from tagvote.report.results import Results
from tagvote.report.style import save_figure
from tagvote.workflow.job import job

with job(snakemake):
    results = Results(
        dict(snakemake.input.items()), snakemake.params.context, snakemake.params.item
    )
    save_figure(results.make(snakemake.wildcards.item), results.stamp, snakemake.output)
