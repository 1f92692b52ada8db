// Chosen words for a sampler.
#ifndef VARIATE_TESTS_KERNELS_DISTRIBUTIONS_SCRIPTED_WORDS_H_
#define VARIATE_TESTS_KERNELS_DISTRIBUTIONS_SCRIPTED_WORDS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "variate/distributions/sampler.h"

namespace variate {

// The script, and then random words.
class ScriptedWords {
 public:
  using Word = uint32_t;

  explicit ScriptedWords(std::vector<uint32_t> script, uint64_t seed = 0)
      : script_(std::move(script)), rest_({.seed = seed}) {}

  uint32_t Next() { return ++taken_ <= script_.size() ? script_[taken_ - 1] : rest_.Next(); }

  size_t taken() const { return taken_; }

 private:
  std::vector<uint32_t> script_;
  SampleWords<4> rest_;
  size_t taken_ = 0;
};

template <typename Sampler>
auto SampleFrom(const Sampler& sampler, std::vector<uint32_t> script) {
  ScriptedWords words(std::move(script));
  return sampler.Sample(PlainTables(), words);
}

template <typename Sampler>
auto TryFrom(const Sampler& sampler, std::vector<uint32_t> script) {
  ScriptedWords words(std::move(script));
  return sampler.Try(PlainTables(), words);
}

// How many words the sampler reads.
template <typename Sampler>
size_t WordsTaken(const Sampler& sampler, std::vector<uint32_t> script) {
  ScriptedWords words(std::move(script));
  sampler.Sample(PlainTables(), words);
  return words.taken();
}

// The words that `NextBits` joins into `bits`.
inline std::vector<uint32_t> Split(uint32_t bits) { return {bits}; }
inline std::vector<uint32_t> Split(uint64_t bits) {
  return {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
}

// The words whose digits are those of a number in [0, 1).
inline std::vector<uint32_t> Digits(long double fraction) {
  std::vector<uint32_t> words(8);
  for (uint32_t& word : words) {
    word = static_cast<uint32_t>(fraction *= 0x1p32L);
    fraction -= word;
  }
  return words;
}

inline std::vector<uint32_t> Then(std::vector<uint32_t> first, const std::vector<uint32_t>& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

}  // namespace variate

#endif  // VARIATE_TESTS_KERNELS_DISTRIBUTIONS_SCRIPTED_WORDS_H_
