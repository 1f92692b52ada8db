// Samples that are vectors have their digests in vectors/vector_test.cc.
#include "tests/kernels/golden_cases.h"
#include "tests/kernels/vectors/sources.h"

namespace variate {

std::vector<GoldenCase> VectorGoldenCases() {
  const auto of = [](Dtype dtype, size_t size) {
    return As(dtype, CategoricalOf(Tabulated(size, [](size_t i) { return i % 7; })));
  };
  return {
      {"categorical_int32",
       of(Dtype::kInt32, 1000),
       {10, 0, 1000},
       0x95f397452aca7f10,
       0x7f2b69cce89a0c9f},
      {"categorical_int64",
       of(Dtype::kInt64, 4095),
       {10, 0, 1000},
       0x9521431844290875,
       0x22bb56d00aea9ef},
      {"long_categorical_int32",
       of(Dtype::kInt32, 100'000),
       {10, 0, 1000},
       0xa0ac88c164ba685,
       0xa674bd3b60817ffd},
      {"long_categorical_int64",
       of(Dtype::kInt64, 4096),
       {10, 0, 1000},
       0x1f7509be49f3ccaf,
       0x3630f4916dafc23b},
  };
}

}  // namespace variate
