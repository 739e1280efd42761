import numpy as np
import pytest

from explorl.neural.losses import cross_entropy, cross_entropy_slopes, softmax


@pytest.mark.parametrize("shift", [0, 1e4, -1e4])
def test_softmax_ignores_a_shift(shift):
    assert softmax(np.log([[1, 3], [2, 2]]) + shift) == pytest.approx(
        np.array([[1, 3], [2, 2]]) / 4
    )


def test_cross_entropy_is_a_mean_over_rows():
    scores, targets = np.log([[1, 3], [2, 2]]), np.array([[1, 0], [0.5, 0.5]])
    assert cross_entropy(scores, targets) == pytest.approx(1.5 * np.log(2))


def test_slopes_match_finite_differences(rng):
    scores, targets = rng.normal(size=(3, 4)), rng.dirichlet(np.ones(4), 3)
    nudges = 1e-6 * np.eye(12).reshape(12, 3, 4)
    rises = [
        cross_entropy(scores + d, targets) - cross_entropy(scores - d, targets) for d in nudges
    ]
    assert cross_entropy_slopes(scores, targets).ravel() == pytest.approx(np.divide(rises, 2e-6))
    with pytest.raises(ValueError, match="one target for each score"):
        cross_entropy_slopes(scores, targets[:2])
