#include "kernels/program/storage.h"

namespace variate::program {

Place Storage::NewScalar(const Symbol& symbol, Register value) {
  if (!symbol.is_written && symbol.kind != Symbol::kOutput) return {Place::kValue, value};
  const Register variable = builder_.NewVariable(symbol.type);
  builder_.Assign(variable, value);
  return {Place::kVariable, variable};
}

Place Storage::NewArray(const Symbol& symbol) {
  const auto [local, is_new] = locals_.try_emplace(&symbol, program_.locals.size());
  if (is_new) {
    const auto size = static_cast<uint32_t>(symbol.numbers());
    program_.locals.push_back({symbol.type, size});
    local_bytes_ += size * SizeOf(DtypeOf(symbol.type));
    if (local_bytes_ > max_local_bytes_) {
      Fail(symbol.at, "with '", symbol.name, "', the local and output arrays take ", local_bytes_,
           " bytes, and the limit is ", max_local_bytes_, "; use more runs, or an input");
    }
  }
  builder_.EmitEffect(Kind::kClearLocal, local->second);
  return {Place::kLocal, local->second, &symbol};
}

Register Storage::Extent(const Place& place, uint32_t axis) {
  axis += place.axis;
  const std::optional<uint64_t> size = place.array->shape[axis];
  return size ? builder_.Constant(Type::kInt64, *size)
              : builder_.Leaf(Kind::kExtent, Type::kInt64, place.holder, axis);
}

void Storage::Index(Place& place, Register index, int line) {
  const Register extent = Extent(place, 0);
  const bool is_local = place.kind == Place::kLocal;
  // Without a sign, a negative index is above any size.
  const Type compared = is_local && !IsWide(builder_.TypeOf(index)) ? Type::kUint32 : Type::kUint64;
  const Register unsigned_index = builder_.Cast(compared, index);
  const std::string axis =
      place.array->shape.size() == 1 ? "" : absl::StrCat("axis ", place.axis, " of ");
  builder_.Require(
      builder_.Operate(Op::kLess, {unsigned_index, builder_.Cast(compared, extent)}), line,
      absl::StrCat("index $0 is outside ", axis, "'", place.array->name, "', whose size is $1"),
      {index, extent});

  const Type type = is_local ? Type::kUint32 : Type::kInt64;
  Register position = compared == type ? unsigned_index : builder_.Cast(type, index);
  if (place.axis > 0) {
    const Register start =
        builder_.Operate(Op::kMultiply, {place.position, builder_.Cast(type, extent)});
    position = builder_.Operate(Op::kAdd, {start, position});
  }
  place.position = position;
  ++place.axis;
}

Register Storage::Load(const Place& place) {
  if (place.kind == Place::kValue) return place.holder;
  if (place.kind == Place::kVariable) return builder_.Read(place.holder);
  return builder_.Emit(place.kind == Place::kLocal ? Kind::kLoadLocal : Kind::kLoadInput,
                       place.array->type, {place.position}, place.holder);
}

void Storage::Store(const Place& place, Register value) {
  if (place.kind == Place::kVariable) return builder_.Assign(place.holder, value);
  builder_.EmitEffect(Kind::kStoreLocal, place.holder, {place.position, value});
}

}  // namespace variate::program
