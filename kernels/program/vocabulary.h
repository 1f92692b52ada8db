// The types, operations and draws that programs are made of, as data.
#ifndef VARIATE_KERNELS_PROGRAM_VOCABULARY_H_
#define VARIATE_KERNELS_PROGRAM_VOCABULARY_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/job/families.h"
#include "kernels/program/operations.h"
#include "variate/dtype.h"

namespace variate::program {

// The numbers have the values of their `Dtype`s.
enum class Type : uint8_t { kBool, kFloat32, kFloat64, kInt32, kInt64, kUint32, kUint64 };
inline constexpr int kTypeCount = 7;

template <typename T>
inline constexpr Type kTypeOf = static_cast<Type>(kDtypeOf<T>);
template <>
inline constexpr Type kTypeOf<bool> = Type::kBool;

// How values of the type are stored and sent.
constexpr Dtype DtypeOf(Type type) {
  return type == Type::kBool ? Dtype::kInt32 : static_cast<Dtype>(type);
}

// Calls `visit` with a zero of the type.
template <typename Visitor>
constexpr decltype(auto) VisitType(Type type, Visitor&& visit) {
  return type == Type::kBool ? visit(false) : VisitDtype(DtypeOf(type), visit);
}

// A bit for each `Type`.
enum TypeSet : uint32_t {
  kReals = 0b0000110,
  kIntegers = 0b1111000,
  kNumbers = kReals | kIntegers,
  kBitStrings = kIntegers | 1,
};

constexpr bool Has(TypeSet set, Type type) { return (set >> static_cast<int>(type) & 1) != 0; }

enum class Op : uint32_t {
#define VARIATE_ENUMERATOR(name, ...) k##name,
  VARIATE_OPERATIONS(VARIATE_ENUMERATOR)
#undef VARIATE_ENUMERATOR
};

struct Operation {
  enum Result { kAlike, kTruth };

  // Its name in `variate::ops`.
  std::string_view name;
  std::string_view function;
  int arity;
  TypeSet types;
  Result result;
  int steps;
};

// In the order of `Op`.
inline constexpr Operation kOperations[] = {
#define VARIATE_ROW(name, function, arity, types, result, steps) \
  {#name, function, arity, types, Operation::result, steps},
    VARIATE_OPERATIONS(VARIATE_ROW)
#undef VARIATE_ROW
};

// The operation on constants of `type`, which it must take.
uint64_t Evaluate(Op op, Type type, std::span<const uint64_t> operands);
uint64_t EvaluateCast(Type to, Type from, uint64_t operand);

// One distribution with one type of value.
struct DrawForm {
  std::string_view name;
  Type result;
  // The bounds of `integers` are both included.
  std::span<const FamilyParameter> parameters;
  Type parameter_type;
  int words;
  // At least 10 a word, so that no step budget outlasts a run's words.
  int steps;
  // The table that its sampler reads.
  Table table;
  std::function<Refusal(std::span<const uint64_t> operands)> check;
  // For an `Inverted` draw, which may take fewer parameters.
  std::function<Refusal(std::span<const uint64_t> operands)> check_inverted;
};

// In the order of `ForEachForm`, so the first form with a name is its default.
const std::vector<DrawForm>& DrawForms();

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_VOCABULARY_H_
