# What the Python tests need. `./run test` installs it, apart from what serving needs.
name: variate-python
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.12.*
  - pip
  - grpcurl
  - pip:
      - grpcio
      - protobuf
      - numpy
      - matplotlib
      - tqdm
      - arviz-base
      - dask[array,distributed]
      - scipy
      - pytest
      # To build the package.
      - build
      - editables
      - grpcio-tools
      - hatchling
      # The type checker, which must see all of these.
      - mypy
      - types-grpcio
      - types-protobuf
      - types-tqdm
