// Compiled as kernels/cpu/kernels.cc is.
#include <utility>

#include "kernels/cpu/program/rows.h"
#include "kernels/cpu/program/steps.h"

namespace variate::cpu {
namespace HWY_NAMESPACE {
namespace {

using program::kTypeOf;

// How a row holds a T.
template <typename T>
using Stored = Either<kSame<T, bool>, uint32_t, T>;

template <typename T>
VARIATE_INLINE void StoreAt(Lanes<T> values, void* row, int first) {
  values.Store(static_cast<T*>(row) + first);
}

template <typename U>
VARIATE_INLINE void StoreAt(Mask<U> mask, void* row, int first) {
  StoreAt(Convert<uint32_t>(Select(mask, Lanes<U>(1), Lanes<U>(0))), row, first);
}

// `Function` takes vectors where it can.
template <typename Function, typename T, int... kOperand>
void Apply(void* result, const void* const* operands, const RunSet& runs) {
  const T* const rows[] = {static_cast<const T*>(operands[kOperand])...};
  if constexpr (requires { Function()(LoadAt<T>(rows[kOperand], 0)...); }) {
    ForEachVector(runs, [&](int first, uint32_t) __attribute__((always_inline)) {
      StoreAt(Function()(LoadAt<T>(rows[kOperand], first)...), result, first);
    });
  } else {
    auto* values = static_cast<Stored<decltype(Function()(rows[kOperand][0]...))>*>(result);
    runs.ForEach([&](int run) { values[run] = Function()(rows[kOperand][run]...); });
  }
}

template <typename Function, typename T, int... kOperand>
constexpr Compute ApplyTo(std::integer_sequence<int, kOperand...>) {
  return Apply<Function, Stored<T>, kOperand...>;
}

template <typename To>
struct CastTo {
  template <Scalar From>
  VARIATE_INLINE To operator()(From x) const {
    return ops::Cast<To>(x);
  }

  // Highway rounds these as a scalar conversion does, on every instruction set.
  template <typename From>
    requires(Real<To> && (Real<From> || sizeof(From) == 4))
  VARIATE_INLINE Lanes<To> operator()(Lanes<From> x) const {
    return Convert<To>(x);
  }

  template <Integer From>
    requires Integer<To>
  VARIATE_INLINE Lanes<To> operator()(Lanes<From> x) const {
    if constexpr (sizeof(To) > sizeof(From)) {
      return BitCast<To>(Convert<Either<Signed<From>, int64_t, uint64_t>>(x));
    } else {
      return BitCast<To>(Convert<UintOf<To>>(BitCast<UintOf<From>>(x)));
    }
  }
};

struct MakeCanonical {
  template <typename V>
  VARIATE_INLINE V operator()(V x) const {
    return ops::Canonical(x);
  }
};

template <typename U>
void Choose(void* result, const void* const* operands, const RunSet& runs) {
  const void* const rows[] = {operands[0], operands[1], operands[2]};
  ForEachVector(runs, [&](int first, uint32_t) {
    const auto fails = Convert<U>(LoadAt<uint32_t>(rows[0], first)) == Lanes<U>(0);
    StoreAt(Select(fails, LoadAt<U>(rows[2], first), LoadAt<U>(rows[1], first)), result, first);
  });
}

template <typename U>
void Assign(void* result, const void* const* operands, const RunSet& runs) {
  const void* const row = operands[0];
  ForEachVector(runs, [&](int first, uint32_t lanes) __attribute__((always_inline)) {
    Lanes<U> values = LoadAt<U>(row, first);
    if (lanes != Flags::kAll) values = Select(MaskOf<U>(lanes), values, LoadAt<U>(result, first));
    StoreAt(values, result, first);
  });
}

RunSet WhereHolds(const void* row, const RunSet& runs) {
  RunSet holding;
  ForEachVector(runs, [&](int first, uint32_t lanes) {
    const uint32_t fails = Holds(LoadAt<uint32_t>(row, first) == Lanes<uint32_t>(0)).bits;
    holding.group[first / kGroupRuns] |= (lanes & ~fails) << first % kGroupRuns;
  });
  return holding;
}

bool IsEvenRow(const void* row, const RunSet& runs) { return IsEven<uint32_t>(row, runs); }

#define VARIATE_FUNCTION(name, ...)                                                \
  struct name##Function {                                                          \
    VARIATE_INLINE auto operator()(auto... x) const -> decltype(ops::name(x...)) { \
      return ops::name(x...);                                                      \
    }                                                                              \
  };
VARIATE_OPERATIONS(VARIATE_FUNCTION)
#undef VARIATE_FUNCTION

// Angles are nearly always small enough for the forms that take vectors.
template <program::Op kOp, typename Function, typename T>
void OfAngles(void* result, const void* const* operands, const RunSet& runs) {
  RunSet huge;
  ForEachVector(runs, [&](int first, uint32_t lanes) {
    const Lanes<T> x = LoadAt<T>(operands[0], first);
    using enum program::Op;
    StoreAt(kOp == kSin   ? ModerateSin(x)
            : kOp == kCos ? ModerateCos(x)
                          : ModerateTan(x),
            result, first);
    const uint32_t moderate = Holds(Abs(x) < Lanes<T>(kModerateAngle<T>)).bits;
    huge.group[first / kGroupRuns] |= (lanes & ~moderate) << first % kGroupRuns;
  });
  Apply<Function, T, 0>(result, operands, huge);
}

template <typename Function, program::Op kOp, typename T>
constexpr void AddOperation(ComputeSteps& steps) {
  constexpr program::Operation kOperation = program::kOperations[static_cast<int>(kOp)];
  Compute& step = steps.operate[static_cast<int>(kOp)][static_cast<int>(kTypeOf<T>)];
  using enum program::Op;
  if constexpr (Real<T> && (kOp == kSin || kOp == kCos || kOp == kTan)) {
    step = OfAngles<kOp, Function, T>;
  } else if constexpr (Has(kOperation.types, kTypeOf<T>)) {
    step = ApplyTo<Function, T>(std::make_integer_sequence<int, kOperation.arity>());
  }
}

template <typename T, typename... Other>
constexpr void AddType(ComputeSteps& steps) {
#define VARIATE_ADD(name, ...) AddOperation<name##Function, program::Op::k##name, T>(steps);
  VARIATE_OPERATIONS(VARIATE_ADD)
#undef VARIATE_ADD
  constexpr int kType = static_cast<int>(kTypeOf<T>);
  ((steps.cast[kType][static_cast<int>(kTypeOf<Other>)] = Apply<CastTo<T>, Stored<Other>, 0>), ...);
  using U = UintOf<Stored<T>>;
  steps.move[kType] = {Apply<MakeCanonical, Stored<T>, 0>, Choose<U>, Assign<U>};
}

template <typename... T>
constexpr ComputeSteps MakeSteps() {
  ComputeSteps steps = {};
  (AddType<T, T...>(steps), ...);
  steps.holds = WhereHolds;
  steps.is_even = IsEvenRow;
  return steps;
}

}  // namespace
}  // namespace HWY_NAMESPACE

namespace VARIATE_CPU_SET {
extern constinit const ComputeSteps kComputeSteps =
    HWY_NAMESPACE::MakeSteps<bool, float, double, int32_t, int64_t, uint32_t, uint64_t>();
}

}  // namespace variate::cpu
