#include "support/islands.h"

#include <cassert>

#include "support/crew.h"

namespace heddle {
namespace {

/// The wishes of the island that acts on this thread, or null.
std::vector<Islands::Wake>*& postponed_wakes() {
  thread_local std::vector<Islands::Wake>* wakes = nullptr;
  return wakes;
}

}  // namespace

void Islands::settle(unsigned first, unsigned island) {
  assert(island == count() || island + 1 == count());
  islands_.resize(island + 1);
  for (unsigned sleeper = first; sleeper < sleepers(); ++sleeper) {
    TimingWheel::Group* group = &wheel_.group(sleeper / TimingWheel::group_size);
    for (std::vector<Members>* list : {&settled_, &islands_[island].members}) {
      if (list->empty() || list->back().group != group) list->push_back({group, 0});
      list->back().bits |= u64{1} << sleeper % TimingWheel::group_size;
    }
  }
}

unsigned Islands::sleepers_due() const {
  unsigned sum = 0;
  for (const Members members : settled_) sum += std::popcount(due(members));
  return sum;
}

void Islands::run(void (*wake)(const Wake&)) {
  crew_->run(count(), [this](unsigned island) { act(islands_[island]); });
  for (const auto [group, bits] : settled_) group->due[wheel_.now() % TimingWheel::buckets] &= ~bits;
  for (Island& island : islands_) {
    for (const Wake& wish : island.wakes) wake(wish);
    island.wakes.clear();
    if (island.failure) std::rethrow_exception(std::exchange(island.failure, nullptr));
  }
}

void Islands::act(Island& island) const {
  postponed_wakes() = &island.wakes;
  try {
    for (const Members members : island.members) {
      for (const unsigned sleeper : SetBits{due(members)}) members.group->actions[sleeper]();
    }
  } catch (...) {
    island.failure = std::current_exception();
  }
  postponed_wakes() = nullptr;
}

bool Islands::act_on_this_thread() { return postponed_wakes() != nullptr; }

bool Islands::postpone(const Wake& wake) {
  std::vector<Wake>* const wakes = postponed_wakes();
  if (wakes != nullptr) wakes->push_back(wake);
  return wakes != nullptr;
}

}  // namespace heddle
