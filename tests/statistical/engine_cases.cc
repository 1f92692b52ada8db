#include "tests/statistical/fit_cases.h"

namespace variate {

std::vector<FitCase> EngineCases() { return {}; }

}  // namespace variate
