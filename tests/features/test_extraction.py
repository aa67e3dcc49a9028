import numpy as np
import pytest
import skimage.data

from tagvote.collection.source import Source
from tagvote.features import bovw
from tagvote.features.extraction import extract, fit_model
from tagvote.features.grid import fuse, to_grid, unit_length
from tagvote.features.inspection import inspect_photos
from tagvote.features.registry import ENCODERS, Network
from tagvote.formats.images import StoredPhotos
from tagvote.readers import demo
from tagvote.readers.demo_simulation import simulate

BOVW = {"words": 20, "step": 8, "max_side": 256}


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    simulate(folder, 200, 0.5, 0)
    listed = demo.read(Source("demo", str(folder))).photos
    return listed.join(inspect_photos(listed))


def cosines(vectors):
    return unit_length(vectors) @ unit_length(vectors).T


def test_the_grid_keeps_small_integers_and_nearly_keeps_cosines():
    assert to_grid(np.array([[3.0, -4], [0, 0], [0.3, 0.4], [3e4, 4e4]])).tolist() == [
        [3, -4],
        [0, 0],
        [2457, 3276],
        [2457, 3276],
    ]
    vectors = np.random.default_rng(0).normal(size=(200, 384))
    grid = to_grid(vectors)
    assert np.linalg.norm(grid.astype(float), axis=1).max() <= 4096
    assert np.abs(cosines(grid) - cosines(vectors)).max() < 0.001


def test_fusion_gives_each_feature_an_equal_say():
    rng = np.random.default_rng(0)
    signed, counts = rng.integers(-900, 900, (50, 8)), rng.integers(0, 9, (50, 30))
    parts = [unit_length(signed), unit_length(np.sqrt(counts))]
    expected = np.mean([cosines(part - part.mean(axis=0)) for part in parts], axis=0)
    assert np.abs(cosines(np.vstack(list(fuse([signed, counts])))) - expected).max() < 0.002


def test_opponent_sift_sees_an_edge_of_colour_alone():
    edge = np.full((16, 16, 3), (200, 100, 0), np.uint8)
    edge[:, 8:] = (100, 200, 0)
    red_green, yellow_blue, intensity = bovw.opponent_sift(edge, 8).reshape(3, 128)
    assert red_green.any() and not yellow_blue.any() and not intensity.any()
    assert bovw.opponent_sift(skimage.data.coffee()[:128, :128], 8).shape == (225, 384)
    assert len(bovw.opponent_sift(edge[:1, :1], 8)) == 0


def test_k_means_finds_integer_centres():
    sample = np.array([[0, 0], [2, 0], [100, 7], [104, 9]], np.float32)
    words = bovw.k_means(sample, 2, np.random.default_rng(0), 1)
    assert sorted(words.tolist()) == [[1, 0], [102, 8]]


def test_bovw_is_the_same_for_any_threads_and_shards(photos, tmp_path):
    models = [str(tmp_path / f"{threads}.npz") for threads in (1, 3)]
    for threads, model in zip((1, 3), models, strict=True):
        fit_model("bovw", photos[:40], BOVW, 0, threads, model)
    whole = extract("bovw", photos[:40], BOVW, models[0])
    shards = [
        extract("bovw", photos[a:b], BOVW, models[1], threads=3) for a, b in ((0, 7), (7, 40))
    ]
    assert np.array_equal(whole, np.vstack(shards))
    assert set(whole.sum(axis=1)) == {11 * 11}


def test_the_cache_spares_known_photos_but_not_other_settings(photos, tmp_path, decoded):
    settings, cache = {"max_side": None}, str(tmp_path)
    extract("scd", photos[:10], settings, cache_root=cache)
    assert len(decoded) == 10
    cached = extract("scd", photos[:12], settings, cache_root=cache)
    assert len(decoded) == 12
    extract("scd", photos[:12], {"max_side": 32}, cache_root=cache)
    assert len(decoded) == 24
    assert np.array_equal(cached, extract("scd", photos[:12], settings))


def test_the_autoencoder_learns_and_repeats(photos, tmp_path):
    pytest.importorskip("torch")
    from tagvote.features import autoencoder

    brief, again = (
        autoencoder.fit(StoredPhotos(photos), {"epochs": 2, "max_photos": 30}, 0, n) for n in (1, 2)
    )
    assert all(np.array_equal(brief[name], again[name]) for name in brief)
    settings = {"epochs": 30, "max_photos": 60}
    model = autoencoder.fit(StoredPhotos(photos), settings, 0, 1)
    squares = autoencoder.load_squares(StoredPhotos(photos), model["held_out"], 1)
    wanted = autoencoder.as_input(squares).flatten(1).numpy()
    trained, untrained = (
        np.square(autoencoder.run(network, squares) - wanted).mean()
        for network in (autoencoder.trained(model), autoencoder.untrained(0))
    )
    assert trained < 0.9 * untrained
    np.savez(tmp_path / "model.npz", **model)
    assert extract("autoencoder", photos[:3], settings, str(tmp_path / "model.npz")).shape == (
        3,
        1024,
    )


def test_dinov2_from_a_local_folder_joins_class_and_patch_tokens(photos, tmp_path):
    transformers = pytest.importorskip("transformers")
    from tagvote.features.pretrained import copy_network

    transformers.set_seed(0)
    config = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2)
    transformers.Dinov2Model(config).save_pretrained(tmp_path / "given")
    copy_network(
        ENCODERS["dinov2"].pretrained,
        str(tmp_path / "given"),
        "unused",
        tmp_path / "model",
        "dinov2.model",
    )
    one, two = (
        extract("dinov2", photos[:40], {"side": 28}, str(tmp_path / "model"), threads=threads)
        for threads in (1, 2)
    )
    assert one.shape == (40, 32) and len(np.unique(one, axis=0)) == 40
    assert np.array_equal(one, two)


def test_a_network_in_a_read_only_cache_needs_no_download(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    from tagvote.features import pretrained

    held = tmp_path / "models--a--b/snapshots" / ("0" * 40)
    held.mkdir(parents=True)
    for name in ("config.json", "model.safetensors"):
        (held / name).touch()
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "hf_hub_download", None)
    monkeypatch.setattr(pretrained, "can_write", lambda _: False)
    assert pretrained.find_network(Network("a/b", "0" * 40, 1), tmp_path / "own") == held
