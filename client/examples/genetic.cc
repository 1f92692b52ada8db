// A genetic algorithm whose population never leaves the server until the end.
//
//   variate-genetic 1000000 1000 1
//
// A generation is one call: genetic_step.vc reads the population and writes its next version. Each
// generation takes the next range of one seed, so a run repeats bit for bit on any GPU or CPU.
#include <cstdint>
#include <cstdio>
#include <random>
#include <string>
#include <string_view>

#include "absl/crc/crc32c.h"
#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "variate/client/client.h"

namespace {

namespace vc = variate::client;

constexpr std::string_view kStart =
#include "genetic_start.vc.inc"
    ;
constexpr std::string_view kStep =
#include "genetic_step.vc.inc"
    ;

struct Run {
  uint64_t individuals = 0;
  uint64_t generations = 0;
  uint64_t seed = 0;
  // The arrays. Other runs may share the server.
  std::string genomes = absl::StrFormat("genetic-%08x/genomes", std::random_device()());
  std::string fitness = genomes + "-fitness";
};

absl::Status Report(vc::Client& client, const Run& run, uint64_t generation) {
  ABSL_ASSIGN_OR_RETURN(const vc::Reduced best,
                        client.Reduce(vc::Elements(run.fitness), vc::FromIndex(0), run.individuals,
                                      {.statistics = {variate::v1::STATISTIC_MAX}}));
  ABSL_ASSIGN_OR_RETURN(const vc::ArrayList list, client.ListArrays());
  absl::PrintF("generation %d: best fitness %.9g, array bytes %d\n", generation,
               best[variate::v1::STATISTIC_MAX], list.used_bytes);
  std::fflush(stdout);
  return absl::OkStatus();
}

absl::StatusOr<uint32_t> Digest(vc::Client& client, const std::string& name) {
  ABSL_ASSIGN_OR_RETURN(const vc::Array array, client.GetArray(name));
  absl::crc32c_t digest{0};
  const auto add = [&](const vc::Chunk& chunk) {
    for (const std::string_view part : chunk.values.Chunks()) {
      digest = absl::ExtendCrc32c(digest, part);
    }
    return absl::OkStatus();
  };
  ABSL_RETURN_IF_ERROR(client
                           .DrawChunks(vc::Elements(name), vc::FromIndex(0), array.dtype,
                                       vc::ElementsOf(array.shape), vc::Delivery::kInOrder, add)
                           .status());
  return static_cast<uint32_t>(digest);
}

absl::Status Evolve(vc::Client& client, const Run& run) {
  constexpr uint64_t kEarly = 10;
  const vc::Fill population = {.shape = {run.individuals}, .names = {run.genomes, run.fitness}};
  const vc::Source start = vc::Program(kStart);
  const vc::Source step =
      vc::Program(kStep, {.inputs = {{"parents", run.genomes}, {"parent_fitness", run.fitness}}});

  const absl::Time begin = absl::Now();
  for (uint64_t generation = 0; generation <= run.generations; ++generation) {
    const vc::Origin origin = vc::FromSeed(run.seed, generation * run.individuals);
    ABSL_RETURN_IF_ERROR(
        client.FillArrays(generation == 0 ? start : step, origin, population).status());
    if (generation == kEarly || generation == run.generations) {
      ABSL_RETURN_IF_ERROR(Report(client, run, generation));
    }
  }
  const absl::Duration time = absl::Now() - begin;
  ABSL_ASSIGN_OR_RETURN(const uint32_t digest, Digest(client, run.genomes));
  absl::PrintF("population digest %08x\nseconds %.3f\n", digest, absl::ToDoubleSeconds(time));
  return absl::OkStatus();
}

absl::Status ConnectAndEvolve(const Run& run) {
  ABSL_ASSIGN_OR_RETURN(vc::Client client, vc::Client::Connect());
  absl::Status status = Evolve(client, run);
  status.Update(client.DeleteArray(run.genomes));
  status.Update(client.DeleteArray(run.fitness));
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  Run run;
  if (argc != 4 || !absl::SimpleAtoi(argv[1], &run.individuals) || run.individuals == 0 ||
      !absl::SimpleAtoi(argv[2], &run.generations) || !absl::SimpleAtoi(argv[3], &run.seed)) {
    absl::FPrintF(stderr, "usage: variate-genetic INDIVIDUALS GENERATIONS SEED\n");
    return 2;
  }
  const absl::Status status = ConnectAndEvolve(run);
  if (!status.ok()) absl::FPrintF(stderr, "variate-genetic: %s\n", status.ToString());
  return status.ok() ? 0 : 1;
}
