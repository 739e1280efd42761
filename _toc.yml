format: jb-book
root: book/preface
parts:
  - caption: Before you start
    chapters:
      - file: book/primer
  - caption: I. Learning a maze
    numbered: 1
    chapters:
      - file: notebooks/01_maze
      - file: notebooks/02_q_learning
      - file: notebooks/03_shortest_paths
  - caption: II. Exploring
    numbered: 1
    chapters:
      - file: notebooks/04_basic_strategies
      - file: notebooks/05_optimism
      - file: notebooks/06_structure_and_experts
      - file: notebooks/07_brio_tournament
  - caption: III. Bayesian reinforcement learning
    numbered: 1
    chapters:
      - file: notebooks/08_pomdps
      - file: notebooks/09_bayes_adaptive
      - file: notebooks/10_bayesian_tree_search
  - caption: IV. Structured models
    numbered: 1
    chapters:
      - file: notebooks/11_dbn_inference
      - file: notebooks/12_dbn_learning
      - file: notebooks/13_dyna
      - file: notebooks/14_trees_and_hierarchies
  - caption: V. Neural networks
    numbered: 1
    chapters:
      - file: notebooks/15_dnn_tree_search
      - file: notebooks/16_dqn
      - file: notebooks/17_dropout
  - caption: Looking back and ahead
    chapters:
      - file: book/methods
      - file: book/papers
      - file: book/own_problem
      - file: book/studies
  - caption: Coursework
    chapters:
      - file: book/coursework
        sections:
          - glob: book/assignments/*
      - file: book/instructors
  - caption: Reference
    chapters:
      - file: book/notation
      - file: book/glossary
      - file: book/bibliography
      - file: book/package
      - file: book/agents
      - file: book/pomdps
      - file: book/bayes
      - file: book/networks
      - file: book/hierarchies
      - file: book/guided
      - file: book/deep
      - file: book/reference
      - file: book/speed
      - file: book/contributing
