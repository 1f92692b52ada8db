# The linters, kept apart from what building needs.
name: variate-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang 22.*
  - clang-tools 22.*
  - buf
  - shellcheck
  - python 3.12.*
  - ruff
