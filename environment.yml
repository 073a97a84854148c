# From the checkout: conda env create -f environment.yml && conda activate hpso-core
name: hpso-core
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - anywidget
  - av>=18
  - distributed
  - ipywidgets
  - joblib>=1.5
  - jupyterlab
  - lazy-loader
  - librosa
  - matplotlib-base
  - numba
  - numpy>=2
  - pandas
  - pillow
  - pip
  - pooch
  - scikit-learn
  - scipy
  - soxr-python
  - threadpoolctl
  - tqdm
  - typer
  - voila
  - pip:
      - .
