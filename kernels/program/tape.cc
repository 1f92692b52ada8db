#include "kernels/program/tape.h"

#include <utility>

namespace variate::program {
namespace {

constexpr double kMaxTapeBytes = 12 << 10;

}  // namespace

Tape::Tape(Program& program, Algebra& algebra, double passes)
    : program_(&program),
      algebra_(&algebra),
      passes_(passes),
      depth_(algebra.depth() + 1),
      count_(algebra.NewVariable(Type::kUint32)) {
  algebra.Assign(count_, algebra.Constant(Type::kUint32, 0));
}

uint32_t Tape::NewColumn(Type type) {
  bytes_ += passes_ * static_cast<double>(SizeOf(DtypeOf(type)));
  if (bytes_ > kMaxTapeBytes) throw NeedsTape();
  const auto local = static_cast<uint32_t>(program_->locals.size());
  program_->locals.push_back({type, static_cast<uint32_t>(passes_)});
  algebra_->Effect(Kind::kClearLocal, local);
  return local;
}

Register Tape::Element(uint32_t local, Register position) {
  return algebra_->Pin(Kind::kLoadLocal, program_->locals[local].type, {position}, local);
}

void Tape::KeepVariable(Register variable, Type type) { variables_[variable] = NewColumn(type); }

void Tape::KeepArray(uint32_t local) {
  stores_[local] = {NewColumn(Type::kUint32), NewColumn(program_->locals[local].type)};
}

void Tape::Record(const Algebra::Values& variables) {
  pass_ = algebra_->Read(count_);
  algebra_->Assign(count_,
                   algebra_->Operate(Op::kAdd, {pass_, algebra_->Constant(Type::kUint32, 1)}));
  for (const auto& [variable, column] : variables_) {
    algebra_->Effect(Kind::kStoreLocal, column, {pass_, variables.at(variable)});
  }
}

// A replay makes no stores, so it would load another value.
void Tape::BeforeLoad(uint32_t local) const {
  if (!is_rewound_ && stores_.at(local).is_made) throw NeedsTape();
}

void Tape::BeforeStore(uint32_t local, Register position) {
  Store& store = stores_.at(local);
  if (std::exchange(store.is_made, true) || algebra_->depth() != depth_) throw NeedsTape();
  algebra_->Effect(Kind::kStoreLocal, store.positions, {pass_, position});
  algebra_->Effect(Kind::kStoreLocal, store.old_values, {pass_, Element(local, position)});
}

Algebra::Values Tape::Rewind() {
  is_rewound_ = true;
  pass_ = algebra_->Operate(Op::kSubtract,
                            {algebra_->Read(count_), algebra_->Constant(Type::kUint32, 1)});
  algebra_->Assign(count_, pass_);
  for (const auto& [local, store] : stores_) {
    if (!store.is_made) continue;
    algebra_->Effect(Kind::kStoreLocal, local,
                     {Element(store.positions, pass_), Element(store.old_values, pass_)});
  }
  Algebra::Values values;
  for (const auto& [variable, column] : variables_) values[variable] = Element(column, pass_);
  return values;
}

}  // namespace variate::program
