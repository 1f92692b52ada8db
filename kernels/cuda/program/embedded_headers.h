// The headers that NVRTC may include. The build writes them into the program.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_EMBEDDED_HEADERS_H_
#define VARIATE_KERNELS_CUDA_PROGRAM_EMBEDDED_HEADERS_H_

#include <span>

namespace variate::cuda {

struct EmbeddedHeader {
  // As an #include names it.
  const char* name;
  const char* text;
};

std::span<const EmbeddedHeader> EmbeddedHeaders();

// Changes whenever one of them does.
extern const char kEmbeddedHeadersDigest[];

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_EMBEDDED_HEADERS_H_
