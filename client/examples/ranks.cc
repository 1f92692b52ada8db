// One rank of a simulation that survives being killed: a random walk of STEPS steps, each the sum
// of a batch of normal samples.
//
//   variate stream create walk --seed 1
//   for rank in 0 1 2 3; do variate-ranks walk $rank 1000 walk.$rank.checkpoint & done; wait
//
// Each rank draws on its own child of the run's stream, and keeps the stream's offset in its
// checkpoint. However often it is killed and started again, it prints the same result.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "variate/client/client.h"

namespace {

namespace vc = variate::client;

constexpr uint64_t kBatch = 1000;
constexpr uint64_t kStepsPerCheckpoint = 10;

struct State {
  // Of the next sample.
  uint64_t offset = 0;
  double position = 0;
};

absl::StatusOr<State> Load(const std::string& path) {
  State state;
  if (std::filesystem::exists(path) && !(std::ifstream(path) >> state.offset >> state.position)) {
    return absl::DataLossError(path + " is not a checkpoint");
  }
  return state;
}

// The rename makes the checkpoint whole or absent.
absl::Status Save(const State& state, const std::string& path) {
  const std::string partial = path + ".partial";
  const std::string text = absl::StrFormat("%d %.17g\n", state.offset, state.position);
  const int file = open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_DSYNC, 0666);
  const bool written = file >= 0 && write(file, text.data(), text.size()) == std::ssize(text);
  if (file < 0 || close(file) != 0 || !written || std::rename(partial.c_str(), path.c_str()) != 0) {
    return absl::ErrnoToStatus(errno, "cannot write " + path);
  }
  return absl::OkStatus();
}

absl::StatusOr<double> Walk(const std::string& run, uint64_t rank, uint64_t steps,
                            const std::string& checkpoint) {
  ABSL_ASSIGN_OR_RETURN(State state, Load(checkpoint));
  ABSL_ASSIGN_OR_RETURN(vc::Client client, vc::Client::Connect());
  const std::string id = absl::StrFormat("%s/rank-%d", run, rank);
  ABSL_RETURN_IF_ERROR(client.CreateChildStream(id, run, rank, {.allow_existing = true}).status());

  const vc::Source normal = vc::Distribution("normal");
  std::vector<double> batch(kBatch);
  for (uint64_t step = state.offset / kBatch; step < steps; ++step) {
    absl::Status status = client.Draw(normal, vc::FromStream(id, state.offset), batch).status();
    if (absl::IsAborted(status)) {
      // The stream ran ahead of the checkpoint: an earlier life of this rank drew these samples,
      // and its work on them is lost. The stream is this rank's alone, so it may go back.
      absl::FPrintF(stderr, "rank %d goes back to its checkpoint at step %d\n", rank, step);
      ABSL_RETURN_IF_ERROR(client.SeekStream(id, state.offset).status());
      status = client.Draw(normal, vc::FromStream(id, state.offset), batch).status();
    }
    ABSL_RETURN_IF_ERROR(status);
    state.position = std::accumulate(batch.begin(), batch.end(), state.position);
    state.offset += kBatch;
    if ((step + 1) % kStepsPerCheckpoint == 0) {
      ABSL_RETURN_IF_ERROR(Save(state, checkpoint));
    }
  }
  return state.position;
}

}  // namespace

int main(int argc, char** argv) {
  uint64_t rank = 0;
  uint64_t steps = 0;
  if (argc != 5 || !absl::SimpleAtoi(argv[2], &rank) || !absl::SimpleAtoi(argv[3], &steps)) {
    absl::FPrintF(stderr, "usage: variate-ranks STREAM RANK STEPS CHECKPOINT\n");
    return 2;
  }
  const absl::StatusOr<double> position = Walk(argv[1], rank, steps, argv[4]);
  if (!position.ok()) {
    absl::FPrintF(stderr, "rank %d: %s\n", rank, position.status().ToString());
    return 1;
  }
  absl::PrintF("rank %d ends at %.17g\n", rank, *position);
  return 0;
}
