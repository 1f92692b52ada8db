// Draws inside a kernel of your own, from a range that a stream has reserved.
//
//   variate stream create arrivals --seed 1
//   variate-poisson-paths arrivals 1000000
//
// Each path is a self-exciting process: a step's Poisson count raises the next step's rate, so the
// numbers cannot be made in advance. The server hands out the range and makes none of them. As a
// check, it then runs the same paths as a program.
#include <cuda_runtime.h>

#include <cstdint>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "variate/client/client.h"
#include "variate/variate.h"

namespace {

namespace vc = variate::client;

constexpr int kSteps = 100;
constexpr int kThreads = 256;
constexpr int kNoGpu = 3;

// `Fma` and `Mul` fix the rounding. nvcc would fuse a plain `a * b + c`, and a program does not.
__global__ void Paths(variate::Address first, uint64_t paths, int64_t* totals) {
  const uint64_t path = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (path >= paths) return;
  variate::Draws draws(variate::Advance(first, path));
  double rate = 30;
  int64_t total = 0;
  for (int step = 0; step < kSteps; ++step) {
    const int64_t arrivals = draws(variate::Poisson<int64_t>{rate});
    total += arrivals;
    rate = variate::Fma(0.4, static_cast<double>(arrivals), variate::Mul(0.5, rate) + 3);
  }
  totals[path] = draws.failed() ? -1 : total;
}

constexpr char kProgram[] = R"(
param int steps;
output long total;

double rate = 30;
for (int step = 0; step < steps; ++step) {
  long arrivals = poisson(rate);
  total += arrivals;
  rate = fma(0.4, (double)arrivals, 0.5 * rate + 3);
}
)";

absl::Status Check(cudaError_t error) {
  return error == cudaSuccess ? absl::OkStatus() : absl::InternalError(cudaGetErrorString(error));
}

absl::Status Simulate(const std::string& stream, uint32_t paths) {
  int64_t* memory = nullptr;
  ABSL_RETURN_IF_ERROR(Check(cudaMalloc(&memory, paths * sizeof(int64_t))));
  const std::unique_ptr<int64_t, decltype(&cudaFree)> totals(memory, cudaFree);

  ABSL_ASSIGN_OR_RETURN(vc::Client client, vc::Client::Connect());
  ABSL_ASSIGN_OR_RETURN(const vc::VersionedAddress first, client.ReserveRange(stream, paths));
  if (first.values_version != variate::kValuesVersion) {
    return absl::FailedPreconditionError("the headers and the server have different samplers");
  }
  Paths<<<(paths - 1) / kThreads + 1, kThreads>>>(first, paths, totals.get());
  ABSL_RETURN_IF_ERROR(Check(cudaGetLastError()));
  std::vector<int64_t> mine(paths);
  ABSL_RETURN_IF_ERROR(Check(
      cudaMemcpy(mine.data(), totals.get(), paths * sizeof(int64_t), cudaMemcpyDeviceToHost)));
  absl::PrintF("%d paths from offset %d: %.4f arrivals a step\n", paths, first.offset,
               std::accumulate(mine.begin(), mine.end(), 0.0) / paths / kSteps);

  std::vector<int64_t> served(paths);
  const vc::Source program = vc::Program(kProgram, {.parameters = {{"steps", kSteps}}});
  ABSL_RETURN_IF_ERROR(client.Draw(program, vc::FromAddress(first), served).status());
  if (mine != served) return absl::DataLossError("the kernel and the server's program differ");
  absl::PrintF("every path equals the server's\n");
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  uint32_t paths = 0;
  if (argc != 3 || !absl::SimpleAtoi(argv[2], &paths) || paths == 0) {
    absl::FPrintF(stderr, "usage: variate-poisson-paths STREAM PATHS\n");
    return 2;
  }
  if (const cudaError_t error = cudaSetDevice(0); error != cudaSuccess) {
    absl::FPrintF(stderr, "variate-poisson-paths: no GPU: %s\n", cudaGetErrorString(error));
    return kNoGpu;
  }
  const absl::Status status = Simulate(argv[1], paths);
  if (!status.ok()) absl::FPrintF(stderr, "variate-poisson-paths: %s\n", status.ToString());
  return status.ok() ? 0 : 1;
}
