#include "server/arrays/array_store.h"

#include <thread>

#include "server/arrays/shapes.h"
#include "tests/server/scheduler/fake_backend.h"
#include "tests/server/status_matchers.h"

namespace variate::server {
namespace {

using std::chrono::minutes;

class ArrayStoreTest : public testing::Test {
 protected:
  auto Begin(const std::string& name, uint64_t elements, const std::string& tenant = "x") {
    return store_.Begin(tenant, {{name, Dtype::kUint32, {elements}}});
  }

  auto Read(const std::string& name) { return store_.Read("x", {{{name}}}); }
  uint64_t UsedBytes() { return store_.List("x", "", 0).used_bytes; }

  void Wait(minutes time) {
    now_ = now_.load() + time;
    store_.Expire();
  }

  std::atomic<std::chrono::steady_clock::time_point> now_;
  FakeBackend backend_;
  ArrayStore store_{backend_,
                    {.bytes = 1000, .arrays = 3, .clock = [this] { return now_.load(); }}};
};

TEST_F(ArrayStoreTest, TheQuotaCountsUnfinishedWritesAndOldVersionsThatAreRead) {
  Begin("a", 100).value()->Publish();
  auto reading = Read("a").value();
  auto draft = Begin("a", 100).value();
  EXPECT_THAT(Begin("b", 51), FailsWith("ARRAY_QUOTA_FULL", "204 bytes, and the tenant holds 800"));
  EXPECT_THAT(Begin("b", 250, "y"), IsOk());
  draft->Publish();
  EXPECT_EQ(UsedBytes(), 800);
  reading.clear();
  EXPECT_EQ(UsedBytes(), 400);
}

TEST_F(ArrayStoreTest, TenantsTogetherLeaveAQuarterOfTheDevice) {
  for (const char* tenant : {"x", "y", "z"}) Begin("a", 250, tenant).value()->Publish();
  EXPECT_THAT(Begin("a", 1, "w"), FailsWith("RESOURCE_EXHAUSTED", "no room"));
  EXPECT_EQ(ArrayStore(backend_, {}).policy().bytes, backend_.info().memory_bytes / 4);
}

TEST_F(ArrayStoreTest, TheLimitOnArraysCountsNamesThatAreBeingWritten) {
  Begin("a", 1).value()->Publish();
  Begin("b", 1).value()->Publish();
  auto draft = Begin("c", 1).value();
  EXPECT_THAT(Begin("d", 1), FailsWith("TOO_MANY_ARRAYS", "may have 3"));
  EXPECT_THAT(Begin("a", 1), IsOk());
  EXPECT_THAT(Read("c"), FailsWith("ARRAY_NOT_FOUND", "restart"));
  draft.reset();
  EXPECT_THAT(Begin("d", 1), IsOk());
}

TEST_F(ArrayStoreTest, AFailedAllocationHoldsNothing) {
  backend_.allocation_fault = absl::ResourceExhaustedError("out of memory");
  EXPECT_THAT(Begin("a", 100), FailsWith("RESOURCE_EXHAUSTED", "out of memory"));
  EXPECT_EQ(store_.totals().bytes + store_.totals().arrays, 0);
}

TEST_F(ArrayStoreTest, AnArrayExpiresAnHourAfterItsLastReaderHasLeft) {
  Begin("a", 10).value()->Publish();
  Begin("b", 20).value()->Publish();
  auto reading = Read("a").value();
  Wait(minutes(59));
  EXPECT_EQ(UsedBytes(), 120);
  Wait(minutes(100));
  EXPECT_THAT(Read("b"), FailsWith("ARRAY_NOT_FOUND", "3600 s without use"));
  reading.clear();
  Wait(minutes(59));
  EXPECT_EQ(UsedBytes(), 40);
  Wait(minutes(1));
  EXPECT_EQ(UsedBytes(), 0);
}

TEST_F(ArrayStoreTest, AReaderNeverSeesHalfOfAWrite) {
  const auto write = [&](int number) {
    const auto draft = store_.Begin("x", {{"a", Dtype::kInt32, {1}}, {"b", Dtype::kInt32, {1}}});
    for (const int i : {0, 1}) draft.value()->bytes(i)[0] = static_cast<std::byte>(number);
    draft.value()->Publish();
  };
  write(0);
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int number = 1; !stop.stop_requested(); ++number) write(number);
  });
  const std::vector<ArrayStore::Reference> both = {{"a"}, {"b"}};
  for (int i = 0; i < 50'000; ++i) {
    const auto seen = store_.Read("x", both).value();
    ASSERT_EQ(seen[0].array.buffer->bytes()[0], seen[1].array.buffer->bytes()[0]);
  }
}

TEST(ShapeTest, SizesThatCouldOverflowAreRefusedEvenBesideAZero) {
  using Shape = std::vector<uint64_t>;
  constexpr uint64_t kLarge = uint64_t{1} << 32;
  EXPECT_EQ(CountElements(Shape{2, 3, 4}).value(), 24);
  EXPECT_EQ(CountElements(Shape{kLarge, 0}).value(), 0);
  for (const Shape& shape : {Shape{kLarge, kLarge}, Shape{0, kLarge << 31}, Shape{}, Shape(6, 1)}) {
    EXPECT_THAT(CountElements(shape), FailsWith("INVALID_ARGUMENT", "shape"));
  }
}

}  // namespace
}  // namespace variate::server
