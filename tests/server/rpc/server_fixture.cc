#include "tests/server/rpc/server_fixture.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/open_backend.h"
#include "kernels/program/ir.h"
#include "server/telemetry/log.h"

namespace variate::server {
namespace {

class CountedBuffer final : public Buffer {
 public:
  CountedBuffer(std::unique_ptr<Buffer> buffer, std::atomic<int64_t>& total)
      : buffer_(std::move(buffer)), total_(total) {
    total_ += std::ssize(buffer_->bytes());
  }
  ~CountedBuffer() override { total_ -= std::ssize(buffer_->bytes()); }

  std::span<std::byte> bytes() const override { return buffer_->bytes(); }

 private:
  std::unique_ptr<Buffer> buffer_;
  std::atomic<int64_t>& total_;
};

class FaultyBackend final : public Backend {
 public:
  FaultyBackend(std::unique_ptr<Backend> backend, Faults& faults)
      : backend_(std::move(backend)), faults_(faults) {}

  const DeviceInfo& info() const override { return backend_->info(); }
  uint64_t UsedMemoryBytes() const override { return backend_->UsedMemoryBytes(); }

  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const Job& job, Effort effort) override {
    ABSL_RETURN_IF_ERROR(absl::Status(faults_.prepare, "injected"));
    const auto* source = std::get_if<ProgramSource>(&job.source);
    const auto* distribution = std::get_if<DistributionSource>(&job.source);
    const bool slow_sampler = distribution != nullptr &&
                              distribution->arguments.contains("shape") &&
                              distribution->arguments.at("shape") == Argument(12345.0);
    if (slow_sampler && effort == Effort::kBrief) return absl::DeadlineExceededError("injected");
    if (slow_sampler || (source != nullptr && source->program->outputs.front().name == "slow")) {
      ++faults_.stalled;
      EXPECT_TRUE(Eventually([&] { return !faults_.stalls_slow_programs; }));
    }
    return backend_->Prepare(job, effort);
  }

  absl::Status Launch(std::span<const Slice> slices) override {
    ABSL_RETURN_IF_ERROR(absl::Status(faults_.launch, "injected"));
    EXPECT_TRUE(Eventually([&] { return !faults_.stalls_launches; }));
    return backend_->Launch(slices);
  }

  absl::StatusOr<std::unique_ptr<Buffer>> Allocate(size_t bytes, Memory memory) override {
    ABSL_RETURN_IF_ERROR(absl::Status(faults_.allocate, "injected"));
    ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Buffer> buffer, backend_->Allocate(bytes, memory));
    return std::make_unique<CountedBuffer>(
        std::move(buffer), memory == Memory::kHost ? faults_.host_bytes : faults_.device_bytes);
  }

  absl::Status Write(std::span<const std::byte> from, std::byte* to) override {
    return backend_->Write(from, to);
  }

  absl::StatusOr<OffsetScan> ScanOffsets(std::span<const uint64_t> offsets,
                                         uint64_t stride) override {
    return backend_->ScanOffsets(offsets, stride);
  }

 private:
  std::unique_ptr<Backend> backend_;
  Faults& faults_;
};

absl::StatusOr<std::unique_ptr<Backend>> OpenTestBackend() {
  const char* variable = std::getenv("VARIATE_TEST_BACKEND");
  const std::string_view name = variable != nullptr ? variable : "cpu";
  if (name == "cpu") return OpenBackend({.choice = BackendChoice::kCpu});
  if (name == "cuda") return OpenBackend({.choice = BackendChoice::kCuda});
  return NotAllowed("VARIATE_TEST_BACKEND", name, "be cpu or cuda");
}

std::string Scrape(int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  constexpr std::string_view kRequest = "GET /metrics HTTP/1.0\r\n\r\n";
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  std::string page;
  if (connect(connection, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0 &&
      write(connection, kRequest.data(), kRequest.size()) > 0) {
    std::array<char, 4096> part{};
    for (ssize_t size = 0; (size = read(connection, part.data(), part.size())) > 0;) {
      page.append(part.data(), size);
    }
  }
  close(connection);
  return page;
}

}  // namespace

v1::SampleRequest SampleNormals(std::string_view rest) {
  return Text<v1::SampleRequest>(absl::StrCat("source { distribution { normal {} } } ", rest));
}

v1::ReduceRequest SumNormals(std::string_view rest) {
  return Text<v1::ReduceRequest>(
      absl::StrCat("source { distribution { normal {} } } statistics: STATISTIC_SUM ", rest));
}

std::string ValuesOf(const DistributionSource& source, const Address& address, uint64_t count) {
  const auto backend = OpenBackend({.choice = BackendChoice::kCpu}).value();
  const auto plan = backend->Prepare({source, ValuesSink{}}).value();
  std::vector<uint64_t> aligned(count);
  const Slice slice = {plan.get(), address, count, reinterpret_cast<std::byte*>(aligned.data())};
  if (count > 0) {
    EXPECT_THAT(backend->Launch({&slice, 1}), IsOk());
  }
  return {reinterpret_cast<const char*>(aligned.data()), count * plan->sample_bytes()};
}

std::string NormalsAt(uint64_t seed, uint64_t offset, uint64_t count) {
  return ValuesOf({"normal", {{"loc", 0.0}, {"scale", 1.0}}, {}}, {.seed = seed, .offset = offset},
                  count);
}

bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

ServerFixture::ServerFixture() {
  SetLogLevel(LogLevel::kWarning);
  options_.listen = "127.0.0.1:0";
  options_.metrics_listen = "127.0.0.1:0";
  options_.state = folder_.path();
  options_.drain_time = std::chrono::seconds(0);
}

absl::Status ServerFixture::Start(const Caller& caller) {
  client_.reset();
  server_.reset();
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, OpenTestBackend());
  ABSL_ASSIGN_OR_RETURN(server_, Server::Start(options_, std::make_unique<FaultyBackend>(
                                                             std::move(backend), faults_)));
  client_ = std::make_unique<TestClient>(server_->address(), caller);
  return absl::OkStatus();
}

void ServerFixture::StartWithStream() {
  ASSERT_THAT(Start(), IsOk());
  ASSERT_THAT(client().Try(Text<v1::CreateStreamRequest>("id: 'a' seed: 7")), IsOk());
}

absl::StatusOr<std::string> ServerFixture::Sample(const v1::SampleRequest& request) const {
  ABSL_ASSIGN_OR_RETURN(const auto chunks, client().CallForAll<v1::SampleResponse>(request));
  std::string values;
  uint64_t offset = chunks.at(0).address().offset();
  size_t sample_bytes =
      chunks[0].fields().empty() ? SizeOf(static_cast<Dtype>(chunks[0].dtype())) : 0;
  for (const v1::Field& field : chunks[0].fields()) {
    sample_bytes +=
        Field{"", static_cast<Dtype>(field.dtype()), {field.shape().begin(), field.shape().end()}}
            .bytes();
  }
  for (const v1::SampleResponse& chunk : chunks) {
    EXPECT_EQ(chunk.address().offset(), std::exchange(offset, offset + chunk.count()));
    EXPECT_EQ(chunk.values().size(), chunk.count() * sample_bytes);
    absl::AppendCordToString(chunk.values(), &values);
  }
  return values;
}

uint64_t ServerFixture::OffsetOf(std::string_view id) const {
  v1::GetStreamRequest request;
  request.set_id(id);
  return client().Call<v1::GetStreamResponse>(request).value().stream().next().offset();
}

v1::GetServerInfoResponse ServerFixture::Info() const {
  return client().Call<v1::GetServerInfoResponse>(v1::GetServerInfoRequest()).value();
}

v1::ListJobsResponse ServerFixture::Jobs() const {
  return client().Call<v1::ListJobsResponse>(v1::ListJobsRequest()).value();
}

std::optional<double> ServerFixture::Metric(std::string_view series) const {
  const std::string page = Scrape(server_->metrics_port());
  const size_t found = page.find(absl::StrCat("\n", series, " "));
  if (found == std::string::npos) return std::nullopt;
  return std::stod(page.substr(found + series.size() + 2));
}

bool ServerFixture::BecomesIdle() const {
  return Eventually(
      [&] { return Metric("variate_open_requests") == 0 && Metric("variate_buffer_bytes") == 0; });
}

}  // namespace variate::server
