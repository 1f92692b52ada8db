// Compiles standard input with NVRTC, under the options that it is given.
#include <nvrtc.h>

#include <iostream>
#include <iterator>
#include <string>

int main(int argc, char** argv) {
  const std::string source(std::istreambuf_iterator<char>(std::cin), {});
  nvrtcProgram program = nullptr;
  if (nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr) !=
      NVRTC_SUCCESS)
    return 2;
  const nvrtcResult result = nvrtcCompileProgram(program, argc - 1, argv + 1);
  size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtcGetProgramLog(program, log.data());
  std::cerr << log.c_str();
  nvrtcDestroyProgram(&program);
  return result == NVRTC_SUCCESS ? 0 : 1;
}
