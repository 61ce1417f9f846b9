#include "host/driver/fat_binary.h"

#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "host/driver/front_end.h"
#include "support/error.h"

namespace heddle {
namespace {

struct FatHeader {
  u32 magic;
  u16 version;
  u16 header_bytes;
  u64 entries_bytes;
};
static_assert(sizeof(FatHeader) == fat_binary_header_bytes);

struct FatEntryHeader {
  static constexpr u16 ptx = 1;
  static constexpr u16 cubin = 2;
  static constexpr u64 lz4 = 0x2000;
  static constexpr u64 zstd = 0x8000;

  u16 kind;
  u16 version;
  u32 header_bytes;
  u64 payload_bytes;  // with padding
  u32 packed_bytes;
  u32 options_offset;
  u32 code_version;
  u32 architecture;
  u32 name_offset;
  u32 name_bytes;
  u64 flags;
  u64 reserved;
  u64 unpacked_bytes;
};

struct FatEntry {
  FatEntryHeader header;
  std::span<const u8> payload;
};

/// Cuts `bytes` bytes off the front of `rest`.
std::span<const u8> cut(std::span<const u8>& rest, u64 bytes, std::string_view what) {
  if (bytes > rest.size()) {
    throw InputError(fmt::format("the fat binary is cut short: {} takes {} bytes of {}", what, bytes, rest.size()));
  }
  const auto front = rest.first(bytes);
  rest = rest.subspan(bytes);
  return front;
}

/// Cuts off a header, which states its own length.
template <class Header>
Header cut_header(std::span<const u8>& rest) {
  Header header{};
  std::memcpy(&header, cut(rest, sizeof header, "a header").data(), sizeof header);
  if (header.header_bytes < sizeof header) {
    throw InputError(fmt::format("a header of the fat binary claims only {} bytes", header.header_bytes));
  }
  cut(rest, header.header_bytes - sizeof header, "a header");
  return header;
}

std::vector<FatEntry> entries_of_kind(std::span<const u8> bytes, u16 kind) {
  const auto header = cut_header<FatHeader>(bytes);
  if (header.magic != fat_binary_magic) throw InputError("this is not a fat binary");
  std::vector<FatEntry> entries;
  std::span<const u8> rest = cut(bytes, header.entries_bytes, "its contents");
  for (unsigned count = 0; !rest.empty(); ++count) {
    if (count == max_fat_binary_entries) throw InputError(fmt::format("the fat binary has over {} entries", count));
    const auto entry = cut_header<FatEntryHeader>(rest);
    const auto payload = cut(rest, entry.payload_bytes, "an entry");
    if (entry.kind == kind) entries.push_back({entry, payload});
  }
  return entries;
}

std::string unpack(FatEntry entry) {
  const FatEntryHeader& header = entry.header;
  const bool is_packed = (header.flags & (FatEntryHeader::lz4 | FatEntryHeader::zstd)) != 0;
  const u64 longest = is_packed ? std::max<u64>(header.unpacked_bytes, header.packed_bytes) : header.payload_bytes;
  if (longest > max_unpacked_code_bytes) {
    throw InputError(fmt::format("the code has {} bytes, but the limit is {}", longest, max_unpacked_code_bytes));
  }
  if (!is_packed) return {entry.payload.begin(), entry.payload.end()};

  const auto packed = cut(entry.payload, header.packed_bytes, "the packed code");
  const auto* source = reinterpret_cast<const char*>(packed.data());
  std::string text(header.unpacked_bytes, '\0');
  const u64 made = (header.flags & FatEntryHeader::zstd) != 0
                       ? ZSTD_decompress(text.data(), text.size(), source, packed.size())
                       : LZ4_decompress_safe(source, text.data(), int(packed.size()), int(text.size()));
  if (made != text.size()) throw InputError("the packed code in the fat binary is damaged");
  return text;
}

}  // namespace

u64 fat_binary_bytes(std::span<const u8, fat_binary_header_bytes> header) {
  FatHeader fields{};
  std::memcpy(&fields, header.data(), sizeof fields);
  if (fields.magic != fat_binary_magic) throw InputError("this is not a fat binary");
  return fields.header_bytes + fields.entries_bytes;
}

std::optional<CodeImage> extract_ptx(std::span<const u8> fat_binary, unsigned architecture) {
  const std::vector<FatEntry> entries = entries_of_kind(fat_binary, FatEntryHeader::ptx);
  if (entries.empty()) return std::nullopt;
  const FatEntry& best = *std::ranges::min_element(entries, {}, [&](const FatEntry& entry) {
    const s64 newer_by = s64{entry.header.architecture} - architecture;
    return std::pair(newer_by > 0, std::abs(newer_by));
  });
  std::string text = unpack(best);
  text.resize(std::min(text.size(), text.find('\0')));
  return CodeImage{std::move(text), best.header.architecture};
}

std::optional<CodeImage> extract_cubin(std::span<const u8> fat_binary, unsigned compute_capability) {
  std::vector<FatEntry> entries = entries_of_kind(fat_binary, FatEntryHeader::cubin);
  const auto architecture_of = [](const FatEntry& entry) { return entry.header.architecture; };
  std::erase_if(entries,
                [&](const FatEntry& entry) { return !runs_cubin(compute_capability, architecture_of(entry)); });
  if (entries.empty()) return std::nullopt;
  const FatEntry& best = *std::ranges::max_element(entries, {}, architecture_of);
  return CodeImage{unpack(best), best.header.architecture};
}

}  // namespace heddle
