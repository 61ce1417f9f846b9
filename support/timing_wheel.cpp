#include "support/timing_wheel.h"

namespace heddle {

unsigned TimingWheel::add(std::function<void()> action) {
  actions_.push_back(std::move(action));
  due_.resize(divide_up(actions_.size(), 64));
  return actions_.size() - 1;
}

Cycle TimingWheel::search() const {
  for (Cycle cycle = now_ + 1; cycle < now_ + buckets; cycle += 64 - cycle % 64) {
    const u64 rest = occupied_[cycle % buckets / 64] >> cycle % 64;
    if (rest != 0) return cycle + std::countr_zero(rest);
  }
  return far_.empty() ? never : far_.top().first;
}

void TimingWheel::bring_near() {
  for (; !far_.empty() && far_.top().first - now_ < buckets; far_.pop()) mark(far_.top().second, far_.top().first);
}

}  // namespace heddle
