#include "server/scheduler/program_task.h"

#include <algorithm>
#include <future>
#include <numeric>
#include <thread>

#include "server/scheduler/download.h"
#include "server/scheduler/fill_task.h"
#include "tests/server/scheduler/fake_backend.h"
#include "tests/server/status_matchers.h"

namespace variate::server {
namespace {

using testing::Each;
using testing::SizeIs;

constexpr uint64_t kStart = 1000;

class ProgramTaskTest : public testing::Test {
 protected:
  std::shared_ptr<Task> Fill(uint64_t count, bool probes = false) {
    values_.resize(count);
    const Slice range = {.plan = plan_.get(),
                         .address = {.offset = kStart},
                         .count = count,
                         .values = reinterpret_cast<std::byte*>(values_.data())};
    fill_ = std::make_shared<FillTask>(FillTask::Work{{range}, nullptr, {}},
                                       [this](const absl::Status& end) { end_.set_value(end); });
    return TaskFor(*plan_, fill_, {.row_origin = kStart - 7, .probes = probes});
  }

  // Turns that the test gives by hand, of about 1000 samples.
  static std::vector<Slice> Take(Task& task) {
    std::vector<Slice> slices;
    task.TakeSlices({.time = Nanoseconds(1000), .slices = 100}, slices);
    return slices;
  }

  void Run(Task& task, const std::vector<Slice>& turn) { task.OnDone(turn, backend_.Launch(turn)); }

  const std::shared_ptr<const Plan> plan_ = FakeProgramPlan();
  const std::shared_ptr<const Plan> plain_ = FakePlan();
  uint64_t plain_value_ = 0;
  FakeBackend backend_{3};
  std::vector<uint64_t> values_;
  std::promise<absl::Status> end_;
  std::shared_ptr<FillTask> fill_;
};

TEST_F(ProgramTaskTest, UnfinishedSlicesAreLaunchedAgainUntilAllRowsAreMade) {
  backend_.runs_per_launch = 70'000;
  Scheduler scheduler(backend_, backend_.Options());
  scheduler.Submit("x", {}, Fill(2'000'001, true));
  ASSERT_THAT(end_.get_future().get(), IsOk());
  std::vector<uint64_t> rows(values_.size());
  std::iota(rows.begin(), rows.end(), 7);
  EXPECT_TRUE(values_ == rows);
  EXPECT_THAT(backend_.AwaitLaunches(2'000'000 / 70'000), Each(SizeIs(1)));
}

TEST_F(ProgramTaskTest, ASlowProgramLeavesOneThreadToOthers) {
  backend_.true_nanoseconds = [](const Slice&) { return 1'000'000'000; };
  backend_.LetFinish(1);
  Scheduler scheduler(backend_, backend_.Options());
  scheduler.Submit("x", {}, Fill(2'000'001, true));
  backend_.AwaitLaunches(3);
  // Time for the last thread to take a slice that it should not.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const Slice draw = {plain_.get(), {}, 1, reinterpret_cast<std::byte*>(&plain_value_)};
  scheduler.Submit(
      "y", {},
      std::make_shared<FillTask>(FillTask::Work{{draw}, nullptr, {}}, [](const absl::Status&) {}));
  EXPECT_EQ(backend_.AwaitLaunches(4)[3][0].plan, plain_.get());
  backend_.LetFinish();
  EXPECT_THAT(end_.get_future().get(), IsOk());
}

TEST_F(ProgramTaskTest, AnUnfinishedSliceGoesBeforeANewOne) {
  backend_.runs_per_launch = 600;
  const auto task = Fill(10'000);
  const std::vector<Slice> first = Take(*task);
  Run(*task, first);
  EXPECT_EQ(Take(*task).at(0).address.offset, kStart);
  EXPECT_EQ(Take(*task).at(0).address.offset, kStart + first[0].count);
}

TEST_F(ProgramTaskTest, AProbeIsTinyAndRunsAlone) {
  const auto task = Fill(10'000, true);
  const std::vector<Slice> probe = Take(*task);
  EXPECT_EQ(probe.at(0).count, 256);
  EXPECT_THAT(Take(*task), SizeIs(0));
  Run(*task, probe);
  EXPECT_TRUE(task->Resumes());
  EXPECT_FALSE(task->Resumes());
  EXPECT_GT(Take(*task).at(0).count, 1000);
  EXPECT_THAT(Take(*task), SizeIs(1));
}

TEST_F(ProgramTaskTest, TheLowestFaultIsReportedThoughALaterOneCameFirst) {
  backend_.runs_per_launch = 600;
  backend_.failing_offsets = {kStart + 900, kStart + 1100};
  const auto task = Fill(10'000);
  const std::vector<Slice> first = Take(*task);
  const std::vector<Slice> second = Take(*task);
  const std::vector<Slice> third = Take(*task);
  for (const auto& turn : {third, second, first}) Run(*task, turn);
  EXPECT_EQ(fill_->outcome(), std::nullopt);
  const std::vector<Slice> again = Take(*task);
  EXPECT_THAT(Take(*task), SizeIs(0));
  Run(*task, again);
  EXPECT_THAT(fill_->outcome().value(), FailsWith("PROGRAM_FAULT", "offset 1900"));
}

TEST_F(ProgramTaskTest, ADownloadNamesItsFirstFaultAcrossChunks) {
  constexpr uint64_t kChunk = Download::kChunkBytes / sizeof(uint64_t);
  backend_.runs_per_launch = 1000;
  backend_.failing_offsets = {2 * kChunk - 1, 2 * kChunk};
  BufferPool buffers(backend_, 64 << 20);
  Scheduler scheduler(backend_, backend_.Options());
  Download download(scheduler, buffers, "x", plan_, 10 * kChunk);
  ASSERT_THAT(download.Prepare(), IsOk());
  download.Start({}, [] {});
  absl::Status status;
  while ((status = download.Next().status()).ok()) std::this_thread::yield();
  EXPECT_THAT(status, FailsWith("PROGRAM_FAULT", std::to_string(2 * kChunk - 1)));
  EXPECT_EQ(download.delivered(), kChunk);
}

TEST_F(ProgramTaskTest, CancellingTheInnerTaskEndsItsTurns) {
  const auto task = Fill(10'000);
  EXPECT_FALSE(task->cancelled());
  fill_->Cancel();
  EXPECT_TRUE(task->cancelled());
}

TEST_F(ProgramTaskTest, ItsTenantPaysTheMeasuredTimeHoweverFarItExceedsTheEstimate) {
  FakeBackend backend;
  backend.runs_per_launch = 1;
  backend.true_nanoseconds = [](const Slice& slice) {
    return slice.count * (slice.progress ? 500 : 1);
  };
  backend.LetFinish(0);
  const std::shared_ptr<const Plan> plain = FakePlan();
  std::vector<uint64_t> values(1000);
  const Slice range = {plain.get(), {}, 1000, reinterpret_cast<std::byte*>(values.data())};
  Scheduler scheduler(backend, {.max_launch_slices = 1, .clock = backend.Options().clock});
  scheduler.Submit("x", {}, Fill(1000));
  for (int i = 0; i < 2000; ++i) {
    scheduler.Submit("y", {},
                     std::make_shared<FillTask>(FillTask::Work{{range}, nullptr, {}},
                                                [](const absl::Status&) {}));
  }
  backend.LetFinish(1200);
  const FakeBackend::Launches launches = backend.AwaitLaunches(1201);
  backend.LetFinish();
  const auto runs_program = [](const auto& launch) { return launch[0].progress != nullptr; };
  EXPECT_EQ(std::ranges::count_if(launches, runs_program), 3);
}

}  // namespace
}  // namespace variate::server
