#include "server/rpc/program_cache.h"

#include <string>
#include <utility>

#include "kernels/program/compile.h"
#include "server/errors.h"

namespace variate::server {

absl::StatusOr<std::shared_ptr<CachedProgram>> ProgramCache::Get(std::string_view text) {
  if (std::shared_ptr<CachedProgram> found = programs_.Find(text)) return found;
  absl::StatusOr<std::shared_ptr<const program::Program>> checked = program::Compile(text);
  if (absl::IsInvalidArgument(checked.status()))
    return WithReason(checked.status(), "PROGRAM_INVALID");
  if (!checked.ok()) return checked.status();
  return programs_.Insert(std::string(text), std::make_shared<CachedProgram>(*std::move(checked)),
                          1);
}

bool ProgramCache::IsReady(std::string_view text) {
  constexpr size_t kMostRegisters = 500;
  const std::shared_ptr<CachedProgram> found = programs_.Find(text);
  return found && IsCompiled(*found) && found->program->registers.size() <= kMostRegisters;
}

void ProgramCache::NotePrepared(CachedProgram& cached) {
  if (!IsCompiled(cached)) ++compilations_;
  cached.compiled_until = compilations_ + kPrograms;
}

}  // namespace variate::server
