from itertools import chain

import pandas as pd

from tagvote.collection.truth import GroundTruth
from tagvote.evaluation.estimates import Bootstrap, to_frame
from tagvote.evaluation.scores import evaluate_scores, evaluate_without_pixels
from tagvote.files import write_parquet
from tagvote.relevance.score_files import method_and_k, read_scores
from tagvote.workflow.job import job
from tagvote.workflow.loading import folder_of, load_collection

with job(snakemake):
    files, bootstrap = snakemake.input, Bootstrap(**snakemake.params.bootstrap)
    judged = GroundTruth.load(folder_of(files.truth)).judged
    scored = map(read_scores, files.scores)
    if files.evidence:
        _, k = method_and_k(files.scores[0])
        ablated = pd.read_parquet(files.evidence).filter(like="without_")
        scored = chain(scored, ((f"auto_{name}", k, s.to_numpy()) for name, s in ablated.items()))
    estimates = evaluate_scores(snakemake.wildcards.feature, scored, judged, bootstrap)
    estimates |= evaluate_without_pixels(load_collection(files.collection).index, judged, bootstrap)
    write_parquet(snakemake.output.estimates, to_frame(estimates))
