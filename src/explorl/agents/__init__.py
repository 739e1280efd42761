"""Learners. Each is built as `Agent(task, rng, **parameters)`."""

from explorl.agents.bayes_optimal import BayesOptimal
from explorl.agents.bayes_search import BAMCP, MCBRL
from explorl.agents.bayesian import BEB, PSRL, Bayesian, Exploit
from explorl.agents.beetle import Beetle
from explorl.agents.bootstrapped import BootstrappedDQN
from explorl.agents.delayed_q import DelayedQ
from explorl.agents.dnn_tree_search import DNNTreeSearch
from explorl.agents.dqn import DQN
from explorl.agents.dyna import DynaQ, PatchyDynaQ, PrioritizedSweeping
from explorl.agents.e3 import E3
from explorl.agents.experts import Experts
from explorl.agents.guided_search import GuidedSearch
from explorl.agents.max_q import MaxQ
from explorl.agents.mbie import MBIE, MBIEEB
from explorl.agents.model_based import ModelBased
from explorl.agents.oim import OIM
from explorl.agents.q_learning import QLearning, Sarsa
from explorl.agents.query_based import QueryBased
from explorl.agents.r_max import RMax
from explorl.agents.rl_dt import RLDT
from explorl.agents.taxi_tasks import taxi_hierarchy
from explorl.agents.topological import TopologicalQ, TopologicalRMax

__all__ = [
    "BAMCP",
    "BEB",
    "DQN",
    "E3",
    "MBIE",
    "MBIEEB",
    "MCBRL",
    "OIM",
    "PSRL",
    "RLDT",
    "BayesOptimal",
    "Bayesian",
    "Beetle",
    "BootstrappedDQN",
    "DNNTreeSearch",
    "DelayedQ",
    "DynaQ",
    "Experts",
    "Exploit",
    "GuidedSearch",
    "MaxQ",
    "ModelBased",
    "PatchyDynaQ",
    "PrioritizedSweeping",
    "QLearning",
    "QueryBased",
    "RMax",
    "Sarsa",
    "TopologicalQ",
    "TopologicalRMax",
    "taxi_hierarchy",
]
