// Tells the user, on standard error, where a draw starts and how far it has come.
#ifndef VARIATE_CLIENT_CLI_PROGRESS_H_
#define VARIATE_CLIENT_CLI_PROGRESS_H_

#include <functional>
#include <string>

#include "variate/client/options.h"
#include "variate/client/source.h"

namespace variate::cli {

struct ProgressStyle {
  // Print the address as soon as it is known, so that even a failed run names the range it took.
  bool address = true;
  // On a terminal, show a bar if the call lasts.
  bool bar = true;
  // Whether the count is of samples that all take as long, so that their rate means something.
  bool rate = true;
  // If set, it is asked at each redraw. What it returns takes the place of the rate.
  std::function<std::string()> estimate = {};
};

// Options for one call that draws from `source`. Destroying them erases the bar.
client::CallOptions ShowProgress(const v1::Source& source, const ProgressStyle& style = {});

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_PROGRESS_H_
