import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tagvote.features import devices


class FakeDevice:
    """Notes where each batch runs. One that is `old` fails at its first kernel."""

    def __init__(self, old=False):
        self.old, self.calls = old, []

    def load(self, device):
        def forward(batch):
            if self.old and device != "cpu":
                raise RuntimeError("CUDA error: no kernel image is available.\nCompile with DSA")
            self.calls.append((device, threading.get_ident()))
            return 2 * batch

        self.calls.append((device, threading.get_ident()))
        return forward


def test_one_thread_alone_touches_a_device(monkeypatch):
    monkeypatch.setattr(devices, "_best_device", lambda: "mps")
    fake = FakeDevice()
    with devices.on_device(fake.load, 0) as forward, ThreadPoolExecutor(4) as callers:
        assert list(callers.map(forward, range(40))) == list(range(0, 80, 2))
    assert len(set(fake.calls)) == 1 and fake.calls[0][0] == "mps"


def test_a_device_that_fails_gives_way_to_the_cpu():
    fake = FakeDevice(old=True)
    with (
        pytest.warns(
            UserWarning, match=r"cuda failed \(CUDA error: no kernel image is available\)"
        ),
        devices.using_device("cuda"),
        devices.on_device(fake.load, 0) as forward,
    ):
        assert forward(3) == 6
    assert fake.calls[-1][0] == "cpu"


def test_the_cpu_can_be_asked_for(monkeypatch):
    monkeypatch.setattr(devices, "_best_device", lambda: "cuda")
    fake = FakeDevice()
    with devices.using_device("cpu"), devices.on_device(fake.load, 0) as forward:
        forward(1)
    assert {device for device, _ in fake.calls} == {"cpu"}
