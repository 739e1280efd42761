"""Bayesian networks beside pyAgrum, and Dyna-Q beside a NumPy loop."""

from functools import partial

import numpy as np
import pandas as pd
import peers
import pyagrum as gum
from catalogue import network
from report import best_of, figure, heading, row

import explorl as xl
from explorl import graphical as gr


def as_pyagrum(net):
    theirs = gum.BayesNet()
    for name in net.names:
        theirs.add(name, net.sizes[name])
        for parent in reversed(net.parents[name]):
            theirs.addArc(parent, name)
        theirs.cpt(name).fillWith(net.tables[name].ravel().tolist())
    return theirs


def networks():
    columns = "Our ms", "Times pyAgrum", "Check: ours, theirs"
    heading("Bayesian networks, one core", "What", *columns)
    gum.setNumberOfThreads(1)
    net, rng = network(), np.random.default_rng(1)
    twin, evidence = as_pyagrum(net), {"v39": 0, "v30": 1, "v12": 0}

    def race(what, ours, theirs, check_ours=float, check_theirs=float, digits=3):
        (our_time, our_answer), (their_time, their_answer) = best_of(ours), best_of(theirs, 2)
        check = f"{check_ours(our_answer):.{digits}f}, {check_theirs(their_answer):.{digits}f}"
        row(what, figure(1000 * our_time), figure(their_time / our_time), check)

    def their_samples():
        generator = gum.BNDatabaseGenerator(twin)
        generator.drawSamples(100_000)
        return generator

    race(
        "100,000 forward samples", partial(net.sample, 100_000), their_samples,
        lambda data: data["v39"].mean(), lambda made: made.to_pandas(False)["v39"].mean(), 2,
    )  # fmt: skip

    def their_gibbs():
        sampler = gum.GibbsSampling(twin)
        sampler.setEvidence(evidence)
        sampler.setNbrDrawnVar(37)
        sampler.setBurnIn(100)
        sampler.setMaxIter(5100)
        sampler.setEpsilon(1e-300)
        sampler.setMinEpsilonRate(1e-300)
        sampler.setMaxTime(1000)
        sampler.setPeriodSize(100)
        sampler.makeInference()
        assert 5000 <= sampler.nbrIterations() <= 5300
        return sampler.posterior("v25")[0]

    ours = partial(gr.gibbs, net, evidence, 5000, chains=1)
    race(
        "5,000 Gibbs sweeps",
        ours,
        their_gibbs,
        lambda s: s.posterior("v25")[0],
        digits=2,
    )

    data = net.sample(1000)
    gappy = {name: np.where(rng.random(1000) < 0.2, -1, each) for name, each in data.items()}
    frame = pd.DataFrame(gappy).astype(str).replace("-1", "?")

    def their_em():
        learner = gum.BNLearner(frame, twin, ["?"])
        learner.useSmoothingPrior(1)
        learner.useEMWithDiffCriterion(1e-12)
        learner.EMsetMaxIter(5)
        return learner.learnParameters(twin.dag())

    def fit_of(bn):
        tables = {}
        for name in net.names:
            table = bn.cpt(name).reorganize([name, *reversed(net.parents[name])])
            tables[name] = table.toarray()
        return gr.BayesNet(net.parents, tables).log_likelihood(gappy) / 1000

    ours = partial(gr.learn_tables, net.parents, gappy, net.sizes, rounds=5, tolerance=0)
    what = "5 rounds of EM, 1,000 records"
    race(what, ours, their_em, lambda found: found.log_likelihood(gappy) / 1000, fit_of, 2)

    for count in (1000, 50_000):
        data = net.sample(count)
        learner = gum.BNLearner(pd.DataFrame(data).astype(str), twin)
        learner.useGreedyHillClimbing()
        learner.useScoreBIC()
        learner.useNoPrior()
        learner.setMaxIndegree(3)

        def score(parents, data=data, count=count):
            return sum(gr.family_score(data, *family) for family in parents.items()) / count

        def their_score(dag, score=score):
            names = {twin.idFromName(name): name for name in net.names}
            return score({names[i]: [names[p] for p in dag.parents(i)] for i in names})

        what, ours = f"Structure search, {count:,} records", partial(gr.learn_structure, data)
        race(what, ours, learner.learnDAG, score, their_score, 2)

    for size, seed in (8, 0), (40, 1), (40, 0), (200, 2):
        asked, questions = network(size, seed), []
        for _ in range(100):
            name, *seen = rng.permutation(asked.names)[:6].tolist()
            questions.append((name, dict.fromkeys(seen, 1)))
        width = len(asked.elimination(asked.record(None)[None], asked.names).links)
        what = f"100 exact queries, {size} variables, {figure(width)} terms"
        theirs = partial(their_answers, as_pyagrum(asked), questions)
        race(what, partial(our_answers, asked, questions), theirs)


def our_answers(net, questions):
    return sum(net.query(name, seen)[0] for name, seen in questions)


def their_answers(net, questions):
    """Of pyAgrum's exact engines, this is the fastest on one question at a time."""
    engine, total = gum.VariableElimination(net), 0
    for name, seen in questions:
        engine.setEvidence(seen)
        total += engine.posterior(name)[0]
    return total


def dyna():
    columns = "Million updates/s", "Times the loop", "Late episode's steps: ours, the loop's"
    heading("Dyna-Q, one core", "Maze", "Planning steps", *columns)
    large = xl.envs.random_maze(20, gamma=0.95)
    for name, maze, planning in [("Dyna", xl.envs.dyna_maze(), k) for k in (5, 50)] + [
        ("Random, 20 by 20", large, 50)
    ]:
        agent = partial(xl.agents.DynaQ, planning_steps=planning)
        ours, result = best_of(partial(xl.run, maze, agent, episodes=200, seeds=30))
        theirs, lengths = best_of(partial(peers.numpy_dyna_q, maze, 200, planning), 2)
        speed = result.lengths.sum() / ours
        late = f"{result.lengths[:, -50:].mean():.0f}, {np.mean(lengths[-50:]):.0f}"
        ratio = f"{speed * theirs / sum(lengths):.0f}"
        row(name, str(planning), f"{speed * (planning + 1) / 1e6:.0f}", ratio, late)
