#include <memory>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "kernels/program/compile.h"
#include "server/errors.h"
#include "server/rpc/draw_batch.h"
#include "server/rpc/fields.h"
#include "server/rpc/services.h"
#include "server/rpc/unary_calls.h"
#include "variate/v1/server.grpc.pb.h"

namespace variate::server {
namespace {

using Context = grpc::CallbackServerContext;
using Reactor = grpc::ServerUnaryReactor;

void WriteDevice(const DeviceInfo& info, v1::Device& out) {
  out.set_name(info.name);
  out.set_compute_capability(info.compute_capability);
  out.set_memory_bytes(info.memory_bytes);
  out.set_multiprocessors(info.multiprocessors);
  out.set_driver_version(info.driver_version);
  out.set_runtime_version(info.runtime_version);
}

void WriteLimits(const Limits& limits, const ArrayPolicy& arrays, v1::Limits& out) {
  out.set_message_bytes(limits.message_bytes);
  out.set_stream_id_bytes(limits.stream_id_bytes);
  out.set_streams(limits.store.streams);
  out.set_histogram_bins(kMaxHistogramBins);
  out.set_draws_per_message(kMaxDrawsPerMessage);
  out.set_draw_bytes_per_message(kMaxDrawBytesPerMessage);
  out.set_queued_requests(limits.queued_requests);
  out.set_connections(limits.connections);
  out.set_buffer_bytes(limits.buffer_bytes);
  out.set_retry_window_seconds(limits.store.retry_window.count());
  out.set_program_bytes(program::kMaxSourceBytes);
  out.set_program_steps(limits.program_steps);
  out.set_array_bytes(arrays.bytes);
  out.set_arrays(arrays.arrays);
  out.set_array_idle_seconds(arrays.idle_time.count());
}

void WriteActivity(const Activity& activity, v1::Activity& out) {
  out.set_launches(activity.launches);
  out.set_slices(activity.slices);
  out.set_largest_launch(activity.largest_launch);
  out.set_samples(activity.samples);
  out.set_commits(activity.commits);
}

class ServerService final : public v1::ServerService::CallbackService {
 public:
  explicit ServerService(Runtime& runtime) : runtime_(runtime) {}

  Reactor* GetServerInfo(Context* context, const v1::GetServerInfoRequest* request,
                         v1::GetServerInfoResponse* response) override {
    return ServeAtOnce(runtime_, *context, *request, [&](const std::string& tenant) {
      const DeviceInfo& info = runtime_.backend.info();
      response->set_version(VARIATE_VERSION);
      response->set_values_version(kValuesVersion);
      response->set_backend(info.backend);
      response->set_backend_reason(info.reason);
      WriteDevice(info, *response->mutable_device());
      WriteLimits(runtime_.limits, runtime_.arrays.policy(), *response->mutable_limits());
      WriteActivity(runtime_.metrics.activity(), *response->mutable_activity());
      response->set_tenant(tenant);
      return absl::OkStatus();
    });
  }

  Reactor* ListJobs(Context* context, const v1::ListJobsRequest* request,
                    v1::ListJobsResponse* response) override {
    return ServeAtOnce(runtime_, *context, *request, [&](const std::string& tenant) {
      uint64_t first_id = 0;
      if (!request->page_token().empty() && !absl::SimpleAtoi(request->page_token(), &first_id)) {
        return NotAllowed("page_token", Quoted(request->page_token()), "be a next_page_token");
      }
      const size_t page_size = ReadPageSize(request->page_size(), runtime_.limits);
      std::vector<JobList::Entry> entries = runtime_.jobs.List(tenant, first_id, page_size + 1);
      if (entries.size() > page_size) {
        response->set_next_page_token(absl::StrCat(entries.back().first));
        entries.pop_back();
      }
      for (const auto& [id, running] : entries) {
        v1::Job job;
        job.set_id(id);
        if (running->Describe(job)) *response->add_jobs() = std::move(job);
      }
      return absl::OkStatus();
    });
  }

  Reactor* CancelJob(Context* context, const v1::CancelJobRequest* request,
                     v1::CancelJobResponse* /*response*/) override {
    return ServeAtOnce(runtime_, *context, *request, [&](const std::string& tenant) {
      const std::vector<JobList::Entry> found = runtime_.jobs.List(tenant, request->id(), 1);
      if (!found.empty() && found[0].first == request->id() &&
          found[0].second->Abort(absl::CancelledError("the job was ended by CancelJob"))) {
        return absl::OkStatus();
      }
      return WithReason(absl::NotFoundError(absl::StrCat("job ", request->id(), " is not running")),
                        "JOB_NOT_FOUND");
    });
  }

 private:
  Runtime& runtime_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeServerService(Runtime& runtime) {
  return std::make_unique<ServerService>(runtime);
}

}  // namespace variate::server
