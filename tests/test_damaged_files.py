"""Damage a good file at random. Each reader must make sense of it, or refuse it by name."""

import random
import warnings

import numpy as np
import pytest

import explorl as xl

ROUNDS = 400
POMDP = """discount: 0.95
values: reward
states: left right
actions: listen open
observations: 2
start: 0.5 0.5
T: listen
identity
T: open : * uniform
O: listen
0.85 0.15
0.15 0.85
O: open : * : * 0.5  # no clue
R: listen : * : * : * -1
R: open : left : * : * -1e2
"""
CSV = (
    'x,y,action,next_x,next_y,reward\n0,dry,go,1,wet,1.5\n1,wet,stay,,dry,0\n1,"dry",go,0,dry,-2\n'
)
ODD = [b"\x00", b"\xff", b"\xef\xbb\xbf", b"\r", b"\n", b"\t", b" ", b'"', b",", b";", b":", b"*"]
ODD += [b"-1", b"nan", b"inf", b"1e999", b"9" * 30, b"0", b".", b"#", "\u00b2\u0663\u2028".encode()]


def check_table(env):
    assert np.allclose(env.expected(1.0), 1)
    assert env.start.sum() == pytest.approx(1)


def check_pomdp(model):
    assert np.allclose(model.transition.sum(axis=-1), 1)
    assert np.allclose(model.sensor.sum(axis=-1), 1)
    assert np.isfinite(model.reward).all()
    assert model.start.sum() == pytest.approx(1)


def check_transitions(data):
    assert len({len(column) for column in data.columns.values()}) == 1
    assert data.rewards is None or not np.isinf(data.rewards).any()


def damaged(text, chance):
    data = bytearray(text.encode())
    for _ in range(chance.randint(1, 3)):
        start, source = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        piece = chance.choice(
            [b"", chance.choice(ODD), data[source : source + chance.randint(1, 30)]]
        )
        data[start : start + chance.choice([0, 1, 1, 3, 20])] = piece
    return data


@pytest.mark.parametrize(
    ("read", "text", "check"),
    [
        (xl.Maze.from_file, "S..#.\n.#...\n...#G\n", check_table),
        (xl.envs.Brio.from_file, "S..O\n##..\nG...\n", check_table),
        (xl.pomdp.read, POMDP, check_pomdp),
        (xl.graphical.read_transitions, CSV, check_transitions),
    ],
    ids=["maze", "board", "pomdp", "transitions"],
)
def test_a_damaged_file_is_read_soundly_or_refused(read, text, check, tmp_path):
    path, chance, refusals = tmp_path / "damaged.txt", random.Random(0), []
    path.write_text(text)
    check(read(path))
    for _ in range(ROUNDS):
        path.write_bytes(data := damaged(text, chance))
        try:
            with warnings.catch_warnings(action="error"):
                check(read(path))
        except ValueError as error:
            refusals.append(str(error))
        except Exception as error:
            pytest.fail(f"{error!r} for {bytes(data)}")
    assert 0 < len(refusals) < ROUNDS
    assert [each for each in refusals if path.name not in each] == []
