#include "client/cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/draw_arguments.h"
#include "client/cli/terminal.h"
#include "indicators/progress_bar.hpp"

namespace variate::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRedrawEvery = std::chrono::milliseconds(200);
constexpr const char* kEraseLine = "\r\033[K";

constexpr size_t kBar = 30;
constexpr size_t kNarrowBar = 10;
// The brackets, the percentage and the cursor.
constexpr size_t kAroundBar = 8;

size_t ColumnsOfTerminal() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

class TerminalBar {
 public:
  ~TerminalBar() {
    if (drawn_ != start_) std::cerr << kEraseLine;
  }

  void Update(uint64_t completed, uint64_t count, const ProgressStyle& style) {
    const Clock::time_point now = Clock::now();
    if (now - drawn_ < kRedrawEvery || completed == count) return;
    drawn_ = now;
    const double rate =
        static_cast<double>(completed) / std::chrono::duration<double>(now - start_).count();
    const std::string estimate = style.estimate ? Printable(style.estimate()) : "";
    std::vector<std::string> parts;
    if (style.rate && estimate.empty()) parts.push_back(absl::StrFormat("%.3g samples/s", rate));
    if (style.rate) {
      parts.push_back(
          absl::StrFormat("%.0f s left", static_cast<double>(count - completed) / rate));
    }
    if (!estimate.empty()) parts.push_back(estimate);
    const size_t width = style.estimate ? kNarrowBar : kBar;
    bar_.set_option(indicators::option::BarWidth(width));
    // A line that wrapped could not be erased.
    const size_t room = ColumnsOfTerminal() - std::min(ColumnsOfTerminal(), width + kAroundBar);
    std::string text = absl::StrJoin(parts, ", ");
    if (text.size() > room) text.resize(std::min(room, text.rfind(", ", room)));
    bar_.set_option(indicators::option::PostfixText(text));
    std::cerr << kEraseLine;
    // At 100 the bar would end its line.
    bar_.set_progress(std::min<size_t>(
        99,
        static_cast<size_t>(100 * static_cast<double>(completed) / static_cast<double>(count))));
  }

 private:
  const Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
  indicators::ProgressBar bar_{indicators::option::ShowPercentage(true),
                               indicators::option::Stream(std::cerr)};
};

}  // namespace

client::CallOptions ShowProgress(const v1::Source& source, const ProgressStyle& style) {
  const auto shown =
      style.bar && isatty(STDERR_FILENO) != 0 ? std::make_shared<TerminalBar>() : nullptr;
  const std::string ways = OptionsOfDrawing(source);
  return {.progress = [shown, style, ways](const client::Range& range, uint64_t completed) {
    if (completed == 0) {
      if (style.address) PrintNote(absl::StrCat("address: ", OptionsThatReplay(range), ways));
    } else if (shown != nullptr) {
      shown->Update(completed, range.count, style);
    }
  }};
}

}  // namespace variate::cli
