#pragma once

#include <map>
#include <vector>

#include "host/driver/address_space.h"
#include "isa/launch.h"

namespace heddle {

/// Hands out device addresses: the lowest that fit to the program, and the highest to the driver, so that the two
/// share no page until memory is nearly full. Throws InputError when memory runs out.
class DeviceHeap {
 public:
  static constexpr u64 alignment = 512;
  static constexpr u64 page_bytes = u64{2} << 20;
  /// Unmapped bytes after each allocation, so that an overrun faults.
  static constexpr u64 guard_bytes = u64{32} << 10;

  /// The addresses lie in the window of that GPU, or of the host.
  explicit DeviceHeap(u64 capacity_bytes, unsigned device = 0);

  unsigned device() const { return device_; }
  AddressRange whole() const { return {window_of(device_), capacity_bytes_}; }

  /// Memory that threads may touch. As cudaMalloc does, it starts a large allocation on a page of its own.
  u64 allocate(u64 bytes);
  /// The same, at a given address.
  void allocate_at(AddressRange range);
  /// Memory for commands, code and the like.
  AddressRange allocate_private(u64 bytes);
  /// Takes back memory of either kind. Any other address is ignored.
  void free(u64 start);

  /// Keeps the program's allocations out of a range.
  void withhold(AddressRange range);
  /// Whether the program could be given this address.
  bool may_hand_out(u64 address) const;
  u64 free_bytes() const;
  /// The memory that threads may touch, in the order of the addresses.
  std::vector<AddressRange> mapped() const;

 private:
  struct Block {
    AddressRange taken;  // with padding and guard
    u64 mapped_bytes = 0;
  };

  void take(u64 start, Block block);
  [[noreturn]] void fail(u64 bytes) const;

  const u64 capacity_bytes_;
  const unsigned device_;
  std::map<u64, u64> free_;      // the end of each free range, by its start
  std::map<u64, u64> withheld_;  // likewise
  std::map<u64, Block> blocks_;
};

}  // namespace heddle
