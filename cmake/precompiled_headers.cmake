# Parsing the headers of Abseil, Protobuf, gRPC and GoogleTest would be a third of the build. Each
# target here holds one precompiled set, which `variate_reuse_headers` lends to others.

# The compiler takes a precompiled header only under the flags that it was made with.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-pthread;-fPIC>")

set(base_headers
  <algorithm> <chrono> <cmath> <deque> <filesystem> <fstream> <functional> <future> <map> <memory>
  <mutex> <numeric> <random> <set> <span> <thread> <variant>
  <absl/status/status_macros.h> <absl/status/statusor.h> <absl/strings/str_cat.h>
  <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h>)
set(api_headers
  <grpcpp/generic/async_generic_service.h> <grpcpp/grpcpp.h> <grpcpp/impl/proto_utils.h>
  <variate/v1/arrays.pb.h> <variate/v1/mcmc.pb.h> <variate/v1/reductions.pb.h>
  <variate/v1/samples.pb.h> <variate/v1/server.pb.h> <variate/v1/streams.pb.h>)

# variate_precompile(NAME HEADERS ... LIBRARIES ...) makes a set of these and the base headers.
function(variate_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES")
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  target_link_libraries(${name} PRIVATE absl::statusor ${arg_LIBRARIES})
  target_precompile_headers(${name} PRIVATE ${base_headers} ${arg_HEADERS})
endfunction()

# variate_reuse_headers(SET TARGET...). A source with flags of its own needs SKIP_PRECOMPILE_HEADERS.
function(variate_reuse_headers name)
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM ${name})
  endforeach()
endfunction()
