# From the checkout: conda env create -f environment.yml && conda activate hpso-core
name: hpso-core
channels:
  - conda-forge
dependencies:
  - python=3.12  # Binder reads only an exact version, and would take one that is too old
  - anyascii
  - anywidget
  - av>=15.1
  - cloudpickle>=3
  - distributed
  - filelock>=3.25
  - ipywidgets
  - joblib>=1.5
  - jupyter-server-proxy>=4.4
  - jupyterlab
  - lazy-loader
  - librosa
  - matplotlib-base
  - numba
  - numpy>=2
  - openpyxl
  - pandas
  - pillow
  - pip
  - pooch
  - psutil
  - scikit-learn
  - scipy
  - soxr-python
  - threadpoolctl
  - tqdm
  - typer>=0.16
  - voila
  - pip:
      - .
