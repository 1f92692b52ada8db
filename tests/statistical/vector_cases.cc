#include "tests/statistical/fit_cases.h"

namespace variate {

std::vector<FitCase> VectorCases() { return {}; }

}  // namespace variate
