from pathlib import Path

from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.evaluation.metrics import evaluate_scores, evaluate_without_pixels
from tagvote.formats.stage_files import read_scores
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth

with job(snakemake):
    files, bootstrap = snakemake.input, Bootstrap(**snakemake.params.bootstrap)
    collection, judged = load_collection(files.collection), load_truth(files.truth).judged
    yardsticks = evaluate_without_pixels(collection.index, judged, bootstrap, collection.owners)
    for path in map(Path, snakemake.output.estimates):
        scored = (read_scores(f) for f in files.scores if Path(f).parents[1].name == path.stem)
        estimates = evaluate_scores(path.stem, scored, judged, bootstrap, collection.owners)
        write_estimates(path, estimates | yardsticks)
