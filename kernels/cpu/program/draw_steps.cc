// Compiled as kernels/cpu/kernels.cc is.
#include <utility>

#include "kernels/cpu/program/rows.h"
#include "kernels/cpu/program/steps.h"
#include "kernels/cpu/vector_tables.h"
#include "kernels/cpu/vector_words.h"
#include "variate/engines/sobol.h"

namespace variate::cpu {
namespace HWY_NAMESPACE {
namespace {

using Word = Lanes<uint32_t>;

// Makes the next block for those of SpreadWords::kSize runs from `first` whose bits are set.
VARIATE_INLINE void Refill(RunWords& words, int first, uint32_t lanes) {
  constexpr int kVectors = SpreadWords::kSize / kLanes;
  const Block start = Counter(words.address.offset + first, words.address.subsequence, Tag::kDraws);
  BlockOf<SpreadWords> counter = {{{}, {}, SpreadWords(start.word[2]), {}}};
  VARIATE_UNROLL
  for (int i = 0; i < kVectors; ++i) {
    const Word low = LaneNumbers() + (start.word[0] + i * kLanes);
    const Word high =
        Select(low < Word(start.word[0]), Word(start.word[1] + 1), Word(start.word[1]));
    counter.word[0].Spread(i, low);
    counter.word[1].Spread(i, high);
    counter.word[3].Spread(i,
                           LoadAt<uint32_t>(words.taken, first + i * kLanes) >> 2 | start.word[3]);
  }
  const BlockOf<SpreadWords> block = Philox(counter, words.address.seed);
  VARIATE_UNROLL
  for (int i = 0; i < kVectors; ++i) {
    const auto mask = MaskOf<uint32_t>(lanes >> i * kLanes);
    VARIATE_UNROLL
    for (int j = 0; j < 4; ++j) {
      uint32_t* to = words.block[j] + first + i * kLanes;
      Select(mask, block.word[j].Collect(i), Word::Load(to)).Store(to);
    }
  }
}

// Takes each run's next word.
__attribute__((noinline)) void TakeWord(RunWords& words, const RunSet& runs, uint32_t* row) {
  RunSet spent;
  ForEachVector(runs, [&](int first, uint32_t lanes) {
    const Flags at_start = Holds((LoadAt<uint32_t>(words.taken, first) & 3u) == Word(0));
    spent.group[first / kGroupRuns] |= (lanes & at_start.bits) << first % kGroupRuns;
  });
  for (int first = 0; first < kRuns; first += SpreadWords::kSize) {
    const uint32_t lanes = spent.group[first / kGroupRuns] >> first % kGroupRuns;
    if (lanes << (kGroupRuns - SpreadWords::kSize) != 0) Refill(words, first, lanes);
  }
  ForEachVector(runs, [&](int first, uint32_t lanes) {
    const Word taken = LoadAt<uint32_t>(words.taken, first);
    const auto word = [&](int i) { return LoadAt<uint32_t>(words.block[i], first); };
    const auto even = (taken & 1u) == Word(0);
    Select((taken & 2u) == Word(0), Select(even, word(0), word(1)), Select(even, word(2), word(3)))
        .Store(row + first);
    Select(MaskOf<uint32_t>(lanes), taken + 1u, taken).Store(words.taken + first);
  });
}

// Puts each run's coordinate in place of the last word that its inverted draw has taken. Neighbours
// are mostly at the same draw, and then one word follows from the last.
__attribute__((noinline)) void TakeCoordinates(const RunWords& words, const RunSet& runs,
                                               uint32_t* row) {
  for (RunSet left = runs; !left.empty();) {
    const uint32_t taken = words.taken[left.first()];
    const uint32_t dimension = taken / kInvertedWords - 1;
    const bool exists = dimension < kSobolDimensions;
    const SobolDimension sobol(words.sobol_directions, words.address, exists ? dimension : 0);
    uint32_t plain = 0;
    int next = -1;
    RunSet(left).ForEach([&](int run) {
      if (words.taken[run] != taken) return;
      left.group[run / kGroupRuns] &= ~(1u << run % kGroupRuns);
      const auto point = static_cast<uint32_t>(words.address.offset + run);
      plain = run == next ? plain ^ sobol.Change(point) : sobol.Plain(point);
      next = run + 1;
      if (exists) row[run] = sobol.Scramble(plain);
    });
  }
}

// The words that one draw has taken for each run.
template <int kCount>
struct TakenWords {
  struct Vector {
    using Word = Lanes<uint32_t>;

    VARIATE_INLINE Word Next() { return Word::Load((next += kRuns) - kRuns); }

    const uint32_t* next;
  };

  VARIATE_INLINE TakenWords(RunWords& words, const RunSet& runs) : source(words) {
    for (int i = 0; i < kCount; ++i) TakeWord(words, runs, rows + i * kRuns);
    if (kCount == kInvertedWords && words.sobol_directions != nullptr) {
      TakeCoordinates(words, runs, rows + (kCount - 1) * kRuns);
    }
  }

  VARIATE_INLINE Address AddressOf(int run) const { return Advance(source.address, run); }

  VARIATE_INLINE DrawStart<kCount> StartOf(int run) const {
    DrawStart<kCount> start = {{}, source.taken[run] - kCount};
    for (int i = 0; i < kCount; ++i) start.words[i] = rows[i * kRuns + run];
    return start;
  }

  const RunWords& source;
  alignas(64) uint32_t rows[kCount * kRuns];
};

// One copy serves all the distributions that use the sampler.
template <typename Sampler, int kCount>
__attribute__((noinline)) void DrawAlike(const Sampler sampler, const TakenWords<kCount>& words,
                                         const RunSet& runs, typename Sampler::Value* values) {
  RunSet rejected = runs;
  if constexpr (CanTry<Sampler, kCount>) {
    ForEachVector(runs, [&](int first, uint32_t) __attribute__((always_inline)) {
      typename TakenWords<kCount>::Vector vector = {words.rows + first};
      const auto [value, accepted] = sampler.Try(VectorTables(), vector);
      value.Store(values + first);
      rejected.group[first / kGroupRuns] &= ~(accepted.bits << first % kGroupRuns);
    });
  }
  rejected.ForEach([&](int run) {
    values[run] = FinishDraw(sampler, words.AddressOf(run), words.StartOf(run));
  });
}

// `Distribution` is `Form`, or `Inverted<Form>`.
template <typename Distribution, typename Form, int... kOperand>
int Draw(void* result, [[maybe_unused]] const void* const* operands, const RunSet& runs,
         RunWords& source) {
  using P = ParameterOf<Form>;
  const auto of_run = [&]([[maybe_unused]] int run) {
    return Distribution{Form{static_cast<const P*>(operands[kOperand])[run]...}};
  };
  auto* values = static_cast<typename Distribution::Value*>(result);
  const TakenWords<Distribution::kDrawWords> words(source, runs);
  if ((IsEven<UintOf<P>>(operands[kOperand], runs) && ...)) {
    const Distribution distribution = of_run(runs.first());
    if (distribution.Check()) return runs.first();
    WithDrawSampler(distribution,
                    [&](const auto& sampler) { DrawAlike(sampler, words, runs, values); });
    return kRuns;
  }
  int refused = kRuns;
  runs.ForEach([&](int run) {
    const Distribution distribution = of_run(run);
    if (refused == kRuns && distribution.Check()) refused = run;
    if (refused != kRuns) return;
    values[run] = MakeDraw(distribution, words.AddressOf(run), words.StartOf(run), PlainTables());
  });
  return refused;
}

constexpr DrawSteps MakeSteps() {
  DrawSteps steps = {};
  int count = 0;
  ForEachForm([&]<typename Family, typename Form>(const Family&, Form) {
    using Distribution = typename Form::type;
    [&]<int... kOperand>(std::integer_sequence<int, kOperand...>) {
      steps.draw[count] = Draw<Distribution, Distribution, kOperand...>;
      if constexpr (InvertsDirectly<Distribution>) {
        steps.invert[count] = Draw<Inverted<Distribution>, Distribution, kOperand...>;
      }
    }(std::make_integer_sequence<int, Family::kArity>());
    ++count;
  });
  return steps;
}

}  // namespace
}  // namespace HWY_NAMESPACE

namespace VARIATE_CPU_SET {
extern constinit const DrawSteps kDrawSteps = HWY_NAMESPACE::MakeSteps();
}

}  // namespace variate::cpu
