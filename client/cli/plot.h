// Histograms in the terminal.
#ifndef VARIATE_CLIENT_CLI_PLOT_H_
#define VARIATE_CLIENT_CLI_PLOT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "variate/client/client.h"

namespace variate::cli {

// Refuses a program whose samples have several numbers.
absl::Status CheckPlottable(client::Client& client, const client::Source& source);

// Up to `most` bins for values of which `summary` has the mean, variance, minimum and maximum.
// Integers get bins of a whole width, and far outliers are left out. None if no value is finite.
std::optional<client::Reduction::Bins> ChooseBins(const client::Reduced& summary, uint32_t most);
// The same for the values from `low` to `high`.
std::optional<client::Reduction::Bins> BinsBetween(double low, double high, Dtype dtype,
                                                   uint32_t most);

// A line for each bin: its share of the samples, its exact probability for a distribution, and a
// bar that marks them.
std::vector<std::string> PlotHistogram(const client::Source& source,
                                       const client::Reduced& reduced);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_PLOT_H_
