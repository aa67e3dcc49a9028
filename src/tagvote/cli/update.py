"""`tagvote update`."""

from argparse import Namespace

from tagvote.cli.terminal import print_outcome
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.pipeline.runs import update


def main(arguments: Namespace) -> None:
    outcome = update(OutputFolder(arguments.folder), arguments.judgements or [], arguments.cores)
    print_outcome(outcome.summary, arguments.folder)
