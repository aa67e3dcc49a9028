import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tagvote.errors import InputError
from tagvote.formats.download import download

BODY = bytes(range(256)) * 40
MD5 = hashlib.md5(BODY).hexdigest()


class Archive(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.ranges.append(self.headers["Range"])
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and server.resumes else 0
        if self.path != "/a.zip" or start >= len(BODY):
            self.send_error(416 if start else 404)
            return
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(BODY) - start)
        self.end_headers()
        self.wfile.write(BODY[start : server.breaks_at])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Archive) as server:
        server.ranges, server.resumes, server.breaks_at = [], True, None
        server.url = f"http://127.0.0.1:{server.server_port}/a.zip"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_is_finished_by_the_next(server, tmp_path, capsys, resumes):
    path, server.resumes, server.breaks_at = tmp_path / "a.zip", resumes, 1000
    with pytest.raises(InputError, match=r"closed 9,240 bytes early.*Run again to resume"):
        download(server.url, path, MD5)
    assert not path.exists()
    server.breaks_at = None
    download(server.url, path, MD5)
    assert path.read_bytes() == BODY and server.ranges == [None, "bytes=1000-"]
    assert "100%" in capsys.readouterr().err


def test_a_whole_part_is_only_checked(server, tmp_path):
    (tmp_path / "a.zip.part").write_bytes(BODY)
    download(server.url, tmp_path / "a.zip", MD5)
    assert (tmp_path / "a.zip").read_bytes() == BODY


def test_a_wrong_checksum_fails_unless_the_content_is_right(server, tmp_path):
    with pytest.raises(InputError, match=f"checksum {MD5}, not 00"):
        download(server.url, tmp_path / "a.zip", "00")
    assert not list(tmp_path.iterdir())
    download(server.url, tmp_path / "a.zip", "00", lambda path: path.read_bytes() == BODY)
    assert (tmp_path / "a.zip").exists()


def test_a_moved_archive_names_the_setting(server, tmp_path):
    with pytest.raises(InputError, match=r"404.*`mirflickr.url`"):
        download(server.url + "x", tmp_path / "a.zip", MD5)
