// From a checked program to a GPU's code. None of this needs a GPU.
#include "kernels/cuda/program/compiler.h"

#include <filesystem>
#include <fstream>

#include "gmock/gmock.h"
#include "kernels/cuda/program/disk_cache.h"
#include "kernels/cuda/program/emit.h"
#include "kernels/cuda/sampler_kernels.h"
#include "tests/kernels/engines/feeding.h"
#include "tests/kernels/running/programs.h"
#include "tests/server/temporary_folder.h"

namespace variate::cuda {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string SourceOf(std::string_view text) { return Emit(*Compiled(text).program); }

std::string Read(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(CompilerTest, EveryExampleCompiles) {
  int examples = 0;
  for (const fs::path& path : fs::directory_iterator("client/examples")) {
    // Models have tests of their own.
    if (path.extension() != ".vc" || Read(path).find("\nunknown ") != std::string::npos) continue;
    const auto code = CompileKernel(SourceOf(Read(path)), {++examples % 2 == 0 ? 75 : 120});
    ASSERT_TRUE(code.ok()) << path << code.status();
    EXPECT_THAT(*code, StartsWith("\177ELF"));
  }
  EXPECT_GE(examples, 5);
}

TEST(CompilerTest, ALongProgramCallsItsCostlyParts) {
  std::string text = "param float r; output double y; output float z;";
  for (int i = 0; i < 60; ++i) text += "y += pow(y, gamma(r)) + exp(y); z += exp(normalf(z));";
  const std::string source = SourceOf(text);
  EXPECT_THAT(source, HasSubstr("__noinline__ double Pow"));
  EXPECT_EQ(CompileKernel(source, {90}).status(), absl::OkStatus());
}

TEST(CompilerTest, TheLargestTablesLeaveAReductionItsSharedMemory) {
  for (const DistributionSource& source :
       {Source("standard_cauchy", {}, Dtype::kFloat32),
        Source("standard_cauchy", {}, Dtype::kFloat64),
        Source("noncentral_chisquare", {{"df", 3.0}, {"nonc", 2.0}}, Dtype::kFloat64)}) {
    const auto recipe = std::get<SamplerRecipe>(MakeRecipe({source, ValuesSink()}).value().source);
    EXPECT_EQ(CompileKernel(cuda::SourceOf(recipe, true), {90}).status(), absl::OkStatus());
  }
}

TEST(CompilerTest, SamplersAndProgramsCompileForEachEngine) {
  for (const Engine engine : {Engine::kPhilox, Engine::kXorwow, Engine::kScrambledSobol}) {
    const Recipe recipe = MakeRecipe({On(engine, UnitNormal()), ValuesSink()}).value();
    for (const bool reduces : {false, true}) {
      const std::string source = cuda::SourceOf(std::get<SamplerRecipe>(recipe.source), reduces);
      EXPECT_EQ(CompileKernel(source, {reduces ? 75 : 120}).status(), absl::OkStatus());
    }
  }
  const ProgramSource program = Compiled("output double y = normal() + normalf() + uniformf();");
  EXPECT_EQ(CompileKernel(Emit(*program.program, true), {90}).status(), absl::OkStatus());
}

TEST(CompilerTest, ACardNewerThanTheCompilerGetsPtx) {
  EXPECT_THAT(CompileKernel(SourceOf("output int y;"), {990}).value(), HasSubstr(".target sm_90"));
}

TEST(CompilerTest, NoneOfTheUsersTextReachesIt) {
  EXPECT_THAT(
      SourceOf("param int zebra1; input int zebra2[]; output int zebra3; // zebra\n"
               "int zebra4(int zebra5) { return zebra2[zebra5]; } zebra3 = zebra4(zebra1);"),
      Not(HasSubstr("zebra")));
}

TEST(CompilerTest, PastItsTimeItIsStopped) {
  const absl::Status status =
      CompileKernel(SourceOf("output double y = gamma(2);"), {90, "", std::chrono::milliseconds(1)})
          .status();
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  EXPECT_THAT(status.message(), HasSubstr("too complex"));
}

TEST(CompilerTest, ASecondCompilationComesFromTheDisk) {
  const server::TemporaryFolder folder;
  const CompilerOptions options = {90, folder.path() + "/kernels"};
  const std::string code = CompileKernel(SourceOf("output int y = 1;"), options).value();
  const fs::path file = *fs::directory_iterator(options.cache_folder);
  const fs::path link = folder.path() + "/link";
  fs::create_hard_link(file, link);
  EXPECT_EQ(CompileKernel(SourceOf("output int y = 1;"), options).value(), code);
  EXPECT_TRUE(fs::equivalent(file, link));
  EXPECT_NE(CompileKernel(SourceOf("output int y = 2;"), options).value(), code);
}

TEST(DiskCacheTest, KeepsWhatWasUsedLastAndDistrustsDamage) {
  const server::TemporaryFolder folder;
  const DiskCache cache(folder.path(), 2500);
  const std::string value(1000, 'x');
  cache.Insert("a", value);
  cache.Insert("b", value);
  for (const fs::path& file : fs::directory_iterator(folder.path())) {
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  EXPECT_EQ(cache.Find("a"), value);
  cache.Insert("c", value);
  EXPECT_EQ(cache.Find("b"), std::nullopt);
  EXPECT_EQ(cache.Find("a"), value);
  for (const fs::path& file : fs::directory_iterator(folder.path())) fs::resize_file(file, 900);
  EXPECT_EQ(cache.Find("a"), std::nullopt);
}

}  // namespace
}  // namespace variate::cuda
