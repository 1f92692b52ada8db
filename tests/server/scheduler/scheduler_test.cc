#include "server/scheduler/scheduler.h"

#include <future>
#include <map>
#include <thread>

#include "kernels/reduce/range_reduction.h"
#include "server/scheduler/fill_task.h"
#include "server/scheduler/guarded_backend.h"
#include "server/scheduler/reduce_task.h"
#include "tests/server/scheduler/fake_backend.h"
#include "tests/server/status_matchers.h"

namespace variate::server {
namespace {

using testing::Each;
using testing::SizeIs;

constexpr uint64_t kEndless = uint64_t{1} << 50;

// Jobs are told apart by their seeds.
class SchedulerTest : public testing::Test {
 protected:
  void TearDown() override { Stop(); }

  void Start(int threads = 1, size_t max_launch_slices = 4096) {
    auto fake = std::make_unique<FakeBackend>(threads);
    backend_ = fake.get();
    guard_ = std::make_unique<GuardedBackend>(std::move(fake),
                                              [this](const absl::Status&) { ++device_failures_; });
    SchedulerOptions options = backend_->Options();
    options.max_launch_slices = max_launch_slices;
    scheduler_ = std::make_unique<Scheduler>(*guard_, options);
  }

  void Stop() {
    backend_->LetFinish();
    scheduler_.reset();
  }

  // Keeps the first launch running, so that what is submitted next queues.
  void Occupy() {
    backend_->LetFinish(0);
    Draw("other", 0, 1);
    backend_->AwaitLaunches(1);
  }

  // Checks the values if the draw succeeds.
  std::future<absl::Status> Draw(std::string_view tenant, uint64_t seed, uint64_t count) {
    const auto values = std::make_shared<std::vector<uint64_t>>(count);
    const auto done = std::make_shared<std::promise<absl::Status>>();
    const Slice range = {.plan = values_plan_.get(),
                         .address = {.seed = seed, .offset = 5},
                         .count = count,
                         .values = reinterpret_cast<std::byte*>(values->data())};
    const auto check = [values, done](const absl::Status& status) {
      for (uint64_t i = 0; status.ok() && i < values->size(); ++i) ASSERT_EQ((*values)[i], 5 + i);
      done->set_value(status);
    };
    std::future<absl::Status> outcome = done->get_future();
    scheduler_->Submit(tenant, CostOf(*values_plan_, count),
                       std::make_shared<FillTask>(FillTask::Work{{range}, nullptr, {}}, check));
    return outcome;
  }

  // `reduction`, if given, gets the results.
  std::shared_ptr<ReduceTask> Sum(std::string_view tenant, uint64_t seed, uint64_t count,
                                  std::shared_ptr<RangeReduction>* reduction = nullptr) {
    const auto own = std::make_shared<RangeReduction>(*sum_plan_, Region{.samples = count},
                                                      RangeReduction::Options());
    if (reduction != nullptr) *reduction = own;
    const auto notify = [this] {
      ++notices_;
      notices_.notify_all();
    };
    auto task =
        std::make_shared<ReduceTask>(*scheduler_, own->Run({{.seed = seed}}),
                                     ReduceTask::Options{std::string(tenant), 0, own, notify});
    task->Resume();
    return task;
  }

  absl::Status AwaitEnd(const ReduceTask& task) {
    while (true) {
      const int seen = notices_;
      const absl::StatusOr<ReduceTask::Phase> phase = task.Inspect([](auto, auto) {});
      if (!phase.ok() || *phase == ReduceTask::Phase::kDone) return phase.status();
      notices_.wait(seen);
    }
  }

  // The share of the device's time that `seed` has in the launches after `first` up to `last`.
  double ShareOf(uint64_t seed, size_t first, size_t last) {
    backend_->LetFinish(last - 1);
    const FakeBackend::Launches launches = backend_->AwaitLaunches(last);
    double own = 0;
    double all = 0;
    for (const std::vector<Slice>& launch : std::span(launches).subspan(first)) {
      for (const Slice& slice : launch) {
        const auto time = static_cast<double>(backend_->true_nanoseconds(slice));
        all += time;
        if (slice.address.seed == seed) own += time;
      }
    }
    return own / all;
  }

  const std::shared_ptr<const Plan> values_plan_ = FakePlan();
  const std::shared_ptr<const Plan> sum_plan_ = FakePlan(StatisticsSink{{Statistic::kSum}, {}});
  std::atomic<int> notices_ = 0;
  std::atomic<int> device_failures_ = 0;
  FakeBackend* backend_ = nullptr;
  std::unique_ptr<GuardedBackend> guard_;
  std::unique_ptr<Scheduler> scheduler_;
};

TEST_F(SchedulerTest, DrawsAndReductionsThatQueuedShareOneLaunch) {
  Start();
  Occupy();
  for (uint64_t i = 0; i < 250; ++i) {
    Draw(i % 2 == 0 ? "x" : "y", i, 256);
    Sum("x", i, 256);
  }
  backend_->LetFinish();
  EXPECT_THAT(backend_->AwaitLaunches(2)[1], SizeIs(500));
}

TEST_F(SchedulerTest, ALaunchCanBeHeldToOneRequest) {
  Start(1, 1);
  Occupy();
  for (uint64_t i = 0; i < 20; ++i) Draw("x", i, 256);
  backend_->LetFinish();
  EXPECT_THAT(backend_->AwaitLaunches(21), Each(SizeIs(1)));
}

TEST_F(SchedulerTest, LongJobsRunInSlicesOfAboutOneTurn) {
  Start(4);
  constexpr uint64_t kCount = 123'456'789;
  std::future<absl::Status> draw = Draw("x", 1, 3'000'001);
  std::shared_ptr<RangeReduction> sum;
  ASSERT_THAT(AwaitEnd(*Sum("x", 2, kCount, &sum)), IsOk());
  EXPECT_THAT(draw.get(), IsOk());
  EXPECT_EQ(std::get<absl::int128>(sum->results().front().statistics[0]),
            kCount * (kCount - 1) / 2);
  for (const std::vector<Slice>& launch : backend_->AwaitLaunches(1)) {
    for (const Slice& slice : launch) EXPECT_LE(slice.count, 1.01 * kTurnTime.count());
  }
}

TEST_F(SchedulerTest, ASmallDrawIsNextAndAloneHoweverManyLongJobsWait) {
  Start();
  Occupy();
  for (int i = 0; i < 100; ++i) Sum("x", 1, kEndless);
  for (const size_t running : {10, 20, 22}) {
    backend_->LetFinish(running - 1);
    backend_->AwaitLaunches(running);
    Draw(running == 10 ? "x" : "y", 2, 256);
    backend_->LetFinish(running);
    const std::vector<Slice> next = backend_->AwaitLaunches(running + 1).back();
    ASSERT_THAT(next, SizeIs(1));
    EXPECT_EQ(next[0].address.seed, 2);
  }
}

TEST_F(SchedulerTest, TenantsShareEvenlyHoweverManyJobsEachSends) {
  Start();
  Occupy();
  for (int i = 0; i < 50; ++i) Sum("greedy", 1, kEndless);
  Sum("modest", 2, kEndless);
  EXPECT_NEAR(ShareOf(2, 1, 400), 0.5, 0.01);
}

TEST_F(SchedulerTest, TenantsShareEvenlyWhenEstimatesAreWrong) {
  Start();
  backend_->true_nanoseconds = [](const Slice& slice) { return slice.count * slice.address.seed; };
  Occupy();
  Sum("fast", 1, kEndless);
  Sum("slow", 4, kEndless);
  EXPECT_NEAR(ShareOf(4, 1, 400), 0.5, 0.01);
}

TEST_F(SchedulerTest, AnIdleTenantSavesUpNoCredit) {
  Start();
  Occupy();
  Sum("early", 1, kEndless);
  ASSERT_EQ(ShareOf(1, 1, 300), 1);
  Sum("late", 2, kEndless);
  EXPECT_NEAR(ShareOf(2, 300, 400), 0.5, 0.02);
}

TEST_F(SchedulerTest, AFloodOfSmallJobsDoesNotStarveALongOne) {
  Start();
  Occupy();
  for (int i = 0; i < 2000; ++i) Sum("x", 1, 50'000);
  Sum("x", 2, kEndless);
  EXPECT_NEAR(ShareOf(2, 1, 200), 0.5, 0.03);
}

TEST_F(SchedulerTest, ACancelledTaskGetsNoFurtherTurnAndIsLetGo) {
  Start();
  Occupy();
  const std::shared_ptr<ReduceTask> cancelled = Sum("x", 1, kEndless);
  Sum("x", 2, kEndless);
  ASSERT_GT(ShareOf(1, 1, 10), 0);
  cancelled->Cancel();
  EXPECT_EQ(ShareOf(1, 10, 20), 0);
  EXPECT_EQ(cancelled.use_count(), 1);
}

TEST_F(SchedulerTest, RunningOutOfMemoryFailsOneRequestOfALaunch) {
  Start();
  backend_->fault = [](const Slice& slice) {
    return slice.address.seed == 2 ? absl::ResourceExhaustedError("no memory") : absl::OkStatus();
  };
  Occupy();
  std::future<absl::Status> before = Draw("x", 1, 10);
  const std::shared_ptr<ReduceTask> guilty = Sum("x", 2, 10);
  std::future<absl::Status> after = Draw("x", 3, 10);
  backend_->LetFinish();
  EXPECT_THAT(before.get(), IsOk());
  EXPECT_THAT(AwaitEnd(*guilty), FailsWith("RESOURCE_EXHAUSTED", "no memory"));
  EXPECT_THAT(after.get(), IsOk());
  EXPECT_THAT(backend_->AwaitLaunches(2)[1], SizeIs(3));
  EXPECT_EQ(device_failures_, 0);
}

TEST_F(SchedulerTest, AFatalErrorFailsEveryTaskAndEndsAllLaunches) {
  Start(2);
  backend_->fault = [](const Slice& slice) {
    return slice.address.seed == 1 ? absl::UnavailableError("fell off the bus") : absl::OkStatus();
  };
  backend_->LetFinish(0);
  std::future<absl::Status> fatal = Draw("x", 1, 10);
  backend_->AwaitLaunches(1);
  std::future<absl::Status> beside = Draw("x", 2, 10);
  backend_->AwaitLaunches(2);
  backend_->LetFinish(1);
  EXPECT_THAT(fatal.get(), FailsWith("DEVICE_FAILED", "bus"));
  backend_->LetFinish();
  EXPECT_THAT(beside.get(), FailsWith("DEVICE_FAILED", "bus"));
  EXPECT_THAT(AwaitEnd(*Sum("y", 3, kEndless)), FailsWith("DEVICE_FAILED", "bus"));
  EXPECT_THAT(backend_->AwaitLaunches(2), SizeIs(2));
  EXPECT_EQ(device_failures_, 1);
}

TEST_F(SchedulerTest, ManyThreadsSubmitAndCancelAtOnce) {
  Start(4);
  std::vector<std::jthread> threads;
  for (uint64_t number = 1; number <= 8; ++number) {
    threads.emplace_back([this, number] {
      const std::string tenant = std::to_string(number % 3);
      for (uint64_t i = 1; i <= 100; ++i) {
        const std::shared_ptr<ReduceTask> endless = Sum(tenant, number, kEndless);
        EXPECT_THAT(Draw(tenant, number, i * number * 31).get(), IsOk());
        endless->Cancel();
      }
    });
  }
}

}  // namespace
}  // namespace variate::server
