#pragma once

#include <vector>

#include "isa/launch.h"

namespace heddle {

/// Hands out device addresses. The program's memory grows upwards and the driver's own downwards, so that the two
/// share no page. Nothing is handed out twice, so new memory holds zeros. Throws InputError when memory runs out.
class DeviceHeap {
 public:
  static constexpr u64 alignment = 512;
  static constexpr u64 page_bytes = u64{2} << 20;
  /// Unmapped bytes after each allocation, so that an overrun faults.
  static constexpr u64 guard_bytes = u64{32} << 10;

  explicit DeviceHeap(u64 capacity_bytes)
      : capacity_bytes_(capacity_bytes), top_(capacity_bytes / page_bytes * page_bytes) {}

  /// Memory that threads may touch. As cudaMalloc does, it starts a large allocation on a page of its own.
  u64 allocate(u64 bytes);
  /// Memory for commands, code and the like.
  AddressRange allocate_private(u64 bytes);

  /// What allocate() has handed out, in the order of the addresses.
  const std::vector<AddressRange>& mapped() const { return mapped_; }

 private:
  void need(u64 start, u64 bytes) const;

  const u64 capacity_bytes_;
  u64 bottom_ = page_bytes;  // the first page catches null pointers
  u64 top_;
  std::vector<AddressRange> mapped_;
};

}  // namespace heddle
