// A gRPC server that does no work: it answers draws by address with ready-made zeros. What a client
// measures against it is the cost of gRPC alone. It runs until it is killed. Given a file, it
// overwrites a page of that and syncs it before it answers a message of small draws.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <string_view>

#include "absl/log/absl_check.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server_builder.h"
#include "variate/dtype.h"
#include "variate/v1/samples.grpc.pb.h"
#include "variate/v1/server.grpc.pb.h"

namespace variate {
namespace {

constexpr size_t kMessageBytes = size_t{2} << 20;

int synced_file = -1;

void SyncPage() {
  static constexpr char kPage[4096] = {};
  ABSL_PCHECK(pwrite(synced_file, kPage, sizeof(kPage), 0) > 0 && fdatasync(synced_file) == 0);
}

absl::Cord Zeros(size_t size) {
  static const auto* const kZeros = new std::string(kMessageBytes, '\0');
  return absl::MakeCordFromExternal(std::string_view(*kZeros).substr(0, size), [] {});
}

v1::Dtype DtypeOf(const v1::Source& source) {
  return source.dtype() == v1::DTYPE_UNSPECIFIED ? v1::DTYPE_FLOAT64 : source.dtype();
}

size_t WidthOf(v1::Dtype dtype) { return SizeOf(static_cast<Dtype>(dtype)); }

class SampleReactor final : public grpc::ServerWriteReactor<v1::SampleResponse> {
 public:
  explicit SampleReactor(const v1::SampleRequest& request)
      : left_(request.has_send_count() ? request.send_count() : request.count()) {
    *chunk_.mutable_address() = request.origin().address();
    chunk_.set_dtype(DtypeOf(request.source()));
    WriteNext();
  }

  void OnWriteDone(bool ok) override { ok ? WriteNext() : Finish(grpc::Status::CANCELLED); }
  void OnDone() override { delete this; }

 private:
  void WriteNext() {
    chunk_.mutable_address()->set_offset(chunk_.address().offset() + chunk_.count());
    chunk_.set_count(std::min(left_, kMessageBytes / WidthOf(chunk_.dtype())));
    chunk_.set_values(Zeros(chunk_.count() * WidthOf(chunk_.dtype())));
    left_ -= chunk_.count();
    left_ > 0 ? StartWrite(&chunk_) : StartWriteAndFinish(&chunk_, {}, grpc::Status::OK);
  }

  uint64_t left_;
  v1::SampleResponse chunk_;
};

class DrawReactor final : public grpc::ServerBidiReactor<v1::DrawRequest, v1::DrawResponse> {
 public:
  DrawReactor() { StartRead(&request_); }

  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    if (synced_file >= 0) SyncPage();
    response_.Clear();
    size_t size = 0;
    for (const v1::Draw& draw : request_.draws()) {
      v1::DrawResult& result = *response_.add_results();
      *result.mutable_address() = draw.origin().address();
      result.set_dtype(DtypeOf(request_.sources(static_cast<int>(draw.source_index()))));
      result.set_values_start(size);
      size += draw.count() * WidthOf(result.dtype());
    }
    response_.set_values(Zeros(size));
    StartWrite(&response_);
  }

  void OnWriteDone(bool ok) override {
    ok ? StartRead(&request_) : Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

 private:
  v1::DrawRequest request_;
  v1::DrawResponse response_;
};

class Samples final : public v1::SampleService::CallbackService {
 public:
  grpc::ServerWriteReactor<v1::SampleResponse>* Sample(grpc::CallbackServerContext* /*context*/,
                                                       const v1::SampleRequest* request) override {
    return new SampleReactor(*request);
  }

  grpc::ServerBidiReactor<v1::DrawRequest, v1::DrawResponse>* Draw(
      grpc::CallbackServerContext* /*context*/) override {
    return new DrawReactor();
  }
};

class Information final : public v1::ServerService::CallbackService {
 public:
  grpc::ServerUnaryReactor* GetServerInfo(grpc::CallbackServerContext* context,
                                          const v1::GetServerInfoRequest* /*request*/,
                                          v1::GetServerInfoResponse* response) override {
    response->mutable_limits()->set_message_bytes(kMessageBytes);
    response->mutable_limits()->set_draw_bytes_per_message(kMessageBytes);
    response->mutable_limits()->set_draws_per_message(4096);
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }
};

}  // namespace
}  // namespace variate

int main(int argc, char** argv) {
  if (argc > 1) {
    variate::synced_file = open(argv[1], O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    ABSL_PCHECK(variate::synced_file >= 0);
  }
  variate::Samples samples;
  variate::Information information;
  int port = 0;
  const std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
          .RegisterService(&samples)
          .RegisterService(&information)
          .BuildAndStart();
  if (server == nullptr) return 1;
  std::cout << "listening on 127.0.0.1:" << port << '\n' << std::flush;
  server->Wait();
}
