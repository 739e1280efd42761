# From this folder: conda env create -f environment.yml
name: explorl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - cloudpickle>=3
  - gymnasium>=1.2
  - ipython>=7.34
  - ipywidgets>=7.7
  - joblib>=1.4
  - jupyterlab>=4
  - matplotlib-base>=3.9
  - numba>=0.62
  - numpy>=2.0
  - pandas>=2.2.2
  - pillow>=10
  - psutil>=5.9
  - pygments>=2.15
  - scipy>=1.13
  - threadpoolctl>=3.2
  - tqdm>=4.66
  - pip
  - pip:
      - --editable .
