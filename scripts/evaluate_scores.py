from itertools import chain

import pandas as pd

from tagvote.evaluation.estimates import Bootstrap, to_frame
from tagvote.evaluation.scores import evaluate_scores, evaluate_without_pixels
from tagvote.io.files import write_parquet
from tagvote.io.score_files import method_and_k, read_scores
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth

with job(snakemake):
    files, bootstrap = snakemake.input, Bootstrap(**snakemake.params.bootstrap)
    judged = load_truth(files.truth).judged
    scored = map(read_scores, files.scores)
    if files.ablations:
        _, k = method_and_k(files.scores[0])
        ablated = pd.read_parquet(files.ablations)
        scored = chain(scored, ((f"auto_{name}", k, s.to_numpy()) for name, s in ablated.items()))
    estimates = evaluate_scores(snakemake.wildcards.feature, scored, judged, bootstrap)
    estimates |= evaluate_without_pixels(load_collection(files.collection).index, judged, bootstrap)
    write_parquet(snakemake.output.estimates, to_frame(estimates))
