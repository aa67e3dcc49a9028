"""Snakemake in a process that ends, with all its jobs, when its standard input closes.

So even a command that is killed outright leaves nothing at work in its output folder.
"""

import os
import signal
from threading import Thread


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    Thread(target=_end_with_parent, daemon=True).start()
    from snakemake.cli import main

    main()
