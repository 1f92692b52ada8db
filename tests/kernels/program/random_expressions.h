// The expressions of a random program.
#ifndef VARIATE_TESTS_KERNELS_PROGRAM_RANDOM_EXPRESSIONS_H_
#define VARIATE_TESTS_KERNELS_PROGRAM_RANDOM_EXPRESSIONS_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "tests/kernels/program/model.h"

namespace variate::program::model {

Expression Integer(int value);
Expression Binary(const std::string& symbol, Expression left, Expression right);
Expression Cast(Type type, Expression value);
Expression Assignment(const std::string& symbol, Expression place, Expression value);
Expression BitCastOf(Expression value);

// No two random choices are made in the arguments of one call, whose order C++ leaves open.
class RandomExpressions {
 public:
  RandomExpressions(Model& model, uint64_t seed) : model_(model), engine_(seed) {}

  uint32_t Below(size_t limit) { return engine_() % limit; }
  bool OneIn(int odds) { return Below(odds) == 0; }
  template <typename T>
  T Among(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }
  Type AnyType() { return static_cast<Type>(Below(kTypeCount)); }
  std::optional<size_t> AnyVariable(const std::function<bool(const Variable&)>& fits);

  // Never negative.
  Expression Literal(Type type);
  // Never a constant, so that no fault becomes a compile error.
  Expression Any(int depth);
  Expression AnyOrLiteral(int depth);
  Expression AnyInteger(int depth);
  Expression Condition(int depth);
  // Holds in about one run of a hundred.
  Expression Rarely();
  Expression Change(int depth);
  std::optional<Expression> Call(int depth, bool needs_value);
  // With indices for all but the last `axes_left` axes.
  Expression Place(size_t variable, int depth, size_t axes_left = 0);

  std::vector<size_t> visible;
  // The loops' counters among them.
  std::vector<size_t> counters;
  // One in this many operations that can fail has runs in which it does.
  int fault_odds = 1;

  // The nodes that each finished function evaluates at most, and the same for what is being made.
  std::vector<int> function_work;
  int work = 0;
  // The most times that the enclosing loops repeat what is being made.
  int repeats = 1;

 private:
  Expression Leaf();
  Expression Index(size_t variable, size_t axis, int depth);
  Expression Arithmetic(int depth);
  // The right operand for `symbol`.
  Expression Operand(const std::string& symbol, const Expression& left, int depth);
  Expression Math(int depth);
  Expression Draw(int depth);
  Expression Spoiled(Expression safe, Expression harmful);

  Model& model_;
  std::mt19937_64 engine_;
};

}  // namespace variate::program::model

#endif  // VARIATE_TESTS_KERNELS_PROGRAM_RANDOM_EXPRESSIONS_H_
