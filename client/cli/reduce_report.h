// Prints what a reduction found.
#ifndef VARIATE_CLIENT_CLI_REDUCE_REPORT_H_
#define VARIATE_CLIENT_CLI_REDUCE_REPORT_H_

#include <span>
#include <string>
#include <vector>

#include "client/cli/report.h"
#include "variate/client/reduction.h"

namespace variate::cli {

// `columns` name a table's columns, if those are the segments.
Json ReductionJson(const client::Reduced& reduced, const std::vector<std::string>& columns);
void PrintReduction(const client::Reduced& reduced, const std::vector<std::string>& columns,
                    bool with_bins);

// One short line, with the mean and its error first.
std::string EstimatesText(std::span<const v1::ReduceResult> estimates);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_REDUCE_REPORT_H_
