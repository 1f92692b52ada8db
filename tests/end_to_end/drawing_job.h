// A job that draws until it is told to finish.
#ifndef VARIATE_TESTS_END_TO_END_DRAWING_JOB_H_
#define VARIATE_TESTS_END_TO_END_DRAWING_JOB_H_

#include <atomic>
#include <cstdint>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/end_to_end/server.h"

namespace variate::testing {

// Draws on a stream, by a mix of routes, and checks each value against its address.
class DrawingJob {
 public:
  DrawingJob(client::Client client, std::string stream, uint32_t seed)
      : client_(std::move(client)), stream_(std::move(stream)), sizes_(seed) {}

  uint64_t draws() const { return draws_; }

  std::vector<client::Range> Finish() {
    thread_.request_stop();
    thread_.join();
    return ranges_;
  }

 private:
  void Run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::vector<uint64_t> values(1 + sizes_() % (sizes_() % 8 == 0 ? 70'000 : 300));
      const auto range =
          client_.Draw(client::Distribution("bits"), client::FromStream(stream_), values);
      ASSERT_TRUE(range.ok()) << range.status();
      ASSERT_TRUE(values == ExpectedBits(range->address, values.size()));
      ranges_.push_back(*range);
      ++draws_;
    }
  }

  client::Client client_;
  std::string stream_;
  std::minstd_rand sizes_;
  std::vector<client::Range> ranges_;
  std::atomic<uint64_t> draws_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) { Run(stop); }};
};

}  // namespace variate::testing

#endif  // VARIATE_TESTS_END_TO_END_DRAWING_JOB_H_
