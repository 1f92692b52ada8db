#include "server/rpc/parameter_arrays.h"

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/job/array_numbers.h"
#include "kernels/job/per_sample.h"
#include "server/errors.h"
#include "server/rpc/array_fields.h"

namespace variate::server {
namespace {

using Arrays = PerSample::Arrays;

// More rows are checked on a thread that may take long.
constexpr uint64_t kBriefRows = 1 << 20;

// Lets a cached plan point into a version of an array without keeping it in use. Only a job that
// holds the version can find that plan.
class BorrowedBuffer final : public Buffer {
 public:
  explicit BorrowedBuffer(const Buffer& buffer) : bytes_(buffer.bytes()) {}
  std::span<std::byte> bytes() const override { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

absl::StatusOr<Arrays> ReadStored(const Check& check, const v1::Source& source,
                                  Versions& versions) {
  std::vector<std::string> names;
  std::vector<ArrayStore::Reference> references;
  for (const auto& [name, array] : source.arrays()) {
    if (array.has_given()) continue;
    if (!array.has_stored()) return Missing("the array for " + Quoted(name));
    names.push_back(name);
    ABSL_ASSIGN_OR_RETURN(references.emplace_back(),
                          ReadReference("arrays.name", array.stored(), check.runtime.limits));
  }
  ABSL_ASSIGN_OR_RETURN(std::vector<ArrayStore::Reading> readings,
                        check.runtime.arrays.Read(check.tenant, references));
  Arrays arrays;
  for (size_t i = 0; i < names.size(); ++i) {
    versions.emplace(names[i], readings[i].info.version);
    arrays.emplace(names[i], std::move(readings[i].array));
  }
  return arrays;
}

absl::Status AddGiven(Backend& backend, const v1::Source& source, Arrays& arrays) {
  for (const auto& [name, array] : source.arrays()) {
    if (!array.has_given()) continue;
    const auto bytes = std::as_bytes(std::span(array.given().values()));
    ABSL_ASSIGN_OR_RETURN(const std::optional<Dtype> dtype, ReadDtype(array.given().dtype()));
    if (!dtype) return Missing("the dtype of the array for " + Quoted(name));
    if (bytes.empty() || bytes.size() % SizeOf(*dtype) != 0) {
      return NotAllowed("the size of the array for " + Quoted(name),
                        absl::StrCat(bytes.size(), " bytes"),
                        absl::StrCat("be a multiple of ", SizeOf(*dtype), ", above 0"));
    }
    ABSL_ASSIGN_OR_RETURN(std::shared_ptr<Buffer> buffer,
                          backend.Allocate(bytes.size(), Memory::kDevice));
    ABSL_RETURN_IF_ERROR(backend.Write(bytes, buffer->bytes().data()));
    arrays[name] = {std::move(buffer), *dtype, {bytes.size() / SizeOf(*dtype)}};
  }
  return absl::OkStatus();
}

// Stands for the distribution and the contents of its arrays.
std::string KeyOf(const Check& check, const v1::Source& source, const Feed& feed,
                  const Versions& versions) {
  v1::Source rest = source;
  rest.clear_row_origin();
  rest.clear_arrays();
  std::string key = absl::StrCat("arrays ", feed.engine);
  const auto append = [&](std::string_view part) {
    absl::StrAppend(&key, " ", part.size(), " ", part);
  };
  append(check.tenant);
  append(rest.SerializeAsString());
  // A map's own order is not fixed.
  for (const auto& [name, array] : std::map(source.arrays().begin(), source.arrays().end())) {
    append(name);
    append(array.has_given() ? array.SerializeAsString()
                             : absl::StrCat(versions.at(name), " ", array.stored().name()));
  }
  return key;
}

absl::StatusOr<std::shared_ptr<const Plan>> PlanPerSample(Check& check,
                                                          const DistributionSource& read,
                                                          const Arrays& arrays, Sink sink,
                                                          std::string key) {
  Runtime& runtime = check.runtime;
  ABSL_ASSIGN_OR_RETURN(const PerSample drawn, PerSample::Make(read, arrays));
  if (runtime.checked_rows.Find(key) == nullptr) {
    if (drawn.rows() > kBriefRows && !check.may_compile) return check.Defer(Check::Wait::kCompiler);
    ABSL_RETURN_IF_ERROR(drawn.CheckRows(runtime.backend));
    const size_t weight = PlanCache::kEntryBytes + key.size();
    runtime.checked_rows.Insert(std::move(key), std::make_shared<bool>(true), weight);
  }
  ABSL_ASSIGN_OR_RETURN(const auto cached, runtime.programs.Get(drawn.text()));
  return PrepareProgram(check, *cached, {drawn.SourceFor(*cached->program), std::move(sink)});
}

// Each array is a list, or the population.
absl::Status TakeLists(Check& check, const v1::Source& source, const Arrays& arrays,
                       DistributionSource& read) {
  const auto* kinds = v1::Distribution::descriptor();
  const auto* fields = kinds->FindFieldByNumber(source.distribution().kind_case())->message_type();
  for (const auto& [name, array] : arrays) {
    const auto* field = fields->FindFieldByName(name);
    const uint64_t size = ElementsOf(array);
    if ((read.name == "choice" && name == "a") || (read.name == "permutation" && name == "x")) {
      read.arguments.erase(name);
      read.population = array;
      if (source.arrays().at(name).has_stored()) {
        read.population->buffer = std::make_shared<BorrowedBuffer>(*array.buffer);
      }
    } else if (field == nullptr || !field->is_repeated()) {
      return NotAllowed("arrays", Quoted(name),
                        absl::StrCat("name a list or the population of ", read.name));
    } else if (size > kMaxListNumbers) {
      return NotAllowed("the size of " + name, absl::StrCat(size),
                        absl::StrCat("be at most ", kMaxListNumbers));
    } else if (size > kBriefListNumbers && !check.may_compile) {
      return check.Defer(Check::Wait::kCompiler);
    } else {
      auto list = std::make_shared<std::vector<double>>(size);
      ABSL_RETURN_IF_ERROR(ReadNumbers(check.runtime.backend, array, 0, std::span(*list)));
      read.lists[name] = std::move(list);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Plan>> PlanWithArrays(Check& check, const v1::Source& source,
                                                           DistributionSource read, Sink sink,
                                                           const std::string& sink_key,
                                                           Versions& versions) {
  Runtime& runtime = check.runtime;
  ABSL_ASSIGN_OR_RETURN(Arrays arrays, ReadStored(check, source, versions));
  std::string key = KeyOf(check, source, read.feed, versions);
  if (PerSample::Serves(read.name)) {
    ABSL_RETURN_IF_ERROR(AddGiven(runtime.backend, source, arrays));
    return PlanPerSample(check, read, arrays, std::move(sink), std::move(key));
  }
  const auto translate = [&]() -> absl::StatusOr<Job> {
    Arrays all = arrays;
    ABSL_RETURN_IF_ERROR(AddGiven(runtime.backend, source, all));
    ABSL_RETURN_IF_ERROR(TakeLists(check, source, all, read));
    return Job{std::move(read), std::move(sink)};
  };
  ABSL_ASSIGN_OR_RETURN(
      const std::shared_ptr<const Plan> plan,
      check.OrDefer(runtime.plans.Get(key + sink_key, translate, check.effort())));
  const auto holder =
      std::make_shared<std::pair<std::shared_ptr<const Plan>, Arrays>>(plan, std::move(arrays));
  return std::shared_ptr<const Plan>(holder, plan.get());
}

}  // namespace variate::server
