// Reads the input as a fat binary, which must be accepted or raise InputError.
#include "host/driver/fat_binary.h"

#include "support/error.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const heddle::u8* data, std::size_t size) {
  try {
    heddle::extract_ptx({data, size}, 80);
  } catch (const heddle::InputError&) {
    return 0;
  }
  return 0;
}
