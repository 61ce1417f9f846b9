#include "host/driver/device_heap.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "support/error.h"

namespace heddle {
namespace {

/// The entry of a map of ranges that holds the address, or the end.
auto range_holding(const std::map<u64, u64>& ranges, u64 address) {
  const auto above = ranges.upper_bound(address);
  return above != ranges.begin() && address < std::prev(above)->second ? std::prev(above) : ranges.end();
}

void add_range(std::map<u64, u64>& ranges, AddressRange range) {
  u64 end = range.start + range.bytes;
  if (const auto next = ranges.extract(end)) end = next.mapped();
  const auto previous = range_holding(ranges, range.start - 1);
  ranges[previous != ranges.end() ? previous->first : range.start] = end;
}

}  // namespace

// The first page catches null pointers.
DeviceHeap::DeviceHeap(u64 capacity_bytes, unsigned device)
    : capacity_bytes_(capacity_bytes),
      device_(device),
      free_{{whole().start + page_bytes, whole().start + std::max(capacity_bytes / page_bytes, u64{1}) * page_bytes}} {}

void DeviceHeap::fail(u64 bytes) const {
  throw InputError(fmt::format("out of {} memory: {} bytes are needed, but {} of {}'s {} are free",
                               device_ == the_host ? "pinned" : "device", bytes, free_bytes(), device_name(device_),
                               capacity_bytes_));
}

void DeviceHeap::take(u64 start, Block block) {
  const auto [first, end] = *range_holding(free_, block.taken.start);
  free_.erase(first);
  if (first < block.taken.start) free_[first] = block.taken.start;
  if (const u64 after = block.taken.start + block.taken.bytes; after < end) free_[after] = end;
  blocks_[start] = block;
}

u64 DeviceHeap::allocate(u64 bytes) {
  if (bytes > capacity_bytes_) fail(bytes);
  const u64 with_guard = round_up(bytes + guard_bytes, alignment);
  for (const auto& [start_of_free, end] : free_) {
    u64 first = start_of_free;
    const auto aligned = [&] { return round_up(first, bytes > page_bytes / 2 ? page_bytes : alignment); };
    for (const auto& [withheld, after] : withheld_) {
      if (withheld < aligned() + with_guard) first = std::max(first, after);
    }
    const u64 start = aligned();
    if (start + with_guard > end) continue;
    take(start, {{first, start + with_guard - first}, bytes});
    return start;
  }
  fail(bytes);
}

void DeviceHeap::allocate_at(AddressRange range) {
  const auto room = range_holding(free_, range.start);
  if (room == free_.end() || range.start % alignment != 0 || range.bytes > room->second - range.start) {
    throw InputError(
        fmt::format("{} bytes cannot be placed at {:#x}: the address must be a multiple of {}, from {:#x}, with free "
                    "memory after it",
                    range.bytes, range.start, alignment, whole().start + page_bytes));
  }
  const u64 taken = std::min(round_up(range.bytes + guard_bytes, alignment), room->second - range.start);
  take(range.start, {{range.start, taken}, range.bytes});
}

AddressRange DeviceHeap::allocate_private(u64 bytes) {
  if (bytes > capacity_bytes_) fail(bytes);
  const u64 taken = round_up(bytes + 1, alignment);  // even an empty range has an address that can be read
  for (const auto& [first, end] : std::views::reverse(free_)) {
    if (end - first < taken) continue;
    const u64 start = end - taken;
    take(start, {{start, taken}});
    return {start, bytes};
  }
  fail(bytes);
}

void DeviceHeap::free(u64 start) {
  if (const auto block = blocks_.extract(start)) add_range(free_, block.mapped().taken);
}

void DeviceHeap::withhold(AddressRange range) { add_range(withheld_, range); }

bool DeviceHeap::may_hand_out(u64 address) const {
  return address - whole().start < capacity_bytes_ && range_holding(withheld_, address) == withheld_.end();
}

u64 DeviceHeap::free_bytes() const {
  u64 bytes = 0;
  for (const auto& [first, end] : free_) bytes += end - first;
  return bytes;
}

std::vector<AddressRange> DeviceHeap::mapped() const {
  std::vector<AddressRange> ranges;
  for (const auto& [start, block] : blocks_) {
    if (block.mapped_bytes != 0) ranges.push_back({start, block.mapped_bytes});
  }
  return ranges;
}

}  // namespace heddle
