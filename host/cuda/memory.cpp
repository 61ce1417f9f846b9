#include "host/cuda/memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "host/cuda/host_window.h"
#include "host/cuda/status.h"
#include "host/driver.h"
#include "support/error.h"

namespace heddle::cuda {
namespace {

using Kind = Allocation::Kind;

constexpr u64 transfer_piece_bytes = u64{1} << 17;

u64 end_of(AddressRange range) { return range.start + range.bytes; }

}  // namespace

Memory::~Memory() {
  while (!allocations_.empty()) release(allocations_.begin()->first);
}

u64 Memory::allocate(Kind kind, u64 bytes, unsigned flags) {
  u64 address = 0;
  try {
    address = driver_.heap().allocate(bytes);
  } catch (const InputError&) {
    throw Failure(Status::out_of_memory);
  }
  Allocation& allocation = allocations_[address] = {kind, {address, bytes}, flags, 0, address};
  if (kind == Kind::pinned || kind == Kind::managed) {
    open_host_range(allocation.range);
    allocation.host_address = address;
  }
  if (kind == Kind::pinned) unshared_pinned_[end_of(allocation.range)] = &allocation;
  if (kind == Kind::managed) share(allocation);
  return address;
}

void Memory::register_host(AddressRange range, unsigned flags) {
  require(range.start != 0 && range.bytes != 0);
  const auto above = allocations_.lower_bound(range.start);
  const bool overlaps = find(range.start) != nullptr || (above != allocations_.end() && above->first < end_of(range));
  require(!overlaps, Status::already_registered);
  const u64 shadow = allocate(Kind::shadow, range.bytes, flags);
  allocations_[shadow].host_address = range.start;
  allocations_[range.start] = {Kind::registered, range, flags, range.start, shadow};
}

void Memory::add_variables(AddressRange segment) {
  if (segment.bytes != 0) allocations_[segment.start] = {Kind::variables, segment, 0, 0, segment.start};
}

void Memory::manage_variables(u64 address) {
  Allocation& segment = given(holder_of(address));
  if (segment.mirror) return;
  open_host_range(segment.range);
  segment.host_address = segment.range.start;
  driver_.read(segment.range.start, {pointer_to(segment.host_address), segment.range.bytes});
  share(segment);
}

void Memory::release(u64 address) {
  const auto node = allocations_.extract(address);
  if (node.empty()) return;
  const Allocation& allocation = node.mapped();
  if (allocation.mirror) --mirrors_;
  unshared_pinned_.erase(end_of(allocation.range));
  if (allocation.kind == Kind::registered) {
    release(allocation.device_address);
    return;
  }
  if (allocation.host_address == address) close_host_range(allocation.range);
  if (allocation.kind != Kind::variables) driver_.heap().free(address);
}

const Allocation* Memory::find(u64 address) const {
  const auto above = allocations_.upper_bound(address);
  if (above == allocations_.begin()) return nullptr;
  const Allocation& below = std::prev(above)->second;
  return address < end_of(below.range) ? &below : nullptr;
}

u64 Memory::device_address_of(u64 host_address) {
  const Allocation& allocation = given(find(host_address));
  require(allocation.host_address == allocation.range.start);
  share(allocations_.at(allocation.device_address));
  return allocation.device_address + (host_address - allocation.host_address);
}

void Memory::share(Allocation& allocation) {
  if (allocation.mirror) return;
  const std::span host(pointer_to(allocation.host_address), allocation.range.bytes);
  allocation.mirror = std::make_unique<Mirror>(driver_, host, allocation.device_address);
  ++mirrors_;
  unshared_pinned_.erase(end_of(allocation.range));
  notice_pointers(host);
}

void Memory::notice_pointers(std::span<const u8> bytes) {
  for (u64 at = 0; at + sizeof(u64) <= bytes.size() && !unshared_pinned_.empty(); at += sizeof(u64)) {
    u64 word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if (word > unshared_pinned_.rbegin()->first) continue;
    Allocation& next = *unshared_pinned_.lower_bound(word)->second;
    if (word >= next.range.start) share(next);
  }
}

void Memory::check(Pitched place, Extent extent) const {
  if (extent.empty()) return;
  require(extent.rows == 1 || extent.row_bytes <= place.row_pitch, Status::invalid_pitch);
  const Allocation* allocation = find(place.address);
  if (allocation == nullptr) {
    require(place.address != 0 && !driver_.heap().may_hand_out(place.address));
    return;
  }
  if (allocation->kind == Kind::registered) return;
  using Wide = unsigned __int128;
  const Wide reach = Wide{extent.rows - 1} * place.row_pitch + Wide{extent.layers - 1} * place.layer_pitch;
  require(reach + extent.row_bytes <= end_of(allocation->range) - place.address);
}

u8* Memory::host_bytes(u64 address) const {
  const Allocation* allocation = find(address);
  if (allocation == nullptr) return pointer_to(address);
  if (allocation->host_address == 0) return nullptr;
  return pointer_to(allocation->host_address + (address - allocation->range.start));
}

void Memory::copy_row(u64 to, u64 from, u64 bytes) {
  u8* host_to = host_bytes(to);
  const u8* host_from = host_bytes(from);
  if (host_to != nullptr && host_from != nullptr) {
    std::memmove(host_to, host_from, bytes);
  } else if (host_to != nullptr) {
    driver_.read(from, {host_to, bytes});
  } else if (host_from != nullptr) {
    driver_.write(to, {host_from, bytes});
    notice_pointers({host_from, bytes});
  } else {
    std::vector<u8> piece;
    for (u64 done = 0; done < bytes; done += piece.size()) {
      piece.resize(std::min(transfer_piece_bytes, bytes - done));
      driver_.read(from + done, piece);
      driver_.write(to + done, piece);
    }
  }
}

void Memory::copy(Pitched to, Pitched from, Extent extent) {
  if (extent.empty()) return;
  check(to, extent);
  check(from, extent);
  before_host();
  for (u64 z = 0; z < extent.layers; ++z) {
    for (u64 y = 0; y < extent.rows; ++y) copy_row(to.row(y, z), from.row(y, z), extent.row_bytes);
  }
}

void Memory::fill(Pitched to, Extent extent, std::span<const u8> pattern) {
  std::vector<u8> piece(std::min(transfer_piece_bytes, extent.row_bytes));
  for (u64 i = 0; i < piece.size(); ++i) piece[i] = pattern[i & (pattern.size() - 1)];
  for (u64 z = 0; z < extent.layers; ++z) {
    for (u64 y = 0; y < extent.rows; ++y) {
      for (u64 done = 0; done < extent.row_bytes; done += piece.size()) {
        copy({to.row(y, z) + done}, {address_of(piece.data())}, {std::min(piece.size(), extent.row_bytes - done)});
      }
    }
  }
}

void Memory::merge(bool both_ways) {
  if (!is_shared()) return;
  for (auto& [start, allocation] : allocations_) {
    if (allocation.mirror) allocation.mirror->merge(both_ways, [this](auto changed) { notice_pointers(changed); });
  }
}

void Memory::before_kernel(std::span<const u8> arguments) {
  if (std::exchange(host_has_written_, false)) merge(false);
  notice_pointers(arguments);
}

void Memory::before_host() {
  if (std::exchange(device_has_written_, false)) merge(true);
  host_has_written_ = true;
}

}  // namespace heddle::cuda
