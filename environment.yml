name: rlcourse
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  # Everything else comes from pip: conda-forge's TensorFlow is years behind.
  - pip:
      - -c constraints.txt
      - -e .
