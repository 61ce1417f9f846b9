#include "host/device_heap.h"

#include <fmt/core.h>

#include "support/error.h"

namespace heddle {

void DeviceHeap::need(u64 start, u64 bytes) const {
  const u64 free_bytes = start + guard_bytes < top_ ? top_ - start - guard_bytes : 0;
  if (bytes > free_bytes) {
    throw InputError(fmt::format("out of device memory: {} bytes are needed, but {} of the board's {} are free", bytes,
                                 free_bytes, capacity_bytes_));
  }
}

u64 DeviceHeap::allocate(u64 bytes) {
  const u64 start = round_up(bottom_, bytes > page_bytes / 2 ? page_bytes : alignment);
  need(start, bytes);
  bottom_ = round_up(start + bytes + guard_bytes, alignment);
  mapped_.push_back({start, bytes});
  return start;
}

AddressRange DeviceHeap::allocate_private(u64 bytes) {
  need(bottom_, bytes);
  top_ -= round_up(bytes + 1, alignment);  // even an empty range has an address that can be read
  return {top_, bytes};
}

}  // namespace heddle
