#include "client/cli/progress.h"

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/draw_arguments.h"
#include "client/cli/terminal.h"
#include "indicators/progress_bar.hpp"

namespace variate::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRedrawEvery = std::chrono::milliseconds(200);
constexpr const char* kEraseLine = "\r\033[K";

class Bar {
 public:
  ~Bar() {
    if (drawn_ != start_) std::cerr << kEraseLine;
  }

  void Update(uint64_t completed, uint64_t count, bool shows_rate) {
    const Clock::time_point now = Clock::now();
    if (now - drawn_ < kRedrawEvery || completed == count) return;
    drawn_ = now;
    const double rate =
        static_cast<double>(completed) / std::chrono::duration<double>(now - start_).count();
    if (shows_rate) {
      bar_.set_option(indicators::option::PostfixText(absl::StrFormat(
          "%.3g samples/s, %.0f s left", rate, static_cast<double>(count - completed) / rate)));
    }
    std::cerr << kEraseLine;
    // At 100 the bar would end its line.
    bar_.set_progress(std::min<size_t>(
        99,
        static_cast<size_t>(100 * static_cast<double>(completed) / static_cast<double>(count))));
  }

 private:
  const Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
  indicators::ProgressBar bar_{indicators::option::BarWidth(30),
                               indicators::option::ShowPercentage(true),
                               indicators::option::Stream(std::cerr)};
};

}  // namespace

client::CallOptions ShowProgress(ProgressStyle style) {
  const auto shown = style.bar && isatty(STDERR_FILENO) != 0 ? std::make_shared<Bar>() : nullptr;
  return {.progress = [shown, style](const client::Range& range, uint64_t completed) {
    if (completed == 0) {
      if (style.address) PrintNote(absl::StrCat("address: ", OptionsThatReplay(range)));
    } else if (shown != nullptr) {
      shown->Update(completed, range.count, style.rate);
    }
  }};
}

}  // namespace variate::cli
