// A table that is exact for any distribution on the counts that rises to a mode and then falls,
// however wide it is and however heavy its tail.
//
// All the counts below 2^63 are cut into steps, whose widths are powers of two. Each step has a
// floor that lies under its probabilities, and a cap that reaches over them. One word picks a floor
// or a cap through an alias table, and another a count in the step. A floor accepts it. A cap tests
// it against the probability, and starts again if it fails.
#ifndef VARIATE_DISTRIBUTIONS_STAIRCASE_H_
#define VARIATE_DISTRIBUTIONS_STAIRCASE_H_

#ifndef __CUDACC_RTC__
#include <algorithm>
#include <bit>
#include <vector>
#endif

#include "variate/distributions/alias_table.h"
#include "variate/distributions/count_laws.h"
#include "variate/distributions/sampler.h"

namespace variate::samplers {

// The counts from start() to start() + spread(), named by twice the first plus their number.
template <typename U>
struct Step {
  VARIATE_INLINE U start() const { return (name & (name - U(1))) >> 1; }
  VARIATE_INLINE U spread() const { return (name ^ (name - U(1))) >> 1; }

  U name;
};

// All of a staircase that does not depend on the type of its values.
struct Stairs {
  static constexpr uint32_t kMostSteps = kMaxCells / 4;

  // The sum of a step's probabilities if all were the least of them, or the greatest, times
  // `scale`.
  struct Areas {
    double least;
    double greatest;
  };

  VARIATE_INLINE Areas AreasOf(Step<uint64_t> step) const {
    const auto first = static_cast<int64_t>(step.start());
    const auto last = static_cast<int64_t>(step.start() + step.spread());
    const double at_first = mass.Probability(first);
    const double at_last = mass.Probability(last);
    const double greatest =
        first < mode && mode < last ? mass.Probability(mode) : Max(at_first, at_last);
    return {Mul(Min(at_first, at_last), Weight(step)), Mul(greatest, Weight(step))};
  }

  VARIATE_INLINE double Weight(Step<uint64_t> step) const {
    return Mul(static_cast<double>(step.spread() + 1), scale);
  }

#ifndef __CUDACC_RTC__
  // Halves the step with the largest cap again and again, and sets `scale`. The cells are: the
  // alias table of the floors and then the caps, the low halves of the steps' names, and their high
  // halves.
  std::vector<uint32_t> Build() {
    struct Part {
      bool operator<(const Part& other) const {
        return cap != other.cap ? cap < other.cap : step.name < other.step.name;
      }
      Step<uint64_t> step;
      double cap;
    };
    std::vector<Part> parts;
    const auto add = [&](uint64_t name) {
      const auto [least, greatest] = AreasOf({name});
      parts.push_back({{name}, greatest - least});
      std::push_heap(parts.begin(), parts.end());
    };
    scale = 1;
    add(uint64_t{1} << 63);
    const double negligible = Mul(mass.Probability(mode), 0x1p-32);
    while (parts.size() + 1 < kMostSteps && parts.front().cap > negligible) {
      std::pop_heap(parts.begin(), parts.end());
      const Step<uint64_t> step = parts.back().step;
      parts.pop_back();
      add(step.name - (step.spread() + 1) / 2);
      add(step.name + (step.spread() + 1) / 2);
    }
    // The order within a heap differs between standard libraries.
    std::sort(parts.begin(), parts.end());
    double total = 0;
    for (const Part& part : parts) total += AreasOf(part.step).greatest;
    scale = (0x1p32 - 2 * kMostSteps) / total;

    const size_t steps = std::bit_ceil(parts.size() + 1);
    std::vector<uint64_t> words(2 * steps);
    // The words left over go to the cap of a step without a name.
    words.back() = uint64_t{1} << 32;
    for (size_t i = 0; i < parts.size(); ++i) {
      const auto [least, greatest] = AreasOf(parts[i].step);
      words[i] = static_cast<uint64_t>(least);
      words[steps + i] = static_cast<uint64_t>(Ceil(greatest)) - words[i];
      words.back() -= words[i] + words[steps + i];
    }
    std::vector<uint32_t> cells = PairAliases(words);
    cells.resize(4 * steps);
    for (size_t i = 0; i < parts.size(); ++i) {
      cells[2 * steps + i] = static_cast<uint32_t>(parts[i].step.name);
      cells[3 * steps + i] = static_cast<uint32_t>(parts[i].step.name >> 32);
    }
    return cells;
  }
#endif

  CountMass mass;
  int64_t mode;
  // Turns a probability into words.
  double scale = 1;
};

// Whether a cap accepts a count of its step, for a `level` in (0, 1).
VARIATE_OUTLINE bool CapAccepts(Stairs stairs, Step<uint64_t> step, int64_t count, double level) {
  const auto [least, greatest] = stairs.AreasOf(step);
  return Mul(level, Ceil(greatest) - Floor(least)) <
         Mul(stairs.mass.Probability(count), stairs.Weight(step)) - Floor(least);
}

// Counts that T cannot hold are drawn again.
template <typename T>
struct Staircase {
  using Value = T;
  static constexpr int kWords = 2;
  static constexpr Table kTable = Table::kCells;
  static constexpr int kCost = 5;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    using W = typename Words::Word;
    const W index = PickAlias(tables, cells, 2 * steps - 1, words.Next());
    const W bits = words.Next();
    // A cap reads the name of any step.
    const W low = tables.Cell(cells, (index & (steps - 1)) + 2 * steps);
    const W high = tables.Cell(cells, (index & (steps - 1)) + 3 * steps);
    const W in_step = Step<W>{low}.start() | (bits & Step<W>{low}.spread());
    const auto on_floor = Holds(index < W(steps));
    if constexpr (sizeof(T) == 4) {
      return {BitCast<T>(in_step), Both(on_floor, Holds(high == W(0)))};
    } else {
      return {BitCast<T>(Convert<uint64_t>(high) << 31 | Convert<uint64_t>(in_step)),
              Both(on_floor, Holds(low != W(0)))};
    }
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    while (true) {
      const uint32_t index = PickAlias(tables, cells, 2 * steps - 1, words.Next());
      const uint32_t* name = cells + 2 * steps + (index & (steps - 1));
      const Step<uint64_t> step = {uint64_t{name[steps]} << 32 | name[0]};
      uint64_t bits = words.Next();
      if (step.spread() >> 32 != 0) bits |= uint64_t{words.Next()} << 32;
      const auto count = static_cast<int64_t>(step.start() | (bits & step.spread()));
      const bool accepted = index < steps || (step.name != 0 && CapAccepts(stairs, step, count,
                                                                           AddFraction(0, words)));
      if (accepted && count == static_cast<T>(count)) return static_cast<T>(count);
    }
  }

  VARIATE_INLINE size_t cell_count() const { return 4 * steps; }

#ifndef __CUDACC_RTC__
  // Builds the table in `storage`.
  static Staircase Build(const CountMass& mass, int64_t mode, std::vector<uint32_t>& storage) {
    Stairs stairs = {mass, mode};
    storage = stairs.Build();
    return {stairs, storage.data(), static_cast<uint32_t>(storage.size() / 4)};
  }
#endif

  Stairs stairs;
  const uint32_t* cells;
  uint32_t steps;
};

}  // namespace variate::samplers

#endif  // VARIATE_DISTRIBUTIONS_STAIRCASE_H_
