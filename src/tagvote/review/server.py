"""Serving the review page to its owner, and to nobody else on the machine or the web."""

import io
import logging
import secrets
import threading
import webbrowser
from typing import Any

from flask import Flask, Response, abort, request, send_from_directory
from pydantic import ValidationError
from waitress import create_server
from werkzeug.exceptions import HTTPException, NotFound

from tagvote.errors import InputError
from tagvote.formats.crops import crop_mark, without_mark
from tagvote.formats.images import UnreadablePhoto, as_seen, for_people, read_bytes
from tagvote.review.session import Session, parse_marks
from tagvote.store.folder import OutputFolder
from tagvote.store.layout import PAGE_FILES, PRIVATE_PAGE_FILES
from tagvote.store.marks import Overtaken

HOST = "127.0.0.1"
_THREADS = 8  # more than a browser's connections, so that a mark never waits for one
_LARGEST_REQUEST = 200 << 20  # an import of half a million marks
_LARGEST_SIDE = 4096  # of a photo that browsers cannot show as it is
_SIDE_WITH_A_BOX = 1400
_SHOWN_BY_BROWSERS = {b"\xff\xd8\xff": "image/jpeg", b"\x89PN": "image/png"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(folder: OutputFolder, port: int | None, opens_browser: bool) -> None:
    """Until it is interrupted."""
    app = create_app(folder, token := secrets.token_urlsafe(24))
    logging.getLogger("waitress").setLevel(logging.ERROR)
    try:
        server = create_server(app, host=HOST, port=port or 0, threads=_THREADS)
    except OSError as error:
        raise InputError(f"The port cannot be used: {error.strerror}. Leave --port out.") from error
    link = f"http://{HOST}:{server.effective_port}/{token}/"
    print(f"Review the tags at {link}")
    print("Each mark is on disk as soon as it shows. Stop with Ctrl-C.", flush=True)
    if opens_browser:  # a browser in the terminal would block until it is closed
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    server.run()


def create_app(folder: OutputFolder, token: str) -> Flask:
    """All lies below /TOKEN/. A cookie would not do, as browsers send it to every port."""
    app, session = Flask(__name__, static_folder=None), Session(folder)
    app.config.update(MAX_CONTENT_LENGTH=_LARGEST_REQUEST)
    _guard(app, token)
    top = f"/{token}/"

    def require_same_run() -> None:
        if request.args.get("run") != session.results().about["id"]:
            abort(410, "tagvote has run again. Your marks are kept: reload the page.")

    @app.get(top)
    def page() -> str:
        return session.page()

    @app.get(f"{top}{PAGE_FILES}/<path:name>")
    def page_file(name: str) -> Response:
        try:
            return send_from_directory(folder.path / PRIVATE_PAGE_FILES, name, max_age=86_400)
        except NotFound:
            return send_from_directory(folder.path / PAGE_FILES, name, max_age=86_400)

    @app.get(f"{top}original/<digest>")
    def original(digest: str) -> Response:
        if (photos := session.results().photos.query("digest == @digest")).empty:
            abort(404)
        photo = photos.iloc[0]
        return _as_picture(
            read_bytes(photo["archive"], photo["path"]) + crop_mark(photo.get("crop", "")), digest
        )

    @app.route(f"{top}marks", methods=["GET", "POST"])
    def marks() -> dict[str, Any]:
        seen = min(request.args.get("seen", 0, int), len(folder.mark_file))
        if request.method == "POST":  # they name their photos, so they hold after any run
            folder.mark_file.add(parse_marks(request.data), seen)
        return session.news(seen)

    @app.get(f"{top}verdicts")
    def verdicts() -> Response:
        require_same_run()
        return Response(session.verdicts()[0], mimetype="application/octet-stream")

    @app.get(f"{top}find")
    def find() -> Response:
        require_same_run()
        return Response(session.find(request.args), mimetype="application/octet-stream")

    @app.get(f"{top}summary")
    def summary() -> str:
        return session.verdicts()[1]

    @app.get(f"{top}edits")
    def edits() -> dict[str, Any]:
        require_same_run()
        return session.edits()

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
    if (seen := as_seen(data, digest)) is None:  # whatever lies there now may not be that photo
        raise UnreadablePhoto("the file has changed since the run")
    is_box = without_mark(data)[1]
    if seen == data and not is_box and (kind := _SHOWN_BY_BROWSERS.get(data[:3])):
        return Response(data, mimetype=kind)
    shown = for_people(seen, _SIDE_WITH_A_BOX if is_box else _LARGEST_SIDE, whole=True)
    shown.save(file := io.BytesIO(), "JPEG", quality=90)
    return Response(file.getvalue(), mimetype="image/jpeg")
