# From the checkout: conda env create -f environment.yml && conda activate hpso-core
name: hpso-core
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - pip:
      - .  # pyproject.toml lists the libraries
