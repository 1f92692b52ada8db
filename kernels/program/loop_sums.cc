// The part of `Algebra` that sums over a loop's passes.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "kernels/program/algebra.h"

namespace variate::program {
namespace {

// So many logarithms become that of one product.
constexpr size_t kFactorsOfOneLog = 8;
// Of one sum. More would cost registers, and the recursion its stack.
constexpr int kMaxSplits = 24 * kFactorsOfOneLog;

}  // namespace

// A sum that is needed anyway stays whole: its parts may be far larger than it, as in a residual.
void Algebra::Split(Register value, uint32_t key, Register factor, Weights& weights, int& splits) {
  const auto [outer, inner] = Factor(value, depth());
  factor = Multiply(factor, outer);
  const Definition sum = definitions_[inner];
  if (IsOperation(inner, Op::kAdd) && sum.uses <= 1 && ++splits <= kMaxSplits) {
    // The last term goes first, so that a long chain meets the limit.
    Split(sum.operands[1], key, factor, weights, splits);
    return Split(sum.operands[0], key, factor, weights, splits);
  }
  const auto [weight, is_new] = weights[inner].try_emplace(key, factor);
  if (!is_new) {
    const auto [first, second] = std::minmax(weight->second, factor);
    weight->second = Add(first, second);
  }
}

std::vector<Algebra::Group> Algebra::GroupsOf(const Values& increments, bool is_counted) {
  Weights weights;
  for (const auto& [key, increment] : increments) {
    const Register one = Number(TypeOf(increment), 1);
    if (int splits = 0; is_counted) {
      Split(increment, key, one, weights, splits);
    } else {
      weights[increment][key] = one;
    }
  }
  // What is the same at every point is kept apart, so that it can be done once.
  std::map<std::tuple<Values, bool, bool, bool>, size_t> places;
  std::vector<Group> groups;
  for (const auto& [term, own] : weights) {
    const bool is_log = IsOperation(term, Op::kLog) && definitions_[term].depth == depth();
    const auto [place, is_new] =
        places.try_emplace({own, is_log, definitions_[term].varies, Is(term, 1)}, groups.size());
    if (is_new) groups.push_back({own, {}, is_log});
    groups[place->second].terms.push_back(term);
  }
  return groups;
}

std::vector<std::vector<Register>> Algebra::ArgumentsOf(const Group& logs) const {
  std::vector<std::vector<Register>> products;
  for (size_t i = 0; i < logs.terms.size(); ++i) {
    if (i % kFactorsOfOneLog == 0) products.emplace_back();
    products.back().push_back(definitions_[logs.terms[i]].operands[0]);
  }
  return products;
}

Register Algebra::ProductOf(std::span<const Register> factors) {
  if (factors.size() == 1) return factors[0];
  const Register first = ProductOf(factors.first(factors.size() / 2));
  return Plain(Op::kMultiply, {first, ProductOf(factors.subspan(factors.size() / 2))});
}

// Whether they are positive, and no product on the way to theirs is out of reach.
Register Algebra::IsModerate(std::span<const Register> factors) {
  const Type type = TypeOf(factors[0]);
  const auto count = static_cast<int>(factors.size());
  // In doublings. An int holds their sum over any loop.
  const int reach = type == Type::kFloat32 ? std::min(50 * count, 100) : 50 * count;
  const Register least = Number(type, std::ldexp(1, -reach / count));
  Register holds = Plain(Op::kLess, {ProductOf(factors), Number(type, std::ldexp(1, reach))});
  for (const Register each : factors) {
    // 1 + exp(x) is large enough, and a NaN shows in the product.
    const std::vector<Register> terms = definitions_[each].operands;
    if (IsOperation(each, Op::kAdd) && Is(terms[0], 1) &&
        (IsOperation(terms[1], Op::kExp) || IsOperation(terms[1], Op::kExpGap))) {
      continue;
    }
    holds = Plain(Op::kAnd, {holds, Plain(Op::kLess, {least, each})});
  }
  return holds;
}

void Algebra::Invert(std::span<const Register> factors, Register inverse, Values& inverses) {
  if (factors.size() == 1) {
    inverses[factors[0]] = inverse;
    return;
  }
  const std::span first = factors.first(factors.size() / 2);
  const std::span second = factors.subspan(factors.size() / 2);
  Invert(first, Plain(Op::kMultiply, {inverse, ProductOf(second)}), inverses);
  Invert(second, Plain(Op::kMultiply, {inverse, ProductOf(first)}), inverses);
}

void Algebra::ShareDivisions(Register increment) {
  const Type type = TypeOf(increment);
  const Register one = Number(type, 1);
  constexpr auto kDivide = static_cast<uint32_t>(Op::kDivide);
  const auto divide = [&](Register by) { return Pin(Kind::kOperation, type, {one, by}, kDivide); };
  for (const Group& group : GroupsOf({{0, increment}}, /*is_counted=*/true)) {
    if (!group.are_logs) continue;
    for (const std::vector<Register>& factors : ArgumentsOf(group)) {
      if (factors.size() == 1) continue;
      const Register is_moderate = IsModerate(factors);
      Arm together;
      Open();
      Invert(factors, divide(ProductOf(factors)), together.values);
      together.body = Close();
      Arm apart;
      Open();
      for (const Register each : factors) apart.values[each] = divide(each);
      apart.body = Close();
      for (const auto& [factor, inverse] :
           Branch(is_moderate, std::move(together), std::move(apart))) {
        scopes_.back().known.try_emplace({Kind::kOperation, type, kDivide, 0, {one, factor}},
                                         inverse);
      }
    }
  }
}

// The product stays from 1 to 2. It is scaled, and not masked, so that it has a derivative.
void Algebra::AddLogs(const Total& total, std::span<const Register> factors) {
  const Type type = TypeOf(total.sum);
  const bool is_narrow = type == Type::kFloat32;
  const Type word = is_narrow ? Type::kUint32 : Type::kUint64;
  const uint64_t bias = is_narrow ? Format<float>::kBias : Format<double>::kBias;
  const Register fraction_bits =
      Constant(word, is_narrow ? Format<float>::kFractionBits : Format<double>::kFractionBits);
  const Register is_moderate = IsModerate(factors);

  // The usual case takes no branch.
  const Register factor = Select(is_moderate, ProductOf(factors), Number(type, 1));
  const Register grown = Plain(Op::kMultiply, {Read(total.product), factor});
  const Register biased =
      Plain(Op::kShiftRight, {Share(word, {Kind::kBitCast, {grown}, kShiftedBits}), fraction_bits});
  const Register mirrored = Plain(Op::kSubtract, {Constant(word, 2 * bias), biased});
  const Register scale = Share(
      type, {Kind::kBitCast, {Plain(Op::kShiftLeft, {mirrored, fraction_bits})}, kShiftedBits});
  Assign(total.product, Plain(Op::kMultiply, {grown, scale}));
  const Register exponent =
      Plain(Op::kSubtract, {Cast(Type::kInt32, biased), Constant(Type::kInt32, bias)});
  Assign(total.doublings, Plain(Op::kAdd, {Read(total.doublings), exponent}));

  Open();
  Register sum = Read(total.sum);
  for (const Register each : factors) {
    const Register log = Pin(Kind::kOperation, type, {each}, static_cast<uint32_t>(Op::kLog));
    sum = Plain(Op::kAdd, {sum, log});
  }
  Assign(total.sum, sum);
  Instructions apart = Close();
  Branch(is_moderate, {}, {std::move(apart), {}});
}

Algebra::Values Algebra::CloseLoop(uint32_t label, const std::vector<Carried>& carried,
                                   const Values& increments, std::optional<double> passes) {
  const std::vector<Group> groups = GroupsOf(increments, passes.has_value());
  const auto counts = [&](const Group& group) { return passes && Is(group.terms[0], 1); };
  std::vector<Carried> starts = carried;
  const auto start = [&](Type type, double first) {
    const Register value = Number(type, first);
    return starts.emplace_back(NewVariable(type), value).variable;
  };
  std::vector<Total> totals;
  for (const Group& group : groups) {
    const Type type = TypeOf(group.terms[0]);
    Total& total = totals.emplace_back(start(type, 0));
    if (group.are_logs) {
      total.product = start(type, 1);
      total.doublings = start(Type::kInt32, 0);
      for (const std::vector<Register>& factors : ArgumentsOf(group)) AddLogs(total, factors);
    } else if (!counts(group)) {
      Register sum = Read(total.sum);
      for (const Register term : group.terms) sum = Plain(Op::kAdd, {sum, term});
      Assign(total.sum, sum);
    }
  }
  for (const Carried& each : carried) Assign(each.variable, each.next);
  Instructions body = Close();
  for (const Carried& each : starts) Assign(each.variable, each.first);
  scopes_.back().list.push_back({.kind = Kind::kLoop, .index = label, .body = std::move(body)});

  Values results;
  for (const auto& [key, increment] : increments) results[key] = Number(TypeOf(increment), 0);
  for (size_t i = 0; i < groups.size(); ++i) {
    const Type type = TypeOf(totals[i].sum);
    Register sum = counts(groups[i]) ? Number(type, *passes) : Read(totals[i].sum);
    if (groups[i].are_logs) {
      const Register log = Plain(Op::kLog, {Read(totals[i].product)});
      const Register doublings = Cast(type, Read(totals[i].doublings));
      sum = Add(sum, Add(log, Multiply(doublings, Number(type, std::numbers::ln2))));
    }
    for (const auto& [key, weight] : groups[i].weights) {
      results[key] = Add(results[key], Multiply(weight, sum));
    }
  }
  return results;
}

}  // namespace variate::program
