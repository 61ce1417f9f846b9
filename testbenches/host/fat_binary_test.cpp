#include "host/driver/fat_binary.h"

#include <lz4.h>
#include <zstd.h>

#include <cstring>

#include "testbenches/fixtures/scratch_folder.h"

namespace heddle {
namespace {

/// Lays out a fat binary with the offsets and flags seen in the output of nvcc 13.
struct FatBinaryTest : testing::Test {
  enum Packing : u32 { plain = 0x11, lz4 = 0x2011, zstd = 0x8011 };
  static constexpr u16 ptx_kind = 1;
  static constexpr u16 cubin_kind = 2;

  std::vector<u8> bytes{0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0, 0, 0, 0, 0, 0, 0, 0, 0};

  template <class T>
  void put(std::size_t offset, T value) {
    std::memcpy(&bytes[offset], &value, sizeof value);
  }

  void add(u16 kind, u32 architecture, const std::string& text, Packing packing = plain) {
    std::string payload = text;
    if (packing != plain) {
      payload.resize(ZSTD_compressBound(text.size()));
      payload.resize(packing == zstd
                         ? ZSTD_compress(payload.data(), payload.size(), text.data(), text.size(), 3)
                         : LZ4_compress_default(text.data(), payload.data(), int(text.size()), int(payload.size())));
    }
    const std::size_t start = bytes.size();
    bytes.resize(start + 80 + round_up(payload.size(), 8));
    put(start, kind);
    put<u32>(start + 4, 80);
    put<u64>(start + 8, round_up(payload.size(), 8));
    put<u32>(start + 16, packing != plain ? payload.size() : 0);
    put(start + 28, architecture);
    put<u64>(start + 40, packing);
    put<u64>(start + 56, packing != plain ? text.size() : 0);
    std::memcpy(&bytes[start + 80], payload.data(), payload.size());
    put<u64>(8, bytes.size() - 16);
  }

  std::string text_for(unsigned architecture) const {
    return extract_ptx(bytes, architecture).value_or(CodeImage{"none"}).text;
  }
};

TEST_F(FatBinaryTest, UnpacksEachKindOfCompression) {
  const std::string text(1001, 'x');
  add(ptx_kind, 60, text + "plain");
  add(ptx_kind, 70, text + "lz4", lz4);
  add(ptx_kind, 80, text + "zstd", zstd);
  EXPECT_EQ(text_for(60), text + "plain");
  EXPECT_EQ(text_for(70), text + "lz4");
  EXPECT_EQ(text_for(80), text + "zstd");
  EXPECT_EQ(fat_binary_bytes(std::span(bytes).first<fat_binary_header_bytes>()), bytes.size());
}

TEST_F(FatBinaryTest, PicksTheNewestPtxThatSuitsOrElseTheOldest) {
  add(cubin_kind, 86, "cubin");
  EXPECT_EQ(text_for(86), "none");
  for (const u32 architecture : {90, 70, 80}) add(ptx_kind, architecture, std::to_string(architecture));
  EXPECT_EQ(text_for(89), "80");
  EXPECT_EQ(text_for(75), "70");
  EXPECT_EQ(text_for(20), "70");
}

TEST_F(FatBinaryTest, EveryTruncationIsRefused) {
  add(ptx_kind, 80, "some text", zstd);
  while (!bytes.empty()) {
    bytes.pop_back();
    EXPECT_THAT([&] { text_for(80); }, is_refused_with("cut short"));
  }
}

TEST_F(FatBinaryTest, DamageAndExcessAreRefused) {
  add(ptx_kind, 80, "some text", lz4);
  put<u64>(16 + 56, 10);
  EXPECT_THAT([&] { text_for(80); }, is_refused_with("damaged"));
  put<u64>(16 + 56, max_unpacked_code_bytes + 1);
  EXPECT_THAT([&] { text_for(80); }, is_refused_with("the limit is"));
  for (unsigned i = 0; i < max_fat_binary_entries; ++i) add(cubin_kind, 80, "");
  EXPECT_THAT([&] { text_for(80); }, is_refused_with("entries"));
  put<u32>(16 + 4, 0);
  EXPECT_THAT([&] { text_for(80); }, is_refused_with("claims only 0 bytes"));
}

}  // namespace
}  // namespace heddle
