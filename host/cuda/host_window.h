#pragma once

#include <vector>

#include "isa/launch.h"

// CUDA has one address space for host and device. The process keeps the host addresses that equal the device's free
// of anything else, so that a pointer tells where it belongs, and so that memory can have one address on both sides.

namespace heddle::cuda {

/// Takes the host addresses of `range`, whole pages of `page_bytes`, and gives back those that were in use already.
std::vector<AddressRange> reserve_host_addresses(AddressRange range, u64 page_bytes);

/// Puts zeroed host memory at reserved addresses.
void open_host_range(AddressRange range);
void close_host_range(AddressRange range);

inline u8* pointer_to(u64 address) { return std::bit_cast<u8*>(address); }
inline u64 address_of(const void* pointer) { return std::bit_cast<u64>(pointer); }

}  // namespace heddle::cuda
