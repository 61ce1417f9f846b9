#pragma once

#include <optional>
#include <span>
#include <string>

#include "support/types.h"

// The container in which nvcc puts the device code of one source file: a header, then one entry for each cubin or PTX.

namespace heddle {

constexpr u32 fat_binary_magic = 0xba55'ed50;
constexpr u64 fat_binary_header_bytes = 16;

/// A fat binary past these limits is refused.
constexpr unsigned max_fat_binary_entries = 4096;
constexpr u64 max_unpacked_code_bytes = u64{256} << 20;

struct CodeImage {
  std::string text;           // PTX, or the bytes of a cubin
  unsigned architecture = 0;  // 80 for compute_80 or sm_80
};

/// The length of the fat binary that starts with this header. Throws InputError.
u64 fat_binary_bytes(std::span<const u8, fat_binary_header_bytes> header);

/// Unpacks the newest PTX that is no newer than `architecture`, or else the oldest. Throws InputError.
std::optional<CodeImage> extract_ptx(std::span<const u8> fat_binary, unsigned architecture);

/// Unpacks the newest cubin that a GPU of that compute capability runs. Throws InputError.
std::optional<CodeImage> extract_cubin(std::span<const u8> fat_binary, unsigned compute_capability);

}  // namespace heddle
