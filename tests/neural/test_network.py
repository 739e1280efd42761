import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorl._compile import Compiled
from explorl.neural import MLP, Adam, WithPrior


def rng(seed=0):
    return np.random.default_rng(seed)


def test_a_pass_each_way_by_hand():
    net = MLP((2, 2, 1), rng(), input_scale=[1, 2], output_scale=10)
    net.parameters[:] = [1, -1, 2, -2, 0.5, 0, 3, 4, 1]
    signals = net.forward(np.array([[1.0, 4.0]]))
    assert [each.tolist() for each in signals] == [[[1, 2]], [[5.5, 0]], [[175]]]
    net.backward(signals, np.array([[0.1]]))
    assert net.gradient == pytest.approx([3, 0, 6, 0, 3, 0, 5.5, 0, 1])


@given(
    st.lists(st.integers(1, 5), min_size=2, max_size=5),
    st.sampled_from([0, 0.2, 0.6]),
    st.integers(0, 1000),
)
def test_the_gradient_matches_finite_differences(sizes, dropout, seed):
    net = MLP(sizes, rng(seed), dropout, input_scale=0.5, output_scale=3)
    rows, slopes = (rng(seed).normal(size=(6, n)) for n in (sizes[0], sizes[-1]))

    def signals_at(index, shift):
        twin = copy.deepcopy(net)  # with a copy of the rng, so every pass has the same masks
        twin.parameters[index] += shift
        return twin.forward(rows)

    net.backward(signals_at(0, 0), slopes)
    compared = 0
    for index, slope in enumerate(net.gradient):
        up, down = signals_at(index, 0.002), signals_at(index, -0.002)
        if all(((a > 0) == (b > 0)).all() for a, b in zip(up[:-1], down[:-1], strict=True)):
            expected = ((up[-1] - down[-1]) * slopes).sum() / 0.004  # no kink lies between
            assert slope == pytest.approx(expected, rel=0.01, abs=0.005)
            compared += 1
    assert compared > len(net.gradient) / 2


def test_dropout_is_on_in_samples_and_off_in_predictions():
    net = MLP((1, 1, 1), rng(), dropout=0.5)
    net.parameters[:] = [1, 0, 1, 0]
    rows = np.ones((20_000, 1))
    samples = net.sample(rows)
    assert set(samples.ravel()) == {0, 2}
    assert (samples.mean(), samples.var()) == pytest.approx((1, 1), abs=0.02)
    assert (net.predict(rows) == 1).all()


def test_ten_dropped_inputs_keep_their_spread_for_ever():
    """Osband's example: the best weights are 1/11, and the spread is sqrt(10)/11."""
    net, optimiser, rows = MLP((1, 10, 1), rng(), dropout=0.5), Adam(0.002), np.ones((500, 1))
    net.weights(0)[:], net.biases(0)[:], net.biases(1)[:] = 1, 0, 0
    optimiser.start(net)
    for _ in range(1500):
        signals = net.forward(rows)
        net.backward(signals, (signals[-1] - 1) / len(rows))
        net.gradient[:20] = net.gradient[-1] = 0  # only the ten weights learn
        optimiser.step(net)
    samples = net.sample(np.ones((50_000, 1)))
    assert (samples.mean(), samples.std()) == pytest.approx((10 / 11, 0.2875), abs=0.015)


@pytest.mark.parametrize("decay", [0, 0.1])
def test_adam_follows_the_published_rule(decay):
    net, optimiser = MLP((3, 2), rng()), Adam(0.01, decay)
    optimiser.start(net)
    theta, m, v = net.parameters.astype(float), 0, 0
    for t, gradient in enumerate(rng().normal(size=(50, 8)) * np.logspace(-4, 2, 8), 1):
        g = gradient + decay * theta
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        theta -= 0.01 * (m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        net.gradient[:] = gradient
        optimiser.step(net)
    assert net.parameters == pytest.approx(theta, abs=1e-5)


def test_an_idle_weight_stays_put_and_clear_of_subnormal_numbers():
    net, optimiser = MLP((1, 1), rng()), Adam()
    optimiser.start(net)
    before = net.parameters.copy()
    for _ in range(2000):
        optimiser.step(net)
    assert net.parameters == pytest.approx(before, abs=1e-6)
    assert min(optimiser.drift.min(), optimiser.power.min()) > np.finfo(np.float32).tiny


def gradient_of(net, rows):
    signals = net.forward(rows)
    net.backward(signals, signals[-1])
    return net.gradient


def test_compiled_and_interpreted_agree_mask_for_mask():
    nets, rows = [MLP((3, 8, 8, 2), rng(), dropout=0.3) for _ in range(2)], rng().random((5, 3))
    compiled = Compiled(gradient_of, force=True).bind(nets[0])(rows)
    assert compiled.any()
    assert compiled == pytest.approx(gradient_of(nets[1], rows), rel=1e-4, abs=1e-6)


def test_a_prior_adds_to_the_answer_and_takes_no_gradient():
    trained, prior, rows = MLP((2, 4, 1), rng(0)), MLP((2, 3, 1), rng(1)), rng().random((5, 2))
    both = WithPrior(trained, prior)
    expected = trained.predict(rows) + prior.predict(rows)
    assert both.predict(rows) == pytest.approx(expected)
    assert gradient_of(both, rows)[-1] == pytest.approx(expected.sum())
    assert not prior.gradient.any()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: MLP([4], rng()), "at least the number of inputs"),
        (lambda: MLP(64, rng()), "sizes needs a list"),
        (lambda: MLP([4, 0, 2], rng()), "at least 1"),
        (lambda: MLP([10**6, 10**6], rng()), "past the limit"),
        (lambda: MLP([4, 2], rng(), dropout=1), "below 1"),
        (lambda: MLP([4, 2], rng(), input_scale=[1, 2]), "or 4 of them"),
        (lambda: MLP([4, 2], rng(), output_scale=0), "above 0"),
        (lambda: MLP([4, 2], rng()).predict(np.zeros(4)), "a row for each case"),
        (lambda: MLP([4, 2], rng()).predict(np.zeros((3, 1))), "a row for each case"),
        (lambda: MLP([1, 1], rng()).backward([np.ones((3, 1))] * 2, np.ones(3)), "one slope"),
        (lambda: Adam().step(MLP([4, 2], rng())), "start"),
        (lambda: WithPrior(MLP([4, 2], rng()), MLP([4, 1], rng())), "same numbers"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises((TypeError, ValueError), match=message):
        misuse()
