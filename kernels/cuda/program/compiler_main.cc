// variate-compiler: turns the CUDA on standard input into a GPU's code on standard output.
//
// NVRTC cannot be interrupted, so the server runs it in this process, which has limits.
// Usage: variate-compiler COMPUTE_CAPABILITY CPU_SECONDS [CACHE_FOLDER]
#include <nvrtc.h>
#include <sys/resource.h>

#include <algorithm>
#include <iostream>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "kernels/cuda/program/disk_cache.h"
#include "kernels/cuda/program/embedded_headers.h"

namespace variate::cuda {
namespace {

constexpr rlim_t kMemoryBytes = rlim_t{4} << 30;
constexpr uint64_t kCacheBytes = uint64_t{256} << 20;

// The card's own machine code, or PTX for its driver if the card is newer than NVRTC.
std::string Architecture(int capability) {
  int count = 0;
  nvrtcGetNumSupportedArchs(&count);
  std::vector<int> known(count);
  nvrtcGetSupportedArchs(known.data());
  return std::ranges::count(known, capability) > 0 ? absl::StrCat("sm_", capability) : "compute_90";
}

std::optional<std::string> Compile(const std::string& source, const std::string& architecture) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : EmbeddedHeaders()) {
    names.push_back(name);
    texts.push_back(text);
  }
  const std::string target = "--gpu-architecture=" + architecture;
  const char* const options[] = {target.c_str(),       "--std=c++20",
                                 "--fmad=false",       "-DVARIATE_CONTRACTION_IS_OFF",
                                 "--disable-warnings", "--no-source-include",
                                 "-default-device",    "--no-cache"};
  nvrtcProgram program = nullptr;
  nvrtcResult result =
      nvrtcCreateProgram(&program, source.c_str(), "program.cu", static_cast<int>(names.size()),
                         texts.data(), names.data());
  if (result == NVRTC_SUCCESS) result = nvrtcCompileProgram(program, std::size(options), options);
  const auto read = [&](auto get_size, auto get) {
    size_t size = 0;
    get_size(program, &size);
    std::string text(size, '\0');
    get(program, text.data());
    return text;
  };
  if (result != NVRTC_SUCCESS) {
    std::cout << nvrtcGetErrorString(result) << ": "
              << read(nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str();
    return std::nullopt;
  }
  return architecture.starts_with("sm_") ? read(nvrtcGetCUBINSize, nvrtcGetCUBIN)
                                         : read(nvrtcGetPTXSize, nvrtcGetPTX);
}

int Main(std::span<char*> arguments) {
  int capability = 0;
  uint32_t seconds = 0;
  if (arguments.size() < 3 || !absl::SimpleAtoi(arguments[1], &capability) ||
      !absl::SimpleAtoi(arguments[2], &seconds)) {
    std::cerr << "variate-server runs this program to compile kernels.\n";
    return 2;
  }
  for (const auto& [resource, most] :
       {std::pair(RLIMIT_CPU, rlim_t{seconds}), std::pair(RLIMIT_DATA, kMemoryBytes),
        std::pair(RLIMIT_CORE, rlim_t{0})}) {
    const rlimit limit = {most, most};
    setrlimit(resource, &limit);  // It fails only where the limit is lower already.
  }

  const std::string source(std::istreambuf_iterator<char>(std::cin), {});
  const std::string architecture = Architecture(capability);
  int major = 0;
  int minor = 0;
  nvrtcVersion(&major, &minor);
  const std::string key =
      absl::StrCat(architecture, " ", major, ".", minor, " ", kEmbeddedHeadersDigest, "\n", source);
  std::optional<DiskCache> cache;
  if (arguments.size() > 3) cache.emplace(arguments[3], kCacheBytes);
  std::optional<std::string> code = cache ? cache->Find(key) : std::nullopt;
  if (!code) {
    code = Compile(source, architecture);
    if (!code) return 1;
    if (cache) cache->Insert(key, *code);
  }
  return std::cout << *code << std::flush ? 0 : 1;
}

}  // namespace
}  // namespace variate::cuda

int main(int argc, char** argv) { return variate::cuda::Main({argv, static_cast<size_t>(argc)}); }
