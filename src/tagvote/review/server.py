"""Serving the review page to its owner, and to nobody else on the machine or the web."""

import hashlib
import io
import secrets
from typing import Any

from flask import Flask, Response, abort, request, send_from_directory
from PIL import Image
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from tagvote.errors import InputError
from tagvote.formats.images import ROTATIONS, UnreadablePhoto, decode, read_bytes, rotation_mark
from tagvote.review.layout import PAGE_FILES
from tagvote.review.ledger import Overtaken
from tagvote.review.live import Folder, Live
from tagvote.review.mark_input import parse_marks

HOST = "127.0.0.1"
_LARGEST_REQUEST = 200 << 20  # an import of half a million marks
_LARGEST_SIDE = 4096  # of a photo that browsers cannot show as it is
_SHOWN_BY_BROWSERS = {b"\xff\xd8\xff": "image/jpeg", b"\x89PN": "image/png"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(folder: Folder, token: str) -> Flask:
    """All lies below /TOKEN/. A cookie would not do, as browsers send it to every port."""
    app, live = Flask(__name__, static_folder=None), Live(folder)
    app.config.update(MAX_CONTENT_LENGTH=_LARGEST_REQUEST)
    _guard(app, token)
    top = f"/{token}/"

    @app.get(top)
    def page() -> str:
        text = (folder.path / "index.html").read_text("utf-8")
        return text.replace("<html ", "<html data-served ", 1)

    @app.get(f"{top}{PAGE_FILES}/<path:name>")
    def page_file(name: str) -> Response:
        return send_from_directory(folder.path / PAGE_FILES, name, max_age=86_400)

    @app.get(f"{top}original/<digest>")
    def original(digest: str) -> Response:
        files = live.run().files
        if digest not in files.index:
            abort(404)
        return _as_picture(read_bytes(*files.loc[digest]), digest)

    @app.route(f"{top}marks", methods=["GET", "POST"])
    def marks() -> dict[str, Any]:
        seen = min(request.args.get("seen", 0, int), len(live.ledger))
        if request.method == "POST":  # they name their photos, so they hold after any run
            live.ledger.add(parse_marks(request.data), seen)
        return {"judge": live.judge, "marks": live.ledger.since(seen)}

    @app.get(f"{top}verdicts")
    def verdicts() -> Response:
        if request.args.get("run") != live.run().grounds.about["id"]:
            abort(410, "tagvote has run again. Your marks are kept: reload the page.")
        return Response(live.outcome().columns, mimetype="application/octet-stream")

    @app.get(f"{top}summary")
    def summary() -> str:
        return live.outcome().summary

    _explain_errors(app)
    return app


def _guard(app: Flask, token: str) -> None:
    @app.before_request
    def refuse_strangers() -> None:
        # Any port, for a tunnel. Another name is a web site that has pointed itself at loopback.
        if request.host.partition(":")[0] not in (HOST, "localhost"):
            abort(403, "This server answers only to its own address.")
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "This server answers only its own page.")
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            abort(403, "Open the whole link that `tagvote review` printed. It is new each time.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def _explain_errors(app: Flask) -> None:
    def plain(text: object, status: int | None) -> Response:
        return Response(str(text), status, mimetype="text/plain")

    overtaken = "Another tab has just marked this, so nothing was changed. Look, and mark again."
    handlers = {
        HTTPException: lambda error: plain(error.description, error.code),
        Overtaken: lambda _: plain(overtaken, 409),
        ValidationError: lambda error: plain(f"Not marked: {error.errors()[0]['msg']}.", 400),
        UnreadablePhoto: lambda reason: plain(reason, 404),
        InputError: lambda error: plain(error, 503),
    }
    for kind, handler in handlers.items():
        app.register_error_handler(kind, handler)


def _as_picture(data: bytes, digest: str) -> Response:
    # A photo's digest also covers the rotation that its source gives it.
    marks = (rotation_mark(rotation) for rotation in ("", *ROTATIONS))
    mark = next((m for m in marks if hashlib.sha256(data + m).hexdigest() == digest), None)
    if mark is None:  # whatever lies there now is not that photo
        raise UnreadablePhoto("the file has changed since the run")
    if not mark and (kind := _SHOWN_BY_BROWSERS.get(data[:3])):
        return Response(data, mimetype=kind)
    Image.fromarray(decode(data + mark, _LARGEST_SIDE)).save(
        file := io.BytesIO(), "JPEG", quality=90
    )
    return Response(file.getvalue(), mimetype="image/jpeg")
