#include "kernels/cpu/cpu_transform.h"

#include <cstring>
#include <optional>

#include "kernels/cpu/program/interpreter.h"
#include "kernels/program/walk.h"

namespace variate::cpu {
namespace {

using program::Instruction;
using program::Kind;

program::Program WithParametersAsInputs(program::Program program) {
  const auto first_input = static_cast<uint32_t>(program.inputs.size());
  for (const program::Parameter& parameter : program.parameters) {
    program.inputs.push_back({parameter.name, parameter.type, {std::nullopt}});
  }
  const program::Register run = AddRegister(program, program::Type::kInt64);
  ForEachInstruction(program.body, [&](Instruction& each) {
    if (each.kind == Kind::kParameter)
      each = {Kind::kLoadInput, each.result, {run}, first_input + each.index};
  });
  program.body.insert(program.body.begin(), Instruction{Kind::kRow, run});
  return program;
}

}  // namespace

CpuTransform::CpuTransform(const Transform& transform, Coordinates coordinates)
    : transform_(transform),
      coordinates_(coordinates),
      program_(WithParametersAsInputs(transform.program())),
      layout_(program_) {}

absl::Status CpuTransform::Apply(const Kernels& kernels, const SweepWork& work,
                                 std::byte* results) const {
  uint64_t inputs[kTransformParameters][kRuns] = {};
  Bindings bindings = transform_.bindings();
  for (int i = 0; i < kTransformParameters; ++i) {
    bindings.inputs[transform_.program().inputs.size() + i].values = inputs[i];
  }
  const auto size = static_cast<uint32_t>(SizeOf(transform_.dtype()));
  Destination& destination =
      bindings.outputs[0] = {reinterpret_cast<unsigned char*>(results), size, size};
  Interpreter interpreter(kernels, program_, layout_, bindings);
  int count = 0;
  const auto flush = [&] {
    const std::optional<Interpreter::Failure> failure = interpreter.Run({}, 0, count);
    destination.start += static_cast<size_t>(count) * size;
    count = 0;
    return failure ? transform_.Describe(failure->cause, inputs[kIndexParameter][failure->run])
                   : absl::OkStatus();
  };

  const Region& region = work.region;
  const auto* values = static_cast<const std::byte*>(work.operand.values);
  const bool narrow = values != nullptr && SizeOf(static_cast<Dtype>(work.operand.dtype)) == 4;
  auto* gathered = reinterpret_cast<std::byte*>(inputs[kValueParameter]);
  for (uint64_t segment = 0; segment < region.segments; ++segment) {
    const uint64_t start = work.StartOf(segment);
    const uint64_t length = work.StartOf(segment + 1) - start;
    for (uint64_t place = 0; place < length; ++place) {
      for (uint64_t column = region.first_column; column < region.first_column + region.columns;
           ++column) {
        uint64_t parameters[kTransformParameters];
        work.Locate(coordinates_, segment, start, place, column, parameters);
        for (int i = kRowParameter; i < kTransformParameters; ++i) inputs[i][count] = parameters[i];
        const uint64_t at = (start + place) * work.operand.width + column;
        if (narrow) {
          std::memcpy(gathered + size_t{4} * count, values + 4 * at, 4);
        } else if (values != nullptr) {
          std::memcpy(gathered + size_t{8} * count, values + 8 * at, 8);
        }
        if (++count < kRuns) continue;
        if (absl::Status fault = flush(); !fault.ok()) return fault;
      }
    }
  }
  return count > 0 ? flush() : absl::OkStatus();
}

}  // namespace variate::cpu
