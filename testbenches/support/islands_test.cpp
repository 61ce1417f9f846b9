#include "support/islands.h"

#include <gmock/gmock.h>

#include <deque>
#include <latch>

#include "support/crew.h"
#include "testbenches/fixtures/bench.h"

namespace heddle {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(CrewTest, DoesEachJobOfEachRoundOnce) {
  for (const unsigned threads : {1, 2, 5}) {
    Crew crew(threads);
    for (unsigned jobs = 0; jobs < 200; ++jobs) {
      std::vector<unsigned> calls(jobs);
      crew.run(jobs, [&](unsigned job) { ++calls[job]; });
      ASSERT_THAT(calls, Each(1U));
    }
  }
}

struct IslandsTest : Bench {
  Sleeper& add_island(std::function<void()> action) {
    Sleeper& sleeper = sleepers.emplace_back(clock, std::move(action));
    Islands& islands = clock.islands();
    islands.settle(islands.sleepers() - 1, islands.count());
    islands.share_with(crew);
    return sleeper;
  }

  Crew crew{2};
  std::deque<Sleeper> sleepers;
};

TEST_F(IslandsTest, ActAtTheSameTimeAndMayWakeAnybody) {
  std::latch both_act(2);
  std::vector<Cycle> woken;
  const Sleeper mainland(clock, [&] { woken.push_back(clock.now()); });
  for (const unsigned cycles : {700, 3}) {
    add_island([&, cycles] {
      both_act.arrive_and_wait();
      mainland.wake_at(clock.now() + cycles);
    }).wake_at(10);
  }
  run_dry();

  EXPECT_THAT(woken, ElementsAre(13, 710));
}

TEST_F(IslandsTest, TheFailureOfTheFirstReachesTheSimulation) {
  for (const char* name : {"the first island", "the second island"}) {
    add_island([name] { throw std::runtime_error(name); }).wake_at(1);
  }

  EXPECT_THAT([] { sc_core::sc_start(); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("the first island")));
}

}  // namespace
}  // namespace heddle
