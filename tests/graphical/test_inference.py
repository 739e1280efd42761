import warnings

import numpy as np
import pytest

from explorl import graphical as gr
from explorl.graphical import BayesNet

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import pyagrum


def some_evidence(net, seed, count=2):
    rng = np.random.default_rng(seed)
    return {str(name): int(rng.integers(2)) for name in rng.permutation(net.names)[:count]}


def test_the_sprinklers_known_values(sprinkler):
    assert sprinkler.probability({"W": 1}) == pytest.approx(0.6471)
    assert sprinkler.query("R", {"W": 1})[1] == pytest.approx(0.7079, abs=1e-4)
    assert sprinkler.query("S", {"W": 1})[1] == pytest.approx(0.4298, abs=1e-4)
    assert sprinkler.query("W", {"W": 1}).tolist() == [0, 1]
    assert sprinkler.n_parameters == 9


@pytest.mark.parametrize("seed", range(30))
def test_exact_inference_equals_enumeration(seed, random_net, enumerated):
    net = random_net(seed)
    evidence = some_evidence(net, seed, seed % 5)
    joint, axes = enumerated(net, evidence), range(7)
    assert net.probability(evidence) == pytest.approx(joint.sum())
    joint /= joint.sum()
    for axis, belief in enumerate(net.marginals(evidence).values()):
        assert belief == pytest.approx(np.einsum(joint, axes, [axis]))
    names = [net.names[i] for i in (5, 0, 3)]
    assert net.query(names, evidence) == pytest.approx(np.einsum(joint, axes, [5, 0, 3]))
    assert joint[tuple(net.most_probable(evidence).values())] == joint.max()


@pytest.mark.parametrize("seed", range(5))
def test_exact_inference_agrees_with_pyagrum(seed, random_net):
    net, theirs = random_net(seed, 40), pyagrum.BayesNet()
    for name in net.names:
        theirs.add(name, net.sizes[name])
        for parent in reversed(net.parents[name]):
            theirs.addArc(parent, name)
        theirs.cpt(name).fillWith(net.tables[name].ravel().tolist())
    evidence, engine = some_evidence(net, seed, 6), pyagrum.LazyPropagation(theirs)
    engine.setEvidence(evidence)
    for name, belief in net.marginals(evidence).items():
        assert belief == pytest.approx(engine.posterior(name).toarray())
        assert net.query(name, evidence) == pytest.approx(belief)


def test_the_likeliest_whole_is_not_each_likeliest_part():
    net = BayesNet({"b": ["a"]}, {"a": [0.4, 0.6], "b": [[1, 0], [0.5, 0.5]]}, {"a": "ny"})
    assert net.most_probable() == {"a": "n", "b": 0}
    assert net.query("a").argmax() == 1


def test_thousands_of_conflicting_witnesses_do_not_underflow():
    names = [f"w{i}" for i in range(2001)]
    tables = {"truth": [0.5, 0.5]} | dict.fromkeys(names, ((0.9, 0.1), (0.1, 0.9)))
    net = BayesNet(dict.fromkeys(names, "truth"), tables)
    evidence = {name: int(i >= 1000) for i, name in enumerate(names)}
    assert net.query("truth", evidence) == pytest.approx([0.1, 0.9])
    assert gr.propagate(net, evidence).beliefs["truth"] == pytest.approx([0.1, 0.9])
    assert gr.gibbs(net, evidence, 500).posterior("truth") == pytest.approx([0.1, 0.9], abs=0.03)


@pytest.mark.parametrize("seed", range(15))
def test_propagation_is_exact_on_a_polytree_in_one_round(seed):
    rng, parents = np.random.default_rng(seed), {f"v{i}": [] for i in range(12)}
    for i in range(2, 12):  # v1 starts a second tree
        parent, child = rng.permutation([i, rng.integers(i)])
        parents[f"v{child}"].append(f"v{parent}")
    tables = {name: rng.dirichlet([1, 1, 1], [3] * len(its)) for name, its in parents.items()}
    net = BayesNet(parents, tables)
    evidence = some_evidence(net, seed, 3)
    found = gr.propagate(net, evidence)
    assert (found.has_loops, found.converged, found.rounds) == (False, True, 1)
    for name, belief in net.marginals(evidence).items():
        assert found.beliefs[name] == pytest.approx(belief)


def test_loopy_propagation_settles_on_its_own_answer(sprinkler):
    found = gr.propagate(sprinkler, {"W": 1})
    assert (found.has_loops, found.converged) == (True, True)
    assert found.beliefs["R"][1] == pytest.approx(0.784, abs=0.001)
    assert not gr.propagate(sprinkler, {"W": 1}, rounds=2).converged


@pytest.mark.parametrize("seed", range(6))
def test_samplers_approach_the_exact_posterior(seed, random_net):
    net = random_net(seed)
    evidence, forward = some_evidence(net, seed), net.sample(100_000, seed)
    weighted = gr.likelihood_weighting(net, evidence, 200_000, seed)
    chains = gr.gibbs(net, evidence, 50_000, seed=seed)
    for name, belief in net.marginals(evidence).items():
        assert np.bincount(forward[name]) / 1e5 == pytest.approx(net.query(name), abs=0.01)
        assert weighted.posterior(name) == pytest.approx(belief, abs=0.015)
        assert chains.posterior(name) == pytest.approx(belief, abs=0.015)
        assert chains.r_hat(name) < 1.01


def test_r_hat_catches_trapped_chains():
    assert gr.r_hat([[0, 1, 2], [2, 3, 4]]) == pytest.approx(1.633, abs=0.001)
    for first in ([0.5, 0.5], [1 - 1e-6, 1e-6]):  # in different traps, and all in the same one
        twins = BayesNet({"b": ["a"]}, {"a": first, "b": abs(np.eye(2) - 1e-12)})
        assert gr.gibbs(twins, {}, chains=20).r_hat("a") == np.inf
    with pytest.raises(ValueError, match="b is fixed by its parents"):
        gr.gibbs(BayesNet({"b": ["a"]}, {"a": [0.5, 0.5], "b": np.eye(2)}), {})


def lattice(side):
    parents = {
        f"{i},{j}": [f"{i - 1},{j}"] * (i > 0) + [f"{i},{j - 1}"] * (j > 0)
        for i, j in np.ndindex(side, side)
    }
    return BayesNet(parents, {n: np.full([2] * (len(p) + 1), 0.5) for n, p in parents.items()})


COIN, COPY = [0.5, 0.5], [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: BayesNet({"a": ["b"], "b": ["a"]}, {"a": COPY, "b": COPY}), "cycle: a -> b -> a"),
        (lambda: BayesNet({"b": ["a"]}, {"a": COIN, "b": [COIN, [1, 1]]}), "b given a = 1"),
        (lambda: BayesNet({}, {"a": [1.5, -0.5]}), "0 or more"),
        (lambda: BayesNet({}, {"a": [np.nan, 1]}), "sum to 1"),
        (lambda: BayesNet({"b": ["a"]}, {"a": COIN, "b": COIN}), "an axis for each"),
        (lambda: BayesNet({"b": ["a"]}, {"a": COIN, "b": [COIN, [1]]}), "regular array"),
        (lambda: BayesNet({"b": ["z"]}, {"b": COPY}), "'z' has no table"),
        (lambda: BayesNet({}, {"a": COIN}, {"a": "xyz"}), "2 different labels"),
        (lambda: BayesNet({}, {"a": COIN}).query("b"), "no variable 'b'"),
        (lambda: BayesNet({}, {"a": COIN}).query("a", {"a": 2}), "cannot be 2"),
        (lambda: lattice(40).query("39,39"), "likelihood_weighting"),
        (lambda: lattice(5).explore(), "A page can take"),
        (lambda: lattice(2).sample(10**12), "count must be"),
    ],
)
def test_bad_input(job, message):
    with pytest.raises(ValueError, match=message):
        job()


@pytest.mark.parametrize(
    "ask",
    [BayesNet.marginals, BayesNet.most_probable, gr.propagate, gr.gibbs, gr.likelihood_weighting],
)
def test_impossible_evidence(ask, sprinkler):
    with pytest.raises(ValueError, match="impossible"):
        ask(sprinkler, {"S": 0, "R": 0, "W": 1})


def test_pictures_keep_names_as_text():
    net = BayesNet({"$b^$": ["<i>"]}, {"<i>": COIN, "$b^$": COPY}, {"<i>": ["<script>", '"']})
    assert net._repr_png_().startswith(b"\x89PNG")
    net.plot_table("$b^$").figure.canvas.draw()
    markup = net.explore().markup.partition("<style>")[0]
    assert "<i>" not in markup
    assert "<script>" not in markup


def test_a_query_sees_a_table_that_was_replaced():
    net = BayesNet({"b": ["a"]}, {"a": [0.5, 0.5], "b": [[0.9, 0.1], [0.3, 0.7]]})
    assert net.query("b") == pytest.approx([0.6, 0.4])
    net.tables["a"] = np.array([1.0, 0.0])
    assert net.query("b") == pytest.approx([0.9, 0.1])
