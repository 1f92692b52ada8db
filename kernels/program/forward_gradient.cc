#include <map>
#include <utility>

#include "kernels/program/builder.h"
#include "kernels/program/gradient.h"
#include "kernels/program/walk.h"

namespace variate::program {
namespace {

// Puts beside each real its tangent: its derivative by one element of the first input.
class Tangents {
 public:
  Tangents(Program& program, Builder& builder, Register element)
      : program_(program), builder_(builder), element_(element) {
    ForEachInstruction(program.body, [&](const Instruction& each) {
      if (each.kind != Kind::kAssign || !IsReal(each.result)) return;
      variables_.try_emplace(each.result, builder_.NewVariable(builder_.TypeOf(each.result)));
    });
    for (uint32_t i = 0, count = program.locals.size(); i < count; ++i) {
      const Local local = program.locals[i];
      if (!Has(kReals, local.type)) continue;
      arrays_[i] = program.locals.size();
      program.locals.push_back(local);
    }
  }

  void Copy(const Instructions& list) {
    for (Instruction each : list) {
      for (Instructions* nested : {&each.body, &each.otherwise}) {
        builder_.Open();
        Copy(*nested);
        *nested = builder_.Close();
      }
      builder_.Append({each});
      if (HasResult(each.kind) ? IsReal(each.result)
                               : NamesLocal(each.kind) && arrays_.contains(each.index)) {
        Follow(each);
      }
    }
  }

  Register Of(Register value) {
    if (variables_.contains(value)) return builder_.Read(variables_.at(value));
    return results_.contains(value) ? results_.at(value)
                                    : builder_.Constant(builder_.TypeOf(value), 0);
  }

 private:
  bool IsReal(Register value) const { return Has(kReals, program_.registers[value]); }
  bool Varies(Register value) const {
    return variables_.contains(value) || results_.contains(value);
  }

  void Follow(const Instruction& each) {
    const std::vector<Register>& in = each.operands;
    const Type type = builder_.TypeOf(each.result);
    if (each.kind == Kind::kClearLocal) {
      builder_.EmitEffect(each.kind, arrays_.at(each.index));
    } else if (each.kind == Kind::kStoreLocal) {
      builder_.EmitEffect(each.kind, arrays_.at(each.index), {in[0], Of(in[1])});
    } else if (each.kind == Kind::kAssign) {
      builder_.Assign(variables_.at(each.result), Of(in[0]));
    } else if (each.kind == Kind::kLoadLocal) {
      results_[each.result] = builder_.Emit(each.kind, type, in, arrays_.at(each.index));
    } else if (each.kind == Kind::kLoadInput && each.index == 0) {
      results_[each.result] = builder_.Cast(type, builder_.Operate(Op::kEqual, {in[0], element_}));
    } else if (each.kind == Kind::kCast && Varies(in[0])) {
      results_[each.result] = builder_.Cast(type, Of(in[0]));
    } else if (each.kind == Kind::kSelect && (Varies(in[1]) || Varies(in[2]))) {
      const Register chosen = Of(in[1]);
      results_[each.result] = builder_.Select(in[0], chosen, Of(in[2]));
    }
    for (size_t i = 0; i < in.size() && each.kind == Kind::kOperation; ++i) {
      if (!Varies(in[i])) continue;
      const auto op = static_cast<Op>(each.index);
      const auto partial = PartialOf(builder_, op, in, each.result, i);
      if (!partial) continue;
      Register term = builder_.GuardedProduct(Of(in[i]), *partial);
      if (LevelsOff(op, i)) term = builder_.ZeroWith(*partial, term);
      const auto [sum, is_new] = results_.try_emplace(each.result, term);
      if (!is_new) sum->second = builder_.Operate(Op::kAdd, {sum->second, term});
    }
  }

  Program& program_;
  Builder& builder_;
  const Register element_;
  std::map<Register, Register> variables_;
  std::map<Register, Register> results_;
  std::map<uint32_t, uint32_t> arrays_;
};

}  // namespace

Program ForwardGradient(const Program& source, uint32_t shards) {
  Program program = source;
  Builder builder(program);
  const Output value = source.outputs[0];
  const auto size = static_cast<uint32_t>(*source.inputs[0].shape[0]);
  const Register element = builder.NewVariable(Type::kInt64);
  Tangents tangents(program, builder, element);
  const auto gradient = static_cast<uint32_t>(program.locals.size());
  program.locals.push_back({value.type, size});
  program.outputs.push_back({"gradient", value.type, {size}, gradient});
  const auto label = static_cast<uint32_t>(program.label_lines.size());
  program.label_lines.push_back(1);

  builder.EmitEffect(Kind::kClearLocal, gradient);
  builder.Assign(value.holder, builder.Constant(value.type, 0));
  const auto number = [&](uint64_t bits) { return builder.Constant(Type::kInt64, bits); };
  const Register turn = builder.NewVariable(Type::kInt64);
  builder.Assign(turn, number(0));
  builder.Open();
  builder.If(builder.Operate(Op::kLess, {turn, number(size)}), {},
             {{.kind = Kind::kLeave, .index = label}});
  const Register shard = shards > 1 ? builder.Leaf(Kind::kRow, Type::kInt64) : number(0);
  const Register next = builder.Operate(Op::kAdd, {turn, shard});
  builder.Assign(element, next);
  tangents.Copy(source.body);
  const Register slope = builder.Operate(
      Op::kMultiply, {tangents.Of(value.holder), builder.Number(value.type, shards)});
  // A shard may have no unknown left, or none at all.
  const Register exists = builder.Operate(Op::kLess, {element, number(size)});
  builder.Open();
  builder.EmitEffect(Kind::kStoreLocal, gradient, {builder.Cast(Type::kUint32, element), slope});
  builder.If(exists, builder.Close(), {});
  builder.Assign(turn, builder.Operate(Op::kAdd, {turn, number(shards)}));
  builder.Enclose(Kind::kLoop, label);
  builder.Finish();
  return program;
}

}  // namespace variate::program
