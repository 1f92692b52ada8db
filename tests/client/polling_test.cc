#include "client/cpp/polling.h"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>
#include <vector>

namespace variate::client {
namespace {

TEST(Polling, IsForACallerThatIsAlone) {
  Polling polling(std::chrono::hours(1));
  for (int draw = 0; draw < 3; ++draw) {
    EXPECT_FALSE(Polling::IsOn());
    const Polling::Turn turn(polling);
    EXPECT_TRUE(Polling::IsOn());
    std::jthread([&] {
      const Polling::Turn other(polling);
      EXPECT_FALSE(other.polls() || Polling::IsOn());
    }).join();
  }
  Polling never({});
  EXPECT_FALSE(Polling::Turn(never).polls());
}

TEST(Polling, GrowsRareWhileRepliesAreLate) {
  Polling polling(std::chrono::nanoseconds(1));
  std::vector<int> polled;
  for (int draw = 0; draw < 2500; ++draw) {
    const Polling::Turn turn(polling);
    if (turn.polls()) polled.push_back(draw);
    while (Polling::IsOn()) {
    }
  }
  EXPECT_EQ(polled, (std::vector{0, 2, 8, 30, 116, 458, 1459, 2460}));
}

}  // namespace
}  // namespace variate::client
