// The client's calls for models.
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/long_job.h"
#include "client/cpp/session.h"
#include "client/cpp/wire.h"
#include "variate/client/client.h"
#include "variate/client/mcmc.h"

namespace variate::client {
namespace {

// As `SamplePosteriorResponse.completed` counts.
constexpr uint64_t kWholeRun = 1000;

// Keeps a model's data on the server while it lives, if they would take too much of a request.
class StoredData {
 public:
  explicit StoredData(Client& client) : client_(client) {}
  StoredData(const StoredData&) = delete;
  StoredData& operator=(const StoredData&) = delete;
  ~StoredData() {
    for (const std::string& name : names_) client_.DiscardArray(name);
  }

  absl::Status Store(Session& session, v1::Model& model, const CallOptions& options) {
    if (model.ByteSizeLong() <= session.limits().message_bytes() / 2) return absl::OkStatus();
    for (auto& [name, data] : *model.mutable_data()) {
      if (data.shape().empty()) continue;
      const v1::RequestId id = session.NextRequestId();
      const std::string array = absl::StrCat("mcmc-", id.client_id(), "-", id.sequence());
      const Shape shape(data.shape().begin(), data.shape().end());
      const std::vector<double> reals(data.values().begin(), data.values().end());
      // Such an array serves an input of integers or of reals.
      std::vector<int32_t> whole;
      for (const double real : reals) {
        if (real >= INT32_MIN && real <= INT32_MAX && static_cast<int32_t>(real) == real) {
          whole.push_back(static_cast<int32_t>(real));
        }
      }
      ABSL_RETURN_IF_ERROR(
          client_
              .UploadArray(array, whole.size() == reals.size() ? Values(whole) : Values(reals),
                           shape, options)
              .status());
      data.Clear();
      data.mutable_stored()->set_name(names_.emplace_back(array));
    }
    return absl::OkStatus();
  }

 private:
  Client& client_;
  std::vector<std::string> names_;
};

}  // namespace

void SetData(v1::Model& model, std::string_view name, std::span<const double> values,
             const Shape& shape) {
  v1::ModelData& data = (*model.mutable_data())[name];
  data.Clear();
  data.mutable_shape()->Assign(shape.begin(), shape.end());
  if (shape.empty()) data.add_shape(values.size());
  data.mutable_values()->Assign(values.begin(), values.end());
}

const v1::Marginal* Posterior::Find(std::string_view name) const {
  const auto found = std::ranges::find(marginals, name, &v1::Marginal::name);
  return found == marginals.end() ? nullptr : &*found;
}

absl::StatusOr<Posterior> Client::SamplePosterior(v1::SamplePosteriorRequest request,
                                                  const CallOptions& options) {
  StoredData stored(*this);
  ABSL_RETURN_IF_ERROR(stored.Store(*session_, *request.mutable_model(), options));
  if (Reserves(request.origin())) *request.mutable_request_id() = session_->NextRequestId();
  Posterior posterior;
  std::string draws;
  const auto take = [&](v1::SamplePosteriorResponse& response, bool first) {
    if (first) {
      posterior = {FromMessage(response.address()),
                   {},
                   {response.fields().begin(), response.fields().end()},
                   {},
                   {}};
      draws.clear();
      // From here on a retry goes by address, and reads the same data.
      *request.mutable_origin() = FromAddress(posterior.address);
      request.clear_request_id();
      for (auto& [name, data] : *request.mutable_model()->mutable_data()) {
        if (!data.has_stored()) continue;
        data.mutable_stored()->set_version(response.versions().at(data.stored().name()));
      }
    }
    if (response.has_diagnostics()) posterior.diagnostics = response.diagnostics();
    for (v1::Marginal& each : *response.mutable_marginals()) {
      posterior.marginals.push_back(std::move(each));
    }
    draws += response.draws();
  };
  Range range;
  range.count = kWholeRun;
  ABSL_RETURN_IF_ERROR(
      FollowJob<v1::SamplePosteriorResponse>(*session_, request, range, options, take).status());
  posterior.draws.resize(uint64_t{posterior.diagnostics.returned_chains()} *
                         posterior.diagnostics.returned_draws() * posterior.marginals.size());
  if (posterior.marginals.empty() || draws.size() != posterior.draws.size() * sizeof(double)) {
    return absl::DataLossError("the server ended the run without its results");
  }
  std::ranges::copy(draws, reinterpret_cast<char*>(posterior.draws.data()));
  return posterior;
}

absl::StatusOr<v1::EvaluateDensityResponse> Client::EvaluateDensity(
    v1::EvaluateDensityRequest request, const CallOptions& options) {
  StoredData stored(*this);
  ABSL_RETURN_IF_ERROR(stored.Store(*session_, *request.mutable_model(), options));
  Backoff backoff(session_->options().retry_for, options);
  v1::EvaluateDensityResponse whole;
  v1::EvaluateDensityResponse part;
  absl::Status status;
  do {
    whole.Clear();
    status = session_->Attempt(ThreadNumber(), request, part, options, [&] {
      whole.MergeFrom(part);
      return absl::OkStatus();
    });
  } while (backoff.Retry(status));
  ABSL_RETURN_IF_ERROR(status);
  return whole;
}

}  // namespace variate::client
