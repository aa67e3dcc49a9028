"""`tagvote review`."""

import logging
import secrets
import threading
import webbrowser
from argparse import Namespace

from waitress import create_server

from tagvote.errors import InputError
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.review.server import HOST, create_app

_THREADS = 8  # more than a browser's connections, so that a mark never waits for one


def main(arguments: Namespace) -> None:
    token, folder = secrets.token_urlsafe(24), arguments.folder
    app = create_app(OutputFolder(folder), token)
    logging.getLogger("waitress").setLevel(logging.ERROR)
    try:
        server = create_server(app, host=HOST, port=arguments.port or 0, threads=_THREADS)
    except OSError as error:
        raise InputError(f"The port cannot be used: {error.strerror}. Leave --port out.") from error
    link = f"http://{HOST}:{server.effective_port}/{token}/"
    print(f"Review the tags at {link}")
    print("Each mark is on disk as soon as it shows. Stop with Ctrl-C.", flush=True)
    if not arguments.no_browser:  # a browser in the terminal would block until it is closed
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    server.run()  # until interrupted
    print(f"\nStopped. `tagvote export {folder}` shows the edits.")
