#include "kernels/program/partials.h"

#include <algorithm>
#include <array>
#include <numbers>

namespace variate::program {
namespace {

using std::numbers::pi;

// A register that can be written into formulas.
struct Term {
  Term Of(double value) const { return {maker, maker->Number(maker->TypeOf(held), value)}; }
  Term Apply(Op op) const { return {maker, maker->Operate(op, {held})}; }
  Term Apply(Op op, Term second) const { return {maker, maker->Operate(op, {held, second.held})}; }
  // `chosen` if this is below `bound`.
  Term Below(Term bound, Term chosen, Term other) const {
    return {maker, maker->Select(Apply(Op::kLess, bound).held, chosen.held, other.held)};
  }
  // `value`, except that it is `instead` if this is zero.
  Term UnlessZero(Term value, Term instead) const {
    return {maker, maker->Select(Apply(Op::kEqual, Of(0)).held, instead.held, value.held)};
  }

  Arithmetic* maker;
  Register held;
};

Term operator+(Term a, Term b) { return a.Apply(Op::kAdd, b); }
Term operator-(Term a, Term b) { return a.Apply(Op::kSubtract, b); }
Term operator*(Term a, Term b) { return a.Apply(Op::kMultiply, b); }
Term operator/(Term a, Term b) { return a.Apply(Op::kDivide, b); }
Term operator-(Term a) { return a.Apply(Op::kNegate); }
Term operator+(double a, Term b) { return b.Of(a) + b; }
Term operator-(double a, Term b) { return b.Of(a) - b; }
Term operator*(double a, Term b) { return b.Of(a) * b; }
Term operator/(double a, Term b) { return b.Of(a) / b; }

// Six steps of the recurrence, taken in pairs, then Stirling's series; and the reflection below 0.
// The error is under 1e-10.
Term Digamma(Term x) {
  const Term a = x.Below(x.Of(0), 1 - x, x);
  const Term pair = a * (5 + a);
  const Term steps = (5 + 2 * a) * (1 / pair + 1 / (4 + pair) + 1 / (6 + pair));
  const Term far = 6 + a;
  const Term inverse = 1 / far;
  const Term square = inverse * inverse;
  Term series = x.Of(1.0 / 132);
  for (const double term : {1.0 / 240, 1.0 / 252, 1.0 / 120, 1.0 / 12}) {
    series = term - square * series;
  }
  const Term of_a = far.Apply(Op::kLog) - 0.5 * inverse - square * series - steps;
  return x.Below(x.Of(0), of_a - pi * x.Apply(Op::kCosPi) / x.Apply(Op::kSinPi), of_a);
}

// `x` and `y` are the first two operands.
std::optional<Term> Rule(Op op, Term x, Term y, Term result, size_t which) {
  const bool first = which == 0;
  const Term zero = x.Of(0);
  const Term one = x.Of(1);
  const auto sign = [&](Term of) { return of.Below(zero, x.Of(-1), one); };
  // An operand that lies right on a pole of the slope is held there, as by a zero in the data.
  const auto over = [&](Term above, Term below) { return below.UnlessZero(above / below, zero); };
  // clang-format off
  switch (op) {
    case Op::kAdd:       return one;
    case Op::kSubtract:  return first ? one : -one;
    case Op::kNegate:    return -one;
    case Op::kMultiply:  return first ? y : x;
    case Op::kFma:       return which == 2 ? one : first ? y : x;
    case Op::kDivide:    return first ? 1 / y : -(result * (1 / y));
    case Op::kMagnitude: return sign(x);
    case Op::kSmaller:   return first ? x.Below(y, one, zero) : x.Below(y, zero, one);
    case Op::kLarger:    return first ? x.Below(y, zero, one) : x.Below(y, one, zero);
    case Op::kCopySign:  return first ? sign(x) * one.Apply(Op::kCopySign, y) : zero;
    case Op::kSqrt:      return over(x.Of(0.5), result);
    case Op::kExp:       return result;
    case Op::kExpm1:     return x.Apply(Op::kExp);
    case Op::kExp2:      return std::numbers::ln2 * result;
    case Op::kExpGap:    return (first ? 1 : -1) * (x.Below(y, one, -one) * result);
    case Op::kLog:       return 1 / x;
    case Op::kLog1p:     return 1 / (1 + x);
    case Op::kLog2:      return std::numbers::log2e / x;
    case Op::kLog10:     return std::numbers::log10e / x;
    case Op::kPow:       return first ? x.UnlessZero(y * x.Apply(Op::kPow, -1 + y),
                                                     (-1 + y).UnlessZero(zero, one))
                                      : zero.Below(x, result * x.Apply(Op::kLog), zero);
    case Op::kHypot:     return over(first ? x : y, result);
    case Op::kFmod:      return first ? one : ((result - x) / y).Apply(Op::kRound);
    case Op::kSin:       return x.Apply(Op::kCos);
    case Op::kCos:       return -x.Apply(Op::kSin);
    case Op::kTan:       return 1 + result * result;
    case Op::kSinPi:     return pi * x.Apply(Op::kCosPi);
    case Op::kCosPi:     return -pi * x.Apply(Op::kSinPi);
    case Op::kAsin:      return over(one, (1 - x * x).Apply(Op::kSqrt));
    case Op::kAcos:      return over(-one, (1 - x * x).Apply(Op::kSqrt));
    case Op::kAtan:      return 1 / (1 + x * x);
    case Op::kAtan2:     return over(first ? y : -x, x * x + y * y);
    case Op::kSinh:      return x.Apply(Op::kCosh);
    case Op::kCosh:      return x.Apply(Op::kSinh);
    case Op::kTanh:      return 1 - result * result;
    case Op::kErf:       return 2 * std::numbers::inv_sqrtpi * (-(x * x)).Apply(Op::kExp);
    case Op::kErfc:      return -2 * std::numbers::inv_sqrtpi * (-(x * x)).Apply(Op::kExp);
    case Op::kLgamma:    return Digamma(x);
    default:             return std::nullopt;
  }
  // clang-format on
}

}  // namespace

std::optional<Register> PartialOf(Arithmetic& arithmetic, Op op, std::span<const Register> operands,
                                  Register result, size_t which) {
  const Term x = {&arithmetic, operands[0]};
  const Term y = {&arithmetic, operands[operands.size() > 1 ? 1 : 0]};
  const std::optional<Term> partial = Rule(op, x, y, {&arithmetic, result}, which);
  if (!partial) return std::nullopt;
  return partial->held;
}

bool LevelsOff(Op op, size_t which) {
  using enum Op;
  if (op == kDivide) return which == 1;
  return std::ranges::count(std::array{kSmaller, kLarger, kExp, kExpm1, kExp2, kExpGap, kPow, kAtan,
                                       kAtan2, kTanh, kErf, kErfc},
                            op) > 0;
}

}  // namespace variate::program
