"""Marks from a short notation: `-old`, `+new`, `old>new` (a move) or `old=new` (a rename)."""

import itertools
from datetime import datetime, timedelta

from tagvote.store.folder import OutputFolder
from tagvote.store.marks import Mark

_CLOCK = itertools.count()


def mark(out, image, text):
    """As the page would. Also `!right`, `~rejected`, `?cleared`, and `word=` to clear a rename.

    `-*` leaves the photo out of its set.
    """
    folder, topic, to = OutputFolder(out), "tag", ""
    if text[0] in "-+!~?":
        sign, tag = text[0], text[1:]
        topic = "suggestion" if sign in "+~" else "tag"
        relevant = {"+": "1", "!": "1", "?": ""}.get(sign, "0")
        topic = "photo" if tag == "*" else topic
    elif ">" in text:
        (tag, to), relevant = text.split(">", 1), "0"
    else:
        (tag, to), topic = text.split("=", 1), "rename"
        relevant = "1" * bool(to)
    photos = _photos(folder)
    identity = [""] * 3 if topic == "rename" else [image, *photos.loc[image, ["digest", "picture"]]]
    time = (datetime(2020, 1, 1) + timedelta(seconds=next(_CLOCK))).isoformat() + ".000Z"
    folder.mark_file.add([Mark(topic, *identity, tag, relevant, to, "browsed", time)], 2**60)


def marked(out, by_image=(), /, **more):
    for image, texts in dict(by_image, **more).items():
        for text in texts:
            mark(out, image, text)
    return out


def _photos(folder, known={}):  # noqa: B006 (a cache)
    if (key := (folder.path, folder.stamps()[0])) not in known:
        known[key] = folder.results().photos.set_index("image")
    return known[key]
