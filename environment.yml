# What `./run` installs. With VARIATE_CUDA=OFF it leaves out the lines marked "cuda".
name: variate
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64 14.*
  - sysroot_linux-64 2.28.*
  - cmake >=3.28
  - ninja
  - libgrpc 1.83.*
  - libprotobuf 7.35.*
  - libabseil 20260526.*
  - libhwy 1.4.*
  - zlib
  - openblas
  - openssl
  - libsqlite
  - libpq 18.*
  - prometheus-cpp 1.3.*
  - cli11
  - indicators
  - nlohmann_json
  - libboost-headers
  - gtest 1.18.*
  - benchmark
  - cuda-version 13.0.* # cuda
  - cuda-nvcc # cuda
  - cuda-cudart-dev # cuda
  - cuda-cudart-static # cuda
  - cuda-nvrtc-dev # cuda
  - cuda-cccl # cuda
  - libcurand-dev # cuda
  - libcublas-dev # cuda
