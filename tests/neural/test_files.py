import numpy as np
import pytest

from explorl.neural import MLP, WithPrior, files, load, save

ROWS = np.random.default_rng(0).normal(size=(7, 3))


def network(seed=0):
    return MLP((3, 5, 2), np.random.default_rng(seed), 0.25, [1, 2, 3], 10)


def rewritten(path, **changes):
    save(path, network())
    with np.load(path) as arrays:
        changed = dict(arrays) | changes
    np.savez(path, **changed)
    return path


def test_a_network_comes_back_whole(tmp_path):
    save(tmp_path / "my net", network())
    loaded = load(tmp_path / "my net")
    assert (loaded.predict(ROWS) == network().predict(ROWS)).all()
    assert loaded.dropout == 0.25


def test_so_does_an_ensemble(tmp_path):
    members = [WithPrior(network(k), network(k + 5)) for k in range(3)]
    save(tmp_path / "all.npz", members)
    for before, after in zip(members, load(tmp_path / "all.npz"), strict=True):
        assert (after.predict(ROWS) == before.predict(ROWS)).all()


def test_format_1_opens(tmp_path):
    one = {"sizes": [1, 1], "dropout": 0.0, "input_scale": [2], "output_scale": 10}
    arrays = {f"0 {name}": value for name, value in (one | {"parameters": [3, 1]}).items()}
    np.savez(tmp_path / "old.npz", format=1, count=1, is_list=False, **arrays)
    assert load(tmp_path / "old.npz").predict(np.array([[4.0]])) == 70


def test_saving_never_overwrites_or_leaves_a_stub(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(FileExistsError):
        save(tmp_path / "notes", network())
    with pytest.raises(TypeError, match=r"agent\.network"):
        save(tmp_path / "new", object())
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"notes": "mine"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"0 parameters": np.array([print], object)}, "allow_pickle"),
        ({"0 parameters": np.zeros(3)}, "32 finite parameters"),
        ({"0 parameters": np.full(32, np.nan)}, "32 finite parameters"),
        ({"0 sizes": [10**6] * 3}, "past the limit"),
        ({"format": 2}, "later explorl"),
        ({"count": 2}, "1 sizes"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, changes, message):
    with pytest.raises(ValueError, match=f"bad.npz cannot be read.*{message}"):
        load(rewritten(tmp_path / "bad.npz", **changes))


def test_a_cut_short_or_huge_file_is_refused(tmp_path, monkeypatch):
    whole = rewritten(tmp_path / "whole.npz").read_bytes()
    for length in (0, 10, len(whole) // 2):
        (tmp_path / "part").write_bytes(whole[:length])
        with pytest.raises(ValueError, match="cannot be read"):
            load(tmp_path / "part")
    monkeypatch.setattr(files, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="more than 100 bytes"):
        load(tmp_path / "whole.npz")
