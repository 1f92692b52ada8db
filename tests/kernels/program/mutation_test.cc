// Drives the fuzz target with damaged copies of good programs.
#include <filesystem>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "tests/kernels/program/compile_fuzzer.h"
#include "tests/kernels/program/compiling.h"
#include "tests/kernels/program/model.h"

namespace variate::program {
namespace {

constexpr std::string_view kFragments =
    "( ) [ ] { } ; , ? : = & && ++ -- - / % << . /* // \n \r # \" 0 -1 0x 1e 1e999 2147483648 "
    "18446744073709551615 1.5f [] [0] [1024] {} void bool float ulong const param input output if "
    "else for(;;) while(0) do break; continue; return; return len row true f0 v0 v1 assert "
    "integers \xE2\x88\x92 \xFF \xC3 \x1B";

class Mutator {
 public:
  explicit Mutator(uint64_t seed) : engine_(seed) {}

  size_t Below(size_t limit) { return engine_() % limit; }

  void Mutate(std::string& text, const std::string& donor) {
    const size_t place = Below(text.size() + 1);
    const size_t line = text.rfind('\n', place) + 1;
    const size_t from = donor.rfind('\n', Below(donor.size())) + 1;
    switch (Below(6)) {
      case 0:
        text.erase(place, Below(12));
        break;
      case 1:
        text.replace(place, 1, 1, static_cast<char>(Below(256)));
        break;
      case 2:
        text.insert(place, fragments_[Below(fragments_.size())]);
        break;
      case 3:
        text.insert(line, fragments_[Below(fragments_.size())] + " ");
        break;
      case 4:
        text.erase(line, text.find('\n', line) - line);
        break;
      default:
        text.insert(line, donor.substr(from, donor.find('\n', from) - from));
    }
  }

 private:
  std::mt19937_64 engine_;
  std::vector<std::string> fragments_ = absl::StrSplit(kFragments, ' ');
};

TEST(MutationTest, EachDamagedProgramIsRefusedWellOrCompiledWell) {
  std::set<std::string> programs;
  for (const auto& file : std::filesystem::directory_iterator("client/examples")) {
    if (file.path().extension() == ".vc") programs.insert(ReadFile(file.path()));
  }
  for (uint64_t seed = 0; seed < 20; ++seed) programs.insert(model::RandomModel(seed, 6).text);

  constexpr int kCopies = 500;
  Mutator mutator(1);
  size_t accepted = 0;
  for (const std::string& program : programs) {
    for (int copy = 0; copy < kCopies; ++copy) {
      std::string text = program;
      for (size_t left = 1 + mutator.Below(3); left > 0; --left) mutator.Mutate(text, program);
      LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(text.data()), text.size());
      accepted += RefusalOf(text) == "accepted";
    }
  }
  // Both the refusals and the later passes are reached.
  EXPECT_GT(accepted, programs.size() * kCopies / 20);
  EXPECT_LT(accepted, programs.size() * kCopies / 2);
}

}  // namespace
}  // namespace variate::program
