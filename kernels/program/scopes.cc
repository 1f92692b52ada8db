#include "kernels/program/scopes.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "kernels/program/builtins.h"

namespace variate::program {
namespace {

// Levenshtein's, a row at a time.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t cost = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])});
      diagonal = std::exchange(row[j], cost);
    }
  }
  return row.back();
}

constexpr std::pair<std::string_view, std::string_view> kAdvice[] = {
    {"rand", "draw with uniform(), integers(n) or bits32()"},
    {"random", "draw with uniform(), integers(n) or bits32()"},
    {"srand", "the seed comes with the request"},
    {"malloc", "declare an array of a fixed size, as in 'float a[16];'"},
    {"exit", "'return;' at the top level ends the run"},
    {"print", "assign the value to an output, declared as in 'output double y;'"},
    {"size", "an array's length is len(a)"},
    {"length", "an array's length is len(a)"},
    {"threadIdx", "'row' is the run's number"}};

}  // namespace

void Scopes::RefuseEarlyCall(const Expression& call) const {
  const auto found = announced_.find(call.text);
  if (found == announced_.end()) return;
  Fail(call.at, "'", call.text, "' is defined on line ", found->second,
       "; define it before its first use");
}

void Scopes::Declare(Symbol& symbol) {
  if (symbol.kind == Symbol::kFunction) announced_.erase(symbol.name);
  const auto [place, is_new] = scopes_.back().try_emplace(symbol.name, &symbol);
  if (is_new) return;
  Fail(symbol.at, "'", symbol.name, "' is already declared, on line ", place->second->at.line,
       "; choose another name");
}

Symbol* Scopes::Find(std::string_view name) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->find(name); found != scope->end()) return found->second;
  }
  return nullptr;
}

std::vector<std::string_view> Scopes::FunctionNames() const {
  std::vector<std::string_view> names;
  for (const auto& scope : scopes_) {
    for (const auto& [name, symbol] : scope) {
      if (symbol->kind == Symbol::kFunction) names.push_back(name);
    }
  }
  return names;
}

void Scopes::FailUnknown(const Expression& use) const {
  const bool is_call = use.kind == Expression::kCall;
  std::vector<std::string> names = BuiltinFunctionNames();
  if (!is_call) {
    if (std::ranges::count(names, use.text) > 0) {
      Fail(use.at, "'", use.text, "' is a built-in function; call it, as in ", use.text, "(...)");
    }
    names = BuiltinValueNames();
  }
  for (const auto& scope : scopes_) {
    for (const auto& [name, symbol] : scope) {
      if ((symbol->kind == Symbol::kFunction) == is_call) names.emplace_back(name);
    }
  }
  std::ranges::sort(names);

  std::string advice = is_call ? "define it before its first use"
                               : absl::StrCat("declare it first, as in 'double ", use.text, ";'");
  size_t best = std::min<size_t>(use.text.size() / 3, 2) + 1;
  for (const std::string& name : names) {
    if (const size_t distance = EditDistance(use.text, name); distance < best) {
      best = distance;
      advice = absl::StrCat("did you mean '", name, "'?");
    }
  }
  for (const auto& [name, instead] : kAdvice) {
    if (name == use.text) advice = instead;
  }
  Fail(use.at, is_call ? "unknown function '" : "unknown name '", use.text, "'; ", advice);
}

}  // namespace variate::program
