from tagvote.collection.listing import Truth
from tagvote.collection.source import Source
from tagvote.collection.truth import join_truth
from tagvote.formats.judgements import read_answers
from tagvote.formats.stage_files import write_truth
from tagvote.readers.registry import READERS
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import folder_of, load_collection

with job(snakemake):
    params = snakemake.params
    source = Source(**params.source)
    truth = READERS[source.reader].read_truth(source) if params.has_truth else Truth()
    collection = load_collection(snakemake.input.collection)
    answers = read_answers(params.judgements["paths"])
    write_truth(folder_of(snakemake.output), join_truth(collection, truth, answers))
