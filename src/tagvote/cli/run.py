"""`tagvote run`."""

from argparse import Namespace
from dataclasses import fields
from typing import Any

from tagvote.cli.terminal import print_outcome
from tagvote.pipeline.options import Options
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.pipeline.runs import run


def main(arguments: Namespace) -> None:
    given: dict[str, Any] = vars(arguments) | {"columns": dict(arguments.column)}
    options = Options(**{field.name: given[field.name] for field in fields(Options)})
    print_outcome(run(OutputFolder(arguments.out), options).summary, arguments.out)
