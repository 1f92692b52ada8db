#include "kernels/program/link.h"

#include <map>
#include <utility>

#include "kernels/program/setting.h"
#include "kernels/program/walk.h"

namespace variate::program {
namespace {

// Gives the old size.
template <typename Item>
uint32_t Extend(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
  return items.size() - more.size();
}

}  // namespace

void Link(const Program& callee, std::span<const Place> arguments, Program& caller,
          Builder& builder) {
  const uint32_t first_register = Extend(caller.registers, callee.registers);
  const uint32_t first_fault = Extend(caller.faults, callee.faults);
  const uint32_t first_label = Extend(caller.label_lines, callee.label_lines);
  const uint32_t second_input = caller.inputs.size();
  for (const Input& input : std::span(callee.inputs).subspan(1)) {
    caller.inputs.push_back({LinkedName(input.name), input.type, input.shape});
  }
  std::map<uint32_t, uint32_t> locals;
  for (size_t i = 0; i < callee.outputs.size(); ++i) {
    if (callee.outputs[i].shape.empty()) continue;
    locals[callee.outputs[i].holder] = arguments[i + 1].holder;
  }

  Instructions body = callee.body;
  ForEachInstruction(body, [&](Instruction& each) {
    for (Register& operand : each.operands) operand += first_register;
    if (HasResult(each.kind)) each.result += first_register;
    if (each.kind == Kind::kRequire) each.index += first_fault;
    if (each.kind == Kind::kDraw) each.bits += first_fault;
    if (each.kind > Kind::kIf) each.index += first_label;
    if (!NamesLocal(each.kind)) return;
    const auto [local, is_new] = locals.try_emplace(each.index, caller.locals.size());
    if (is_new) caller.locals.push_back(callee.locals[each.index]);
    each.index = local->second;
  });
  ReplaceEach(body, [&](Instruction each, Instructions& list) {
    if (each.kind == Kind::kLoadInput && each.index > 0) {
      each.index += second_input - 1;
    } else if (each.kind == Kind::kLoadInput) {
      const Register position = AddRegister(caller, Type::kUint32);
      list.push_back({Kind::kCast, position, each.operands});
      each = {Kind::kLoadLocal, each.result, {position}, arguments[0].holder};
    }
    list.push_back(std::move(each));
  });
  builder.Append(std::move(body));
  for (size_t i = 0; i < callee.outputs.size(); ++i) {
    if (!callee.outputs[i].shape.empty()) continue;
    builder.Assign(arguments[i + 1].holder, callee.outputs[i].holder + first_register);
  }
}

}  // namespace variate::program
