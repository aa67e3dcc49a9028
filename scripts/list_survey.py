import pandas as pd

from tagvote.evaluation.estimates import Bootstrap
from tagvote.evaluation.survey import Survey
from tagvote.formats.files import write_csv
from tagvote.papers.photos import is_public
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_for_survey

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    survey = Survey(*load_for_survey(files), Bootstrap(**params.bootstrap), **params.protocol)
    collection, output, public = survey.collection, snakemake.output, is_public(survey.collection)
    tags = collection.tags[public[collection.tags["row"]]]
    pairs = {"image": collection.images(tags["row"]), "tag": tags["spelling"]}
    for path, table in (
        (output.photos, survey.roles()[public]),
        (output.concepts, pd.DataFrame({"tag": survey.words})),
        (output.tags, pd.DataFrame(pairs)),
    ):
        write_csv(path, table.assign(data=collection.about["caveat"]))
