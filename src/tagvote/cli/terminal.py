"""What the command prints while it works."""

import sys

from tqdm import tqdm

from tagvote.progress import Listener


class Terminal(Listener):
    def say(self, text: str) -> None:
        tqdm.write(text, sys.stdout)
        sys.stdout.flush()

    def caution(self, text: str) -> None:
        self.say(text)

    def notice(self, text: str) -> None:
        tqdm.write(f"Note: {text}", sys.stderr)

    def finish(self, title: str) -> None:
        tqdm.write(f"{title:<23} done", sys.stderr)
