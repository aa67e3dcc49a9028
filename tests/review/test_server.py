import http.client
import json
import re
import subprocess
import sys
import threading
import urllib.request
from contextlib import suppress

import pytest
from colours import paint
from PIL import Image

from tagvote.review.server import create_app
from tagvote.store.folder import OutputFolder


def mark(image="b/01.png", tag="green", relevant="0", **others):
    blank = {"topic": "tag", "digest": "", "picture": "", "to": "", "sample": "browsed"}
    given = {"image": image, "tag": tag, "relevant": relevant, "time": "2026-01-01T00:00:00.000Z"}
    return blank | given | others


@pytest.fixture
def client(out):
    return create_app(OutputFolder(out), "token").test_client()


@pytest.mark.parametrize("path", ["", "marks", "summary", "edits", "review/data/x.js"])
def test_strangers_are_refused(client, out, path):
    for address, headers in [
        (f"/{path}", {}),
        (f"/tokeN/{path}", {}),
        (f"/tokén/{path}", {}),
        (f"/token/{path}", {"Host": "photos.example"}),
        (f"/token/{path}", {"Host": "localhost.example:80"}),
        (f"/token/{path}", {"Origin": "http://photos.example"}),
        (f"/token/{path}", {"Origin": "http://localhost:1"}),
        (f"/token/{path}", {"Origin": "null"}),
    ]:
        assert client.get(address, headers=headers).status_code == 403
        assert client.post(address, headers=headers, json=[mark()]).status_code == 403
    assert not len(OutputFolder(out).mark_file)
    assert client.get("/token/", headers={"Origin": "http://localhost"}).status_code == 200


def test_only_the_collections_photos_are_served(client, out):
    photo = out.parent / "photos/a/00.png"
    digest = OutputFolder(out).results().photos["digest"][0]
    assert client.get(f"/token/original/{digest}").data == photo.read_bytes()
    for path in (
        *("tags.csv", ".tagvote/run.json", "review/../tags.csv", "review/%2e%2e/tags.csv"),
        *(f"review/{out}/tags.csv", "original/a/00.png", f"original/{'0' * 64}"),
    ):
        assert client.get(f"/token/{path}", follow_redirects=True).status_code == 404, path
    photo.unlink()
    Image.new("RGB", (4, 4)).save(private := out.parent / "private.png")
    photo.symlink_to(private)
    assert client.get(f"/token/original/{digest}").status_code == 404


def test_a_tab_cannot_replace_a_mark_that_it_has_not_seen(client, out):
    def post(seen, *marks):
        return client.post(f"/token/marks?seen={seen}", json=marks).status_code

    assert post(0, mark()) == 200
    assert post(0, mark(tag="red"), mark(tag="GREEN", relevant="1")) == 409
    assert post(0, mark(tag="blue")) == post(1, mark(relevant="1")) == 200
    for faulty in (mark(tag=" "), mark(image=""), mark("", topic="rename"), mark(time="now"), {}):
        assert post(9, mark(), faulty) == 400
    kept = [(m.tag, m.relevant) for m in OutputFolder(out).mark_file.since(0).values()]
    assert kept == [("green", "0"), ("blue", "0"), ("green", "1")]


def test_a_page_of_an_earlier_run_is_told_to_reload(client):
    assert "reload" in client.get("/token/verdicts?run=earlier").text


def test_a_killed_server_loses_no_acknowledged_mark(out):
    program = "from tagvote.cli.main import main; main()"
    words = [sys.executable, "-c", program, "review", out, "--no-browser"]
    acknowledged, enough = [], threading.Event()

    def keep_marking(tab):
        with suppress(OSError, http.client.HTTPException):
            for number in range(100_000):
                tags = [f"{tab} {number} {half}" for half in "ab"]
                body = json.dumps([mark(tag=tag) for tag in tags]).encode()
                sent = urllib.request.Request(f"{link}marks", body, {"Content-Type": "text/plain"})
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sent).close()
                acknowledged.extend(tags)
                if len(acknowledged) > 40:
                    enough.set()

    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        link = re.search(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", server.stdout.readline())[0]
        tabs = [threading.Thread(target=keep_marking, args=[tab]) for tab in range(3)]
        for tab in tabs:
            tab.start()
        enough.wait(60)
        server.kill()
    for tab in tabs:
        tab.join()
    kept = {mark.tag for mark in OutputFolder(out).mark_file.since(0).values()}
    assert len(acknowledged) > 40 and kept >= set(acknowledged) and len(kept) % 2 == 0


def test_a_mark_outlives_new_metadata_but_not_another_picture(client, out, command):
    photos = OutputFolder(out).results().finder.photos.to_dict("records")
    client.post("/token/marks", json=[mark(**photos[1]), mark(**photos[4])])
    edited, replaced = (out.parent / "photos" / photos[row]["image"] for row in (1, 4))
    Image.open(edited).copy().save(edited, dpi=(300, 300))
    paint(replaced, 1000)
    assert "1 of 2 judgements matched no photo" in command("update", out)
    assert "1  green: b/01.png\n" in command("export", out)
    assert "Nothing has changed" in command("update", out)
