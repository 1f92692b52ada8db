// Variate's rows for lists, vectors and parameters for each sample, into an array on the GPU.
#include <cmath>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "kernels/job/per_sample.h"
#include "kernels/open_backend.h"
#include "kernels/program/compile.h"
#include "tests/benchmarks/kernels/timing.h"
#include "tests/kernels/vectors/sources.h"

namespace variate {
namespace {

constexpr uint64_t kNumbers = uint64_t{1} << 26;

// compare_vectors.py gives the peers the same parameters.
Reals Weights(size_t size) {
  const double sum = static_cast<double>(size) * (3 * static_cast<double>(size) - 1) / 2;
  return Tabulated(size, [&](size_t i) { return static_cast<double>(size + i) / sum; });
}

void AddRows(Backend& backend) {
  using enum Dtype;
  const std::shared_ptr<Buffer> room = backend.Allocate(kGpuCount * 4, Memory::kDevice).value();
  const auto add = [&](const std::string& work, const AnySource& source,
                       uint64_t numbers = kNumbers) {
    const auto plan = backend.Prepare({source, ValuesSink()}).value();
    const uint64_t count = numbers / plan->columns();
    AddRow("gpu/" + work + "/Variate", count * plan->columns(), [=, &backend] {
      std::byte* values = room->bytes().data();
      Progress progress = {.arrays = {values}};
      const Slice slice = {plan.get(), {.seed = 1}, count, values, nullptr, &progress};
      do {
        if (!backend.Launch({&slice, 1}).ok() || !progress.fault.ok()) return false;
      } while (plan->has_progress() && progress.done < count);
      return true;
    });
  };
  const auto named = [](const char* work, size_t size) { return work + std::to_string(size); };

  std::vector<float> rates(kNumbers);
  for (uint64_t i = 0; i < kNumbers; ++i) {
    rates[i] = static_cast<float>(static_cast<uint32_t>(i * 0x9E3779B9) * 0x1p-32 * 200);
  }
  for (const auto& [name, parameter, dtype] :
       {std::tuple("poisson", "lam", kInt32), std::tuple("gamma", "shape", kFloat32)}) {
    const PerSample drawn =
        PerSample::Make(Source(name, {{"scale", 1.0}}, dtype),
                        {{parameter, MakeArray(backend, kFloat32, {kNumbers},
                                               std::as_bytes(std::span(rates)))}})
            .value();
    add(std::string(name) + " of 0-200 for each sample",
        drawn.SourceFor(*program::Compile(drawn.text()).value()));
  }
  for (const size_t size : {1000, 1 << 20}) {
    add(named("categorical of ", size), As(kInt32, CategoricalOf(Weights(size))), kGpuCount);
  }
  for (const size_t size : {3, 100, 1000}) {
    add(named("dirichlet 2.5 of ", size), As(kFloat32, DirichletOf(Reals(size, 2.5))));
  }
  add("dirichlet 0.1 of 100", As(kFloat32, DirichletOf(Reals(100, 0.1))));
  for (const size_t size : {3, 16, 100, 1000}) {
    add(named("multivariate_normal of ", size),
        As(kFloat32, NormalOf(size, [](double distance) { return std::pow(0.9, distance); })));
  }
  add("multinomial 100 of 10", As(kInt32, MultinomialOf(100, Weights(10))));
  add("multinomial 100000 of 10", As(kInt32, MultinomialOf(100'000, Weights(10))));
  add("multivariate_hypergeometric 1000 of 10", As(kInt32, ColorsOf(Reals(10, 1000), 1000)));
  for (const size_t size : {52, 1000, 100'000, 1 << 26}) {
    add(named("permutation of ", size), As(kInt32, PermutationOf(static_cast<int64_t>(size))));
  }
  add("choice 6 of 49", As(kInt32, ChoiceOf(49, 6, false)));
  add("choice 1000 of 2^26", As(kInt32, ChoiceOf(1 << 26, 1000, false)));
  add("choice 10 of 1000 by weight", As(kInt32, ChoiceOf(1000, 10, false, Weights(1000))));
  add("choice 500 of 1000 by weight", As(kInt32, ChoiceOf(1000, 500, false, Weights(1000))));
}

}  // namespace
}  // namespace variate

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  // The rows live until the program ends, and so does this.
  variate::Backend& backend =
      *variate::OpenBackend({.choice = variate::BackendChoice::kCuda}).value().release();
  benchmark::AddCustomContext("gpu", backend.info().name);
  variate::AddRows(backend);
  benchmark::RunSpecifiedBenchmarks();
}
