"""Using the review page in a browser."""

import itertools
import shutil
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import Error as PageError
from playwright.sync_api import sync_playwright

from tagvote.collection.marks import PhotoFinder, majority
from tagvote.edits.plan import Request, make_plan
from tagvote.formats.judgements import read_answers
from tagvote.store.folder import OutputFolder

RIGHT, WRONG = "✓ right", "✗ wrong"
SIZE = {"width": 1200, "height": 800}
_VISITS = itertools.count()
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-site-isolation-trials",
    "--disable-sync",
    "--no-first-run",
]
# Stretches the time in which Chromium may cut a page off from its storage, and notes any use then.
SLOW_STORAGE = """{
  const ask = indexedDB.databases.bind(indexedDB);
  const { get } = Object.getOwnPropertyDescriptor(window, "localStorage");
  let isReady = false;
  const wait = () => new Promise((wake) => setTimeout(wake, 300));
  indexedDB.databases = () => wait().then(ask).then(() => { isReady = true; });
  Object.defineProperty(window, "localStorage", { get() {
    if (!isReady) window.usedEarly = true;
    return get.call(window);
  } });
}"""


@contextmanager
def browsers(downloads):
    """Gives a function that lends a browser's tab with empty storage, as new tabs are slow."""
    tabs = {}
    (blank := downloads.with_suffix(".html")).touch()

    def start(name):
        if not (program := shutil.which(name) or shutil.which(f"{name}-esr")):
            pytest.skip(f"needs {name} on the PATH")
        how = {"executable_path": program, "downloads_path": downloads}
        if name == "firefox":  # the system's own, through WebDriver BiDi
            return playwright.firefox.launch(channel="moz-firefox", **how)
        return playwright.chromium.launch(args=QUIET, **how)

    @contextmanager
    def profile(name, saved):
        if name not in tabs:
            page = start(name).new_context(viewport=SIZE).new_page()
            page.context.set_default_timeout(20_000)
            tabs[name] = Reviewer(page, None, [])
        user, page = tabs[name], tabs[name].page
        user.folders, user.reply = (downloads, saved), None
        user.faults.clear()
        yield user
        for other in page.context.pages[1:]:
            other.close()
        with suppress(PageError):  # Firefox may report this navigation as interrupted by itself
            page.goto(blank.as_uri())
        page.wait_for_url(blank.as_uri())
        page.evaluate("localStorage.clear()")
        if page.viewport_size != SIZE:
            page.set_viewport_size(SIZE)
        assert not user.faults

    with sync_playwright() as playwright:
        yield profile


def edits_in(out, *files, apply_verdicts=False):
    """Those that `export` and `apply` would make, by photo."""
    folder = OutputFolder(out)
    plan = make_plan(folder, folder.results(), Request(files, apply_verdicts))
    by_image = plan.for_set.by_image
    return {image: [(e.action, e.old, e.new) for e in own] for image, own in by_image.items()}


class Reviewer:
    """Waits after each step until the page has done all that was asked."""

    def __init__(self, page, folders, faults):
        self.page, self.folders, self.faults = page, folders, faults
        self.reply = None  # to the page's questions; None cancels
        page.on(
            "dialog",
            lambda asked: asked.dismiss() if self.reply is None else asked.accept(self.reply),
        )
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
        self.page.evaluate("Promise.all([renewVerdicts.done, renewEdits.done])")

    def await_text(self, selector, text):
        """Until the page's own regular look at the server, brought forward, has shown it."""
        with suppress(PageError):  # the page may be reloading, having looked by itself
            self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        self.page.locator(selector, has_text=text).first.wait_for()

    def open(self, place, view):
        """`place` is an output folder, or a server's link."""
        link = place if isinstance(place, str) else (place / "index.html").as_uri()
        self.page.goto(f"{link}?{next(_VISITS)}#{view}")  # the number makes it load anew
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
