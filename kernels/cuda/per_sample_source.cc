#include "kernels/cuda/per_sample_source.h"

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <format>
#include <typeinfo>

#include "kernels/cuda/program/emit.h"
#include "kernels/cuda/program/program_work.h"
#include "kernels/job/families.h"
#include "kernels/program/vocabulary.h"

namespace variate::cuda {

std::string PerSampleSource(const program::Program& program, std::string_view distribution) {
  const auto& forms = program::DrawForms();
  const auto form = std::ranges::find_if(forms, [&](const program::DrawForm& each) {
    return each.name == distribution && each.result == program.outputs.front().type;
  });
  const std::type_info* types[kFormCount];
  ForEachForm([&, next = 0](const auto&, auto each) mutable {
    types[next++] = &typeid(typename decltype(each)::type);
  });

  std::string parameters;
  for (size_t i = 0; i < form->parameters.size(); ++i) {
    const auto add = [&](std::string_view kind, const auto& declared) {
      for (size_t at = 0; at < declared.size(); ++at) {
        if (declared[at].name != std::format("p{}", i)) continue;
        parameters += std::format(", {}<{}, {}>", kind, CppName(declared[at].type), at);
      }
    };
    add("SameForAll", program.parameters);
    add("OneForEach", program.inputs);
  }
  return std::format(
      R"(#include "kernels/cuda/per_sample_kernel.cuh"
#include "variate/distributions/{}.h"
namespace variate::cuda {{
extern "C" __global__ __launch_bounds__(kBlockThreads) void {}(
    const __grid_constant__ ProgramWork work) {{
  PerSampleWriter<{}, ProgramTables<{}, {}>{}>::Run(work);
}}
}}
)",
      form->name, kProgramKernel, boost::core::demangle(types[form - forms.begin()]->name()),
      form->table == Table::kNormalRows, form->table == Table::kZigguratEdges, parameters);
}

}  // namespace variate::cuda
