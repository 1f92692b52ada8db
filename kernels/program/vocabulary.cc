#include "kernels/program/vocabulary.h"

#include <utility>

#include "absl/base/no_destructor.h"

namespace variate::program {
namespace {

// Calls `use` with the first kCount operands, as values of type T.
template <typename T, int kCount>
auto Unpack(std::span<const uint64_t> operands, auto use) {
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return use(FromBits<T>(operands[kIndex])...);
  }(std::make_index_sequence<kCount>());
}

template <TypeSet kTypes, int kArity>
uint64_t Apply(Type type, std::span<const uint64_t> operands, auto operation) {
  return VisitType(type, [&]<typename T>(T) -> uint64_t {
    if constexpr (Has(kTypes, kTypeOf<T>)) {
      return ToBits(ops::Canonical(Unpack<T, kArity>(operands, operation)));
    }
    return 0;
  });
}

template <typename Distribution, typename Family>
DrawForm Describe(const Family& family) {
  using P = ParameterOf<Distribution>;
  const auto table_of = [](const auto& sampler) { return sampler.kTable; };
  const auto make = [](auto... members) { return Distribution{members...}; };
  constexpr uint64_t kZeros[Family::kArity + 1] = {};
  return {.name = family.name,
          .result = kTypeOf<typename Distribution::Value>,
          .parameters = family.parameters,
          .parameter_type = kTypeOf<P>,
          .words = Distribution::kDrawWords,
          .steps = 30 * Distribution::kDrawWords * Distribution::kDrawWords,
          .table = WithDrawSampler(Unpack<P, Family::kArity>(kZeros, make), table_of),
          .check =
              [=](std::span<const uint64_t> operands) {
                return Unpack<P, Family::kArity>(operands, make).Check();
              },
          .check_inverted =
              [=](std::span<const uint64_t> operands) {
                if constexpr (InvertsDirectly<Distribution>) {
                  return Inverted<Distribution>{Unpack<P, Family::kArity>(operands, make)}.Check();
                } else {
                  return Refusal();
                }
              }};
}

}  // namespace

uint64_t Evaluate(Op op, Type type, std::span<const uint64_t> operands) {
  switch (op) {
#define VARIATE_CASE(name, function, arity, types, ...) \
  case Op::k##name:                                     \
    return Apply<types, arity>(type, operands, [](auto... x) { return ops::name(x...); });
    VARIATE_OPERATIONS(VARIATE_CASE)
#undef VARIATE_CASE
  }
  return 0;
}

uint64_t EvaluateCast(Type to, Type from, uint64_t operand) {
  return VisitType(to, [&]<typename To>(To) {
    return VisitType(from, [&]<typename From>(From) {
      return ToBits(ops::Canonical(ops::Cast<To>(FromBits<From>(operand))));
    });
  });
}

const std::vector<DrawForm>& DrawForms() {
  static const absl::NoDestructor<std::vector<DrawForm>> kForms([] {
    std::vector<DrawForm> forms;
    ForEachForm([&](const auto& family, auto form) {
      forms.push_back(Describe<typename decltype(form)::type>(family));
    });
    return forms;
  }());
  return *kForms;
}

}  // namespace variate::program
