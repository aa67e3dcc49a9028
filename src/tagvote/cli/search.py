"""`tagvote search`."""

import sys
from argparse import Namespace

from tagvote.pipeline.output_folder import OutputFolder
from tagvote.review.ranking import rank

_SHOWN_IN_A_TERMINAL = 20


def main(arguments: Namespace) -> None:
    folder = OutputFolder(arguments.folder)
    if arguments.text is None:
        ranked = rank(folder.record(), arguments.tags)
    else:
        from tagvote.pipeline.text_search import search_text  # late, as it loads the compiler

        ranked = search_text(folder, arguments.text, arguments.model)
    shown = ranked.head(_SHOWN_IN_A_TERMINAL) if sys.stdout.isatty() else ranked
    shown.to_csv(sys.stdout, sep="\t", index=False, float_format="%.4f", lineterminator="\n")
    if more := len(ranked) - len(shown):
        print(f"... and {more:,} more. Send the output to a file or a pipe to get them all.")
