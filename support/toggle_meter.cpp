#include "support/toggle_meter.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

namespace heddle {

void ToggleMeter::drive(std::size_t first, std::span<const u32> words, u64 driven) {
  assert(words.size() < 64);
  if (wires_.size() < first + words.size()) wires_.resize(first + words.size());
  u32* const wires = &wires_[first];
  const u64 all = (u64{1} << words.size()) - 1;
  if (phase_ == 0 && (driven & all) == all) {
    std::ranges::copy(words, wires);
    return;
  }
  u64 changed = 0;
  for (const unsigned i : SetBits{driven & all}) changed += std::popcount(std::exchange(wires[i], words[i]) ^ words[i]);
  if (phase_ == 1) toggles_ += changed * interval;
}

}  // namespace heddle
