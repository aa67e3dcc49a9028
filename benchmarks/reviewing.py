"""The served review page at 100,000 simulated photos, against itself at 2,000."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import report, simulated
from playwright.sync_api import sync_playwright

from tagvote.features.grid import to_grid
from tagvote.store.folder import OutputFolder
from tagvote.store.layout import VECTORS
from tagvote.store.results import PhotoVectors, write_vectors

TAGVOTE = [sys.executable, "-c", "import sys, tagvote.cli.main as m; sys.exit(m.main())"]
SETTLED = "new Promise((done) => setTimeout(done)).then(() => queue)"


def reviewing(data):
    times = {}
    for photos in (2000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            times[photos] = times_on(simulated_run(Path(folder), photos))
    small, large = times.values()
    rows = [(step, small[step], large[step], f"{large[step] / small[step]:.1f}") for step in small]
    report("Seconds on the served page", ["", "2,000 photos", "100,000", "Ratio"], rows)


def simulated_run(folder, photos):
    vectors, tags = simulated(photos, 32, 2000)
    images = [f"{number % 20}/{number % 400}/IMG_{number:06}.jpg" for number in range(photos)]
    np.save(folder / "vectors.npy", vectors)
    pd.DataFrame({"image": images, "tags": tags}).to_parquet(folder / "tags.parquet")
    words = ["run", "tags.parquet", "--embeddings", "vectors.npy", "-k", "20", "--out", "out"]
    subprocess.run([*TAGVOTE, *words], cwd=folder, check=True, capture_output=True)
    # As SigLIP 2 would have left them, with which the run itself would take far longer.
    words = len({word for own in tags for word in own})
    rng = np.random.default_rng(0)
    meanings = rng.standard_normal((words, 768), np.float32) / 70
    wide = to_grid(vectors @ rng.standard_normal((32, 768), np.float32))
    stored = PhotoVectors("siglip2", OutputFolder(folder / "out").vectors().images, wide, meanings)
    write_vectors(folder / "out" / VECTORS, stored)
    return folder / "out"


def times_on(out):
    words = [*TAGVOTE, "review", out, "--no-browser"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                return use(browser.new_page(), re.search(r"http\S+", server.stdout.readline())[0])
        finally:
            server.kill()


def use(page, link):
    def seconds(action, repeats=5, until=SETTLED):
        taken = []
        for turn in range(repeats):
            page.evaluate("typeof store === 'object' && renewVerdicts.done")
            start = time.perf_counter()
            action(turn)
            page.evaluate(SETTLED)
            page.evaluate(until)
            taken.append(time.perf_counter() - start)
        assert not page.inner_text("#problem")
        return float(np.median(taken))

    def go(view):
        return lambda turn: page.evaluate("(to) => act(() => openView(to))", view.format(turn))

    def press(*keys):
        return lambda _: [page.keyboard.press(key) for key in keys]

    return {
        "Open the page": seconds(lambda _: (page.goto("about:blank"), page.goto(link)), 3),
        "Open the suspect tags": seconds(go("#suspects")),
        "Filter all tags by text": seconds(go("#suspects?verdict=any&text=img_00{}")),
        "Open a word": seconds(go("#tag/w{}")),
        "Mark a tag, until it is on disk": seconds(press("w"), 9),
        "Mark a page": seconds(press("a", "r"), 3),
        "Mark, until all chances follow": seconds(press("w"), 3, "renewVerdicts.done"),
        "Find by a sentence, the first time": seconds(go("#find?describe=a+cat"), 1),
        "Find by another sentence": seconds(go("#find?describe={}+dogs+on+a+beach")),
        "Find by a photo": seconds(go("#find?like={}")),
        "Find the photos that lack a word": seconds(go("#find?lacking=w{}")),
        "Answer, until the list is reordered": seconds(press("r"), 9),
    }
