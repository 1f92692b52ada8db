#include "kernels/vectors/host_rows.h"

#include <algorithm>
#include <vector>

namespace variate::vectors {
namespace {

// The cost of the work between two looks at the clock.
constexpr double kCostBetweenClocks = 20'000;

template <typename T>
VARIATE_INLINE void Write(const Dirichlet<T>& sampler, RunBlocks& blocks, const Output& output) {
  T* values = static_cast<T*>(output.values);
  const uint32_t strands = sampler.strands();
  const PhiloxKeys keys(blocks.address().seed);
  double shift = sampler.shifts ? Format<double>::kInfinity : 0;
  for (uint32_t strand = 0; strand < strands; ++strand) {
    for (uint32_t step = 0; sampler.PartOf(strand, step) < sampler.size; ++step) {
      const uint32_t part = sampler.PartOf(strand, step);
      values[part] = blocks.Draw(sampler.table[part].gamma, sampler.DrawOf(strand, step));
    }
    if (sampler.shifts) shift = Min(shift, sampler.LeastDecay(blocks.address(), keys, strand));
  }
  double sums[Dirichlet<T>::kMostStrands] = {};
  for (uint32_t strand = 0; strand < strands; ++strand) {
    sampler.Weigh(blocks.address(), keys, shift, strand, 0, sampler.size, values, sums[strand]);
  }
  for (uint32_t distance = strands / 2; distance > 0; distance /= 2) {
    for (uint32_t strand = 0; strand < distance; ++strand) sums[strand] += sums[strand + distance];
  }
  const double inverse = 1 / sums[0];
  for (uint32_t i = 0; i < sampler.size; ++i) values[i] = sampler.Share(values[i], inverse);
}

template <typename T>
VARIATE_INLINE void Write(const MultivariateNormal<T>& sampler, RunBlocks& blocks,
                          const Output& output) {
  T* values = static_cast<T*>(output.values);
  const size_t size = sampler.size;
  std::fill_n(values, size, 0);
  for (uint32_t k = 0; k < sampler.rank; ++k) {
    const T z = blocks.Draw(samplers::Normal<T>{0, 1}, k);
    const T* column = sampler.Column(k);
    for (size_t i = sampler.triangular ? k : 0; i < size; ++i) {
      values[i] = Fma(column[i], z, values[i]);
    }
  }
  for (size_t i = 0; i < size; ++i) values[i] += sampler.Mean()[i];
}

template <typename Sampler>
  requires requires(Sampler sampler) { sampler.total; }
VARIATE_INLINE void Write(const Sampler& sampler, RunBlocks& blocks, const Output& output) {
  Counts counts(sampler, blocks.address());
  for (uint32_t i = 0; i < sampler.size; ++i) output.Put(i, counts.Next(sampler, i));
}

VARIATE_INLINE void Write(const Tally& tally, RunBlocks& blocks, const Output& output) {
  const auto count = [&]<typename T>(T* counts) {
    std::fill_n(counts, tally.size, 0);
    for (uint32_t i = 0; i < tally.trials; ++i) ++counts[tally.picker.Pick(blocks, i)];
  };
  if (output.wide) return count(static_cast<uint64_t*>(output.values));
  count(static_cast<uint32_t*>(output.values));
}

VARIATE_INLINE void Write(const LonePick& pick, RunBlocks& blocks, const Output& output) {
  output.Put(0, pick.picker.At(blocks.address()));
}

template <typename... Sampler>
VARIATE_INLINE void WriteOneOf(const VectorSampler& sampler, RunBlocks blocks,
                               const Output& output) {
  ((std::holds_alternative<Sampler>(sampler.any)
        ? Write(std::get<Sampler>(sampler.any), blocks, output)
        : void()),
   ...);
}

VARIATE_INLINE void WriteWhole(const VectorSampler& sampler, const Address& address,
                               const Output& output) {
  WriteOneOf<Dirichlet<float>, Dirichlet<double>, MultivariateNormal<float>,
             MultivariateNormal<double>, Multinomial, MultivariateHypergeometric, Tally, LonePick>(
      sampler, RunBlocks(address), output);
}

#ifdef __x86_64__
// Without the instruction, each `Fma` is a call.
__attribute__((target("fma"))) void WriteWithFma(const VectorSampler& sampler,
                                                 const Address& address, const Output& output) {
  WriteWhole(sampler, address, output);
}
#endif

// For samplers whose limits keep a whole sample short.
class WholeMaker final : public HostRows::Maker {
 public:
  explicit WholeMaker(const VectorSampler& sampler) : sampler_(sampler) {}

  bool Step(const Address& address, const Output& output) override {
#ifdef __x86_64__
    if (__builtin_cpu_supports("fma")) {
      WriteWithFma(sampler_, address, output);
      return true;
    }
#endif
    WriteWhole(sampler_, address, output);
    return true;
  }

 private:
  VectorSampler sampler_;
};

}  // namespace

HostRows::HostRows(const VectorSampler& sampler, double cost)
    : size_(sampler.size()),
      steps_between_clocks_(static_cast<uint32_t>(kCostBetweenClocks / cost) + 1) {
  std::visit(
      [&](const auto& each) {
        if constexpr (requires { MakerOf(each); }) {
          maker_ = MakerOf(each);
        } else {
          maker_ = std::make_unique<WholeMaker>(sampler);
        }
      },
      sampler.any);
}

bool HostRows::Make(const Address& address, uint64_t count, const Output& output,
                    Deadline deadline) {
  do {
    for (uint32_t i = 0; i < steps_between_clocks_; ++i) {
      if (!maker_->Step(Advance(address, made_), output.From(made_ * size_))) continue;
      if (++made_ == count) {
        made_ = 0;
        return true;
      }
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

}  // namespace variate::vectors
