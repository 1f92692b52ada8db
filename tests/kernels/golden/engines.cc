#include "tests/kernels/backends.h"
#include "tests/kernels/golden_cases.h"

namespace variate {

std::vector<GoldenCase> EngineGoldenCases() { return {}; }

}  // namespace variate
