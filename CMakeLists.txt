cmake_minimum_required(VERSION 3.28)
project(variate VERSION 0.1.0 LANGUAGES CXX)

include(CheckLanguage)
include(CTest)
include(GNUInstallDirs)

set(VARIATE_CUDA AUTO CACHE STRING "Build the CUDA backend: ON, OFF, or AUTO if nvcc is found")
set(VARIATE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
option(VARIATE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Files that are compiled together share their templates, which saves time. So the names in a
# target's unnamed namespaces must differ.
option(CMAKE_UNITY_BUILD "Compile several files of a target as one" ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Abseil's ABI depends on NDEBUG, and its packages are built with it.
add_compile_definitions(NDEBUG)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
if(VARIATE_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror>)
endif()
if(VARIATE_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${VARIATE_SANITIZE};-fno-sanitize-recover=all;-g1>")
  add_link_options(-fsanitize=${VARIATE_SANITIZE})
  # Abseil's hash maps need the layout of its uninstrumented library.
  add_compile_definitions(NDEBUG_SANITIZER)
endif()

if(VARIATE_CUDA STREQUAL "AUTO")
  check_language(CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    set(VARIATE_CUDA OFF)
  endif()
endif()
if(VARIATE_CUDA)
  # Machine code for each family from Turing on, and PTX for whatever else the driver supports.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 100-real 120-real
      CACHE STRING "GPU architectures")
  set(CMAKE_CUDA_STANDARD 20)
  enable_language(CUDA)
  find_package(CUDAToolkit 13.0 REQUIRED)
endif()

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)

include(cmake/library_paths.cmake)
include(cmake/precompiled_headers.cmake)
include_directories(${PROJECT_SOURCE_DIR})

add_subdirectory(proto)
add_subdirectory(kernels)
# GCC 14 sees uninitialised members in every move of a variant that holds an empty optional.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>)
add_subdirectory(server)
add_subdirectory(client)

variate_precompile(base_pch)
variate_reuse_headers(base_pch variate_arrays variate_job variate_kernels variate_mcmc
  variate_program variate_scheduler variate_streams)
variate_precompile(api_pch HEADERS ${api_headers} LIBRARIES variate_proto gRPC::grpc++)
variate_reuse_headers(api_pch variate_client variate_commands variate_rpc variate_server)

include(cmake/install.cmake)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
