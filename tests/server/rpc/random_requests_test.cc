// Seeded random requests: through the fuzz target, and as a soak of a running server.
#include <malloc.h>

#include <array>
#include <limits>
#include <random>
#include <thread>

#include "absl/log/globals.h"
#include "absl/strings/str_cat.h"
#include "tests/server/rpc/request_fuzzer.h"
#include "tests/server/rpc/server_fixture.h"

namespace variate::server {
namespace {

namespace pb = google::protobuf;

// Protobuf logs each string that is not UTF-8.
constexpr auto kAboveParseErrors = absl::LogSeverityAtLeast::kFatal;

// They come first among the kinds of request, and get most of the runs.
constexpr size_t kDrawingKinds = 4;

class RandomRequests {
 public:
  explicit RandomRequests(uint64_t seed) : random_(seed) {}

  uint64_t Below(uint64_t end) { return random_() % end; }

  // Fields get plausible or extreme values, and one request in five then has a byte damaged.
  std::string Next(const pb::Message& kind) {
    const std::unique_ptr<pb::Message> request(kind.New());
    Fill(*request);
    std::string bytes = request->SerializeAsString();
    if (!bytes.empty() && Below(5) == 0) bytes[Below(bytes.size())] = static_cast<char>(random_());
    return bytes;
  }

 private:
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  uint64_t Integer() {
    if (Below(3) != 0) return Below(3);
    return (uint64_t{1} << Below(64)) * Below(3) - Below(2);
  }

  double Real() {
    using Limits = std::numeric_limits<double>;
    if (Below(3) != 0) return static_cast<double>(Below(100)) / 8;
    return Pick({-1.0, -0.0, 1e10, 9e18, 3e38, Limits::denorm_min(), Limits::max(),
                 Limits::lowest(), Limits::infinity(), Limits::quiet_NaN()});
  }

  std::string String() {
    if (Below(8) != 0) return Pick({"a", "b", "c"});
    std::string text(Below(4), 'x');
    for (uint64_t i = Below(150); i > 0; --i) text += Pick({"é", "€", "😀", "\"", "%s", "\n"});
    return text;
  }

  // Their names are those that `String` mostly gives.
  std::string ProgramText() {
    return Pick({"output double a = normal();", "param int b = 1; output long a = row / b;",
                 "param double c = 1; output double a = poisson(c); output float b[2];",
                 "input double a[]; output double b = a[row];", "output int a = (;"});
  }

  // Most requests get past the checks of the fields that must agree with others.
  bool LeavesOut(const pb::FieldDescriptor& field) {
    const bool of_program = field.containing_type() == v1::Program::descriptor();
    const bool is_rare = field.name() == "request_id" || field.name() == "version" ||
                         (of_program && field.name() != "text");
    const bool suits_few_sources =
        field.containing_type() == v1::Source::descriptor() &&
        (field.name() == "arrays" || field.name() == "dimensions" || field.name() == "inversion");
    return (is_rare && Below(4) != 0) || (suits_few_sources && Below(10) != 0);
  }

  void Fill(pb::Message& message) {
    const pb::Descriptor& type = *message.GetDescriptor();
    for (int i = 0; i < type.field_count(); ++i) {
      const pb::FieldDescriptor& field = *type.field(i);
      const pb::OneofDescriptor* oneof = field.real_containing_oneof();
      // Each member of a oneof is as likely as the others to be set last.
      if (oneof != nullptr ? Below(field.index_in_oneof() + 1) != 0 : Below(5) == 0) continue;
      if (LeavesOut(field)) continue;
      for (uint64_t n = field.is_repeated() ? 1 + Below(3) : 1; n > 0; --n) Set(message, field);
    }
  }

  void Set(pb::Message& message, const pb::FieldDescriptor& field) {
    const pb::Reflection& reflection = *message.GetReflection();
    switch (field.cpp_type()) {
      case pb::FieldDescriptor::CPPTYPE_MESSAGE:
        return Fill(field.is_repeated() ? *reflection.AddMessage(&message, &field)
                                        : *reflection.MutableMessage(&message, &field));
      case pb::FieldDescriptor::CPPTYPE_ENUM: {
        const int value = static_cast<int>(Below(3) == 0 ? Below(8) : Below(2));
        return field.is_repeated() ? reflection.AddEnumValue(&message, &field, value + 1)
                                   : reflection.SetEnumValue(&message, &field, value);
      }
      case pb::FieldDescriptor::CPPTYPE_STRING:
        if (field.is_repeated()) return reflection.AddString(&message, &field, String());
        return reflection.SetString(&message, &field,
                                    field.name() == "text" ? ProgramText() : String());
      case pb::FieldDescriptor::CPPTYPE_DOUBLE:
        if (field.is_repeated()) return reflection.AddDouble(&message, &field, Real());
        return reflection.SetDouble(&message, &field, Real());
      case pb::FieldDescriptor::CPPTYPE_BOOL:
        return reflection.SetBool(&message, &field, Below(2) == 0);
      case pb::FieldDescriptor::CPPTYPE_INT64: {
        const auto value = static_cast<int64_t>(Integer());
        return field.is_repeated() ? reflection.AddInt64(&message, &field, value)
                                   : reflection.SetInt64(&message, &field, value);
      }
      case pb::FieldDescriptor::CPPTYPE_UINT64:
        if (field.is_repeated()) return reflection.AddUInt64(&message, &field, Integer());
        return reflection.SetUInt64(&message, &field, Integer());
      case pb::FieldDescriptor::CPPTYPE_UINT32:
        return reflection.SetUInt32(
            &message, &field,
            field.name() == "values_version" && Below(8) != 0 ? kValuesVersion : Integer());
      default:
        FAIL() << "no random values for " << field.full_name();
    }
  }

  std::mt19937_64 random_;
};

TEST(FuzzTest, SeededRequestsAreServedOrClearlyRefused) {
  absl::SetMinLogLevel(kAboveParseErrors);
  RandomRequests random(1);
  int parsed = 0;
  for (int i = 0; i < 20'000; ++i) {
    const uint64_t kind = random.Below(i % 4 == 0 ? FuzzedRequests().size() : kDrawingKinds);
    const std::string input = static_cast<char>(kind) + random.Next(*FuzzedRequests()[kind]);
    parsed +=
        LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size()) == 0;
  }
  EXPECT_GT(parsed, 15'000);
}

// Zero under AddressSanitizer, which has its own heap and finds leaks by itself.
int64_t HeapBytes() {
  const struct mallinfo heap = mallinfo();
  return int64_t{heap.uordblks} + heap.hblkhd;
}

class SoakTest : public ServerFixture {
 protected:
  static constexpr int kClients = 4;
  static constexpr int kSteps = 400;

  // Each round's clients connect anew, and vanish with calls open.
  void RunRound(uint64_t round) {
    std::vector<std::jthread> clients;
    clients.reserve(kClients);
    for (int i = 0; i < kClients; ++i) {
      clients.emplace_back([this, seed = round * kClients + i] { Misbehave(seed); });
    }
  }

  void Misbehave(uint64_t seed) {
    RandomRequests random(seed);
    const TestClient client(server_->address(), {.small_window = seed % 2 == 0});
    std::array<std::unique_ptr<TestCall>, 4> abandoned;
    for (int step = 0; step < kSteps; ++step) {
      const pb::Message& kind =
          *FuzzedRequests()[random.Below(step % 2 == 0 ? kDrawingKinds : FuzzedRequests().size())];
      std::unique_ptr<TestCall> call =
          client.Open(TestClient::PathOf(*kind.GetDescriptor()),
                      std::chrono::milliseconds(step % 10 == 0 ? random.Below(3) : 60'000));
      call->Write(step % 50 == 1 ? std::string(100, '\xff') : random.Next(kind));
      call->WritesDone();
      if (random.Below(4) != 0) call->ReadBytes();
      abandoned[random.Below(abandoned.size())] = std::move(call);
      if (step % 20 == 0) DrawAndCheck(1 + random.Below(200'000));
    }
  }

  void DrawAndCheck(uint64_t count) {
    const auto chunks = client().CallForAll<v1::SampleResponse>(
        SampleNormals(absl::StrCat("origin { stream { id: 'steady' } } count: ", count)));
    ASSERT_THAT(chunks, IsOk());
    for (const v1::SampleResponse& chunk : *chunks) {
      ASSERT_TRUE(chunk.values() == NormalsAt(12345, chunk.address().offset(), chunk.count()));
    }
    drawn_ += count;
  }

  std::atomic<uint64_t> drawn_ = 0;
};

TEST_F(SoakTest, CancelledStalledAndMalformedCallsLeaveMemoryFlat) {
  absl::SetMinLogLevel(kAboveParseErrors);
  options_.limits.buffer_bytes = 64 << 20;
  options_.limits.arrays.bytes = 1 << 20;
  ASSERT_THAT(Start(), IsOk());
  ASSERT_THAT(client().Try(Text<v1::CreateStreamRequest>("id: 'steady' seed: 12345")), IsOk());
  std::vector<int64_t> heap;
  for (uint64_t round = 0; round < 8; ++round) {
    RunRound(round);
    ASSERT_TRUE(BecomesIdle());
    // The pool of buffers has its own cap, and how far it grows depends on timing.
    heap.push_back(HeapBytes() - (Info().backend() == "cpu" ? faults_.host_bytes.load() : 0));
  }
  EXPECT_EQ(Jobs().jobs_size(), 0);
  EXPECT_GT(Metric("variate_program_jobs_total"), 0);
  EXPECT_GT(Metric(R"(variate_requests_total{code="OK",method="FillArrays"})"), 0);
  EXPECT_EQ(OffsetOf("steady"), drawn_);

  EXPECT_LT(heap.back() - heap[2], 12 << 20) << testing::PrintToString(heap);
}

}  // namespace
}  // namespace variate::server
