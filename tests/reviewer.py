"""Using the review page in a browser."""

import shutil
from contextlib import contextmanager

import pytest

from tagvote.collection.marks import PhotoFinder, majority
from tagvote.formats.judgements import read_answers

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def browsers(downloads):
    """Gives a function that opens a fresh profile in a browser, started when first asked."""
    started = {}

    def start(name):
        if not (program := shutil.which(name) or shutil.which(f"{name}-esr")):
            pytest.skip(f"needs {name} on the PATH")
        how = {"executable_path": program, "downloads_path": downloads}
        if name == "firefox":  # the system's own, through WebDriver BiDi
            return playwright.firefox.launch(channel="moz-firefox", **how)
        return playwright.chromium.launch(args=QUIET, **how)

    @contextmanager
    def profile(name, saved):
        if name not in started:
            started[name] = start(name)
        size, faults = {"width": 1200, "height": 800}, []
        with started[name].new_context(viewport=size) as context:
            context.set_default_timeout(30_000)
            yield Reviewer(context.new_page(), (downloads, saved), faults)
        assert not faults

    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield profile


class Reviewer:
    """Waits after each step until the page has done all that was asked."""

    def __init__(self, page, folders, faults):
        self.page, self.folders, self.faults = page, folders, faults
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: self._note_if_remote(sent.url))

    def _note_if_remote(self, url):
        if url.startswith("http") and not url.startswith("http://127.0.0.1:"):
            self.faults.append(url)

    def other_tab(self):
        return Reviewer(self.page.context.new_page(), self.folders, self.faults)

    def settle(self):
        self.page.evaluate("new Promise((done) => setTimeout(done)).then(() => queue)")

    def await_verdicts(self):
        self.page.evaluate("Promise.all([store.renewing, planning])")

    def open(self, place, view):
        """`place` is an output folder, or a server's link."""
        link = place if isinstance(place, str) else (place / "index.html").as_uri()
        self.page.goto("about:blank")
        self.page.goto(f"{link}#{view}")
        self.settle()

    def go(self, view):
        self.page.evaluate(
            """(view) => new Promise((done) => {
              addEventListener("hashchange", done, { once: true });
              location.hash = view;
            }).then(() => {})""",
            view,
        )
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def click(self, selector, **how):
        self.page.click(selector, **how)
        self.settle()

    def enter(self, selector, text):
        self.page.fill(selector, text)
        self.press("Enter")

    def text(self, selector):
        return self.page.inner_text(selector)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def marks(self):
        return self.texts(".tile > .mark")

    def selected(self):
        return self.page.evaluate("[...view.selected].sort((a, b) => a - b)")

    def pictures(self, selector):
        images = self.page.locator(f"{selector} img")
        return images.evaluate_all("(images) => images.map((image) => image.alt)")

    def save(self):
        """Watches the folder, since Firefox does not tell Playwright of a download."""
        downloads, saved = self.folders
        self.press("s")
        for _ in range(1500):
            files = list(downloads.iterdir())
            if len(files) == 1 and files[0].suffix in ("", ".csv") and files[0].stat().st_size:
                return files[0].rename(saved / f"{len(list(saved.glob('*.csv')))}.csv")
            self.page.wait_for_timeout(20)
        pytest.fail("nothing was downloaded")

    def load(self, path):
        self.page.set_input_files("#file", path)
        self.settle()

    def judgements(self, photos):
        decisions = majority(read_answers([self.save()]), PhotoFinder(photos))
        assert not decisions.notices
        rows = decisions.table[["row", "tag", "relevant", "blind"]]
        return sorted(rows.itertuples(index=False, name=None))
