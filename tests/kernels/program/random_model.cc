#include <functional>
#include <numeric>
#include <utility>

#include "tests/kernels/program/model.h"
#include "tests/kernels/program/random_expressions.h"

namespace variate::program::model {
namespace {

using List = std::vector<Statement>;

constexpr int kMaxPasses = 6;
constexpr int kMaxArrays = 16;
// The first variable is an output that values are mixed into, so that few go unseen.
constexpr size_t kDigest = 0;

Statement Do(Expression expression) { return {Statement::kExpression, {std::move(expression)}}; }

class Generator {
 public:
  Generator(Model& model, uint64_t seed) : model_(model), random_(model, seed) {}

  void Generate(int statements) {
    random_.fault_odds = random_.Among({8, 50, 1 << 30, 1 << 30});
    List& body = model_.body;
    body.push_back(Declare({Variable::kOutput, Type::kUint64, {}, false}, {}));
    for (int i = 0; i < 2; ++i) {
      const Type type = random_.AnyType();
      body.push_back(
          Declare({Variable::kParameter, type, {}, false, {random_.Literal(type).number}}, {}));
      body.push_back(Input());
      body.push_back(Storage(Variable::kOutput));
      body.push_back(Storage(Variable::kLocal));
    }
    for (left_ = statements; left_ > 0;) {
      if (random_.OneIn(model_.functions.empty() ? 2 : 8)) {
        body.push_back(Define());
      } else if (model_.variables.size() < 30 && random_.OneIn(10)) {
        body.push_back(Storage(Variable::kOutput));
      } else {
        Add(body, 3);
      }
    }
    ObserveFrom(1, body);
  }

 private:
  Statement Declare(Variable variable, std::vector<Expression> values) {
    random_.visible.push_back(model_.variables.size());
    model_.variables.push_back(std::move(variable));
    return {.kind = Statement::kDeclare,
            .expressions = std::move(values),
            .number = random_.visible.back()};
  }

  std::vector<uint32_t> Shape() {
    return random_.Among<std::vector<uint32_t>>({{1}, {4}, {6}, {7}, {3, 6}, {6, 2}, {2, 3, 2}});
  }

  static size_t CountOf(const std::vector<uint32_t>& shape) {
    return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
  }

  Statement Input() {
    Variable input = {Variable::kInput, static_cast<Type>(1 + random_.Below(6)), Shape(), false};
    while (input.values.size() < CountOf(input.shape)) {
      input.values.push_back(random_.Literal(input.type).number);
    }
    return Declare(std::move(input), {});
  }

  Statement Storage(Variable::Role role) {
    Variable variable = {role, random_.AnyType()};
    if (arrays_ < kMaxArrays && random_.OneIn(3)) {
      variable.shape = Shape();
      ++arrays_;
    }
    variable.is_writable = !random_.OneIn(5);
    std::vector<Expression> values;
    for (size_t left = random_.Below(5); left > 0 && values.size() < CountOf(variable.shape);
         --left) {
      values.push_back(random_.AnyOrLiteral(2));
    }
    return Declare(std::move(variable), std::move(values));
  }

  Statement Observe(Expression value) {
    if (Has(kReals, value.type)) value = BitCastOf(std::move(value));
    const Expression digest = random_.Place(kDigest, 0);
    return Do(Assignment("=", digest,
                         Binary("+", std::move(value), Binary("*", digest, Integer(1000003)))));
  }

  void ObserveFrom(size_t first, List& list) {
    for (size_t i = first; i < random_.visible.size(); ++i) {
      list.push_back(Observe(random_.Place(random_.visible[i], 0)));
    }
  }

  List Block(int depth, List list = {}) {
    const size_t outer = random_.visible.size();
    for (int count = 1 + random_.Below(3); count > 0; --count) Add(list, depth);
    if (!random_.OneIn(5)) ObserveFrom(outer, list);
    if (random_.OneIn(in_function_ ? 4 : 10)) list.push_back(Jump());
    random_.visible.resize(outer);
    return list;
  }

  Statement Return() {
    if (!result_) return {Statement::kReturn};
    return {Statement::kReturn, {random_.AnyOrLiteral(2)}};
  }

  Statement Jump() {
    if (in_loop_ && !random_.OneIn(in_function_ ? 2 : 5)) {
      return {random_.Among({Statement::kBreak, Statement::kContinue})};
    }
    // Most runs should see most of the program.
    return in_function_ ? Return() : Statement{Statement::kIf, {random_.Rarely()}, {Return()}};
  }

  Statement Define() {
    const size_t outer = random_.visible.size();
    const int outer_work = std::exchange(random_.work, 0);
    Function function;
    if (!random_.OneIn(4)) function.result = random_.AnyType();
    for (int count = random_.Below(4); count > 0; --count) {
      Variable parameter = {Variable::kLocal, random_.AnyType()};
      if (!random_.OneIn(3)) {
        const Variable& like = model_.variables[random_.visible[random_.Below(outer)]];
        parameter = {Variable::kAlias, like.type, {}, like.is_writable};
        if (!like.shape.empty() && !random_.OneIn(3)) parameter.shape = {0};
      }
      function.parameters.push_back(Declare(std::move(parameter), {}).number);
    }
    result_ = function.result;
    in_function_ = true;
    function.body = Block(2);
    if (result_) function.body.push_back(Return());
    result_.reset();
    in_function_ = false;
    random_.visible.resize(outer);
    random_.function_work.push_back(std::exchange(random_.work, outer_work));
    model_.functions.push_back(std::move(function));
    return {.kind = Statement::kDefine, .number = model_.functions.size() - 1};
  }

  // Declares a copy of a variable in `list`, and gives statements that read the copy and change the
  // variable. In a loop, they tell the two apart.
  List UseCopy(List& list) {
    const std::optional<size_t> source = random_.AnyVariable(
        [](const Variable& variable) { return variable.is_writable && variable.shape.empty(); });
    if (!source) return {};
    const Expression original = random_.Place(*source, 0);
    list.push_back(Declare({Variable::kLocal, original.type, {}, false}, {original}));
    random_.visible.pop_back();
    return {Observe(random_.Place(list.back().number, 0)),
            Do(Assignment("+=", original, Integer(1)))};
  }

  // The counter stays from 0 to 5 in the body, unless the body hurries it.
  void AddLoop(List& list, int depth) {
    List body = random_.OneIn(4) ? UseCopy(list) : List();
    const bool was_in_loop = std::exchange(in_loop_, true);
    random_.repeats *= kMaxPasses;
    const Type type = random_.Among({Type::kInt32, Type::kInt32, Type::kInt64, Type::kUint32});
    const bool is_for = !random_.OneIn(3);
    const bool descends = is_for && type != Type::kUint32 && random_.OneIn(3);
    const Statement start = Declare({Variable::kLocal, type, {}, false},
                                    {Integer(random_.Below(descends ? kMaxPasses : 2))});
    const Expression counter = random_.Place(start.number, 0);
    Expression bound = Integer(random_.Below(kMaxPasses));
    if (!is_for || random_.OneIn(3)) bound = Binary("&", random_.AnyInteger(1), Integer(3));
    if (random_.OneIn(4) || descends) bound = Cast(Type::kInt64, std::move(bound));

    Statement loop;
    if (is_for) {
      const std::string test = descends ? random_.Among({">", ">="}) : random_.Among({"<", "<="});
      loop = {Statement::kFor, {Binary(test, counter, std::move(bound))}, {}, {start}};
      loop.expressions.push_back(
          Assignment(descends ? "-=" : "+=", counter, Integer(1 + random_.Below(2))));
      if (random_.OneIn(4)) loop.expressions.push_back(random_.Change(1));
      if (!descends && random_.OneIn(random_.fault_odds)) {
        const Expression leap = Binary("*", random_.Rarely(), Integer(2 * kMaxPasses));
        body.push_back(Do(Assignment("+=", counter, leap)));
      }
    } else {
      list.push_back(start);
      const Expression next = {Expression::kIncrement, type, "++", {counter}, random_.Below(2)};
      loop = {random_.Among({Statement::kWhile, Statement::kDoWhile}),
              {Binary("<", next, std::move(bound))}};
    }
    random_.counters.push_back(start.number);
    loop.body = Block(depth - 1, std::move(body));
    random_.counters.pop_back();
    if (is_for) random_.visible.pop_back();
    list.push_back(std::move(loop));
    random_.repeats /= kMaxPasses;
    in_loop_ = was_in_loop;
  }

  Statement Failure() {
    if (!random_.OneIn(6)) {
      return Do({Expression::kAssert,
                 Type::kBool,
                 "assert",
                 {Binary("==", random_.Rarely(), Integer(0))}});
    }
    return {Statement::kIf, {random_.Rarely()}, {{Statement::kEndless}}};
  }

  Statement If(int depth) {
    Statement branch = {Statement::kIf, {random_.Condition(2)}};
    branch.body = random_.OneIn(4) ? List{Jump()} : Block(depth - 1);
    if (random_.OneIn(2)) branch.other = Block(depth - 1);
    return branch;
  }

  void Add(List& list, int depth) {
    --left_;
    if (random_.OneIn(random_.fault_odds)) list.push_back(Failure());
    const uint32_t choice = random_.Below(depth > 0 && left_ > 0 ? 15 : 10);
    if (choice >= 13 && random_.repeats <= kMaxPasses) return AddLoop(list, depth);
    if (choice >= 10) {
      list.push_back(If(depth));
    } else if (choice >= 8) {
      std::optional<Expression> call = random_.Call(1, false);
      list.push_back(Do(call ? *std::move(call) : random_.Change(1)));
    } else if (choice >= 6) {
      list.push_back(Observe(random_.Any(3)));
    } else if (choice >= 3) {
      list.push_back(Do(random_.Change(2)));
    } else if (random_.OneIn(6)) {
      const Type type = random_.AnyType();
      list.push_back(
          Declare({Variable::kConst, type, {}, false}, {random_.Literal(random_.AnyType())}));
    } else {
      list.push_back(Storage(Variable::kLocal));
    }
  }

  Model& model_;
  RandomExpressions random_;
  int left_ = 0;
  int arrays_ = 0;
  bool in_loop_ = false;
  bool in_function_ = false;
  std::optional<Type> result_;
};

}  // namespace

Model RandomModel(uint64_t seed, int statements) {
  Model model;
  Generator(model, seed).Generate(statements);
  Print(model);
  return model;
}

}  // namespace variate::program::model
