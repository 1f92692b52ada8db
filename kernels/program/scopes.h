// The names that a place in the program can see.
#ifndef VARIATE_KERNELS_PROGRAM_SCOPES_H_
#define VARIATE_KERNELS_PROGRAM_SCOPES_H_

#include <map>
#include <string_view>
#include <vector>

#include "kernels/program/syntax.h"
#include "kernels/program/typed_tree.h"

namespace variate::program {

class Scopes {
 public:
  void Open() { scopes_.emplace_back(); }
  void Close() { scopes_.pop_back(); }

  // A function that the text will define. Until then, no call may take another of that name.
  void Announce(const Declaration& head) { announced_.try_emplace(head.name, head.at.line); }
  void RefuseEarlyCall(const Expression& call) const;

  void Declare(Symbol& symbol);
  // The innermost, or null.
  Symbol* Find(std::string_view name) const;
  std::vector<std::string_view> FunctionNames() const;

  // For a name or a call that is neither declared nor built in. Suggests the nearest that is.
  [[noreturn]] void FailUnknown(const Expression& use) const;

 private:
  std::vector<std::map<std::string_view, Symbol*>> scopes_;
  // Their lines.
  std::map<std::string_view, int> announced_;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_SCOPES_H_
