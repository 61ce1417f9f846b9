#pragma once

#include <array>

#include "support/types.h"

namespace heddle {

/// The type suffixes. An integer type's number is twice the logarithm of its bits, plus 1 if it is signed.
enum class ScalarType : u32 {
  b1,
  u2 = 2,
  s2,
  u4,
  s4,
  u8,
  s8,
  u16,
  s16,
  u32,
  s32,
  u64,
  s64,
  f16,
  bf16,
  tf32,
  f32,
  f64,
  e4m3,
  e5m2
};

constexpr bool is_integer(ScalarType type) { return type <= ScalarType::s64; }
constexpr bool is_signed(ScalarType type) { return (u32(type) & 1) != 0; }
constexpr unsigned integer_bits(ScalarType type) { return 1U << (u32(type) >> 1); }
constexpr unsigned storage_bits(ScalarType type) {
  return is_integer(type) ? integer_bits(type) : std::array{16, 16, 32, 32, 64, 8, 8}[u32(type) - u32(ScalarType::f16)];
}
constexpr u64 greatest_of(ScalarType type) { return ~u64{0} >> (64 - integer_bits(type) + u32{is_signed(type)}); }
constexpr s64 least_of(ScalarType type) { return is_signed(type) ? s64(~greatest_of(type)) : 0; }

/// The low `bits` of `value`, from 1 to 64, extended with zeros or with their sign.
constexpr u64 extend(u64 value, unsigned bits, bool with_sign) {
  const u64 sign = u64{with_sign} << (bits - 1);
  return ((value & ~u64{0} >> (64 - bits)) ^ sign) - sign;
}
constexpr u64 extend(u64 value, ScalarType type) { return extend(value, integer_bits(type), is_signed(type)); }

enum class Rounding : u32 { nearest, zero, down, up };

/// How two values can relate. A comparison is the set of the outcomes that make it true.
enum Outcome : u32 { is_less = 1, is_equal = 2, is_greater = 4, is_unordered = 8 };

/// How a comparison is combined with a further predicate.
enum class Combination : u32 { none, both, either, one };

/// What the words of a spelling say, as it travels in Instruction::modifiers.
struct Modifiers {
  Rounding rounding : 2 = Rounding::nearest;
  u32 ftz : 1 = 0;
  u32 saturate : 1 = 0;  // .sat or .satfinite
  u32 relu : 1 = 0;
  u32 keep_nan : 1 = 0;
  u32 xorsign : 1 = 0;
  u32 wrap : 1 = 0;
  u32 outcomes : 4 = 0;
  Combination combination : 2 = Combination::none;
  u32 choice : 3 = 0;         // the position, from 1, of the word taken from the pattern's list that is marked with #
  ScalarType first : 5 = {};  // the type suffixes, in their order
  ScalarType second : 5 = {};
  ScalarType third : 5 = {};
};
static_assert(sizeof(Modifiers) == sizeof(u32));

template <class T>
constexpr bool compares(Modifiers m, T a, T b) {
  const u32 outcome = (a < b ? is_less : 0U) | (a == b ? is_equal : 0U) | (a > b ? is_greater : 0U);
  return ((outcome == 0 ? is_unordered : outcome) & m.outcomes) != 0;
}

/// Works on one predicate, and on a mask of them.
constexpr u32 combine(Modifiers m, u32 value, u32 other) {
  if (m.combination == Combination::both) return value & other;
  if (m.combination == Combination::either) return value | other;
  return m.combination == Combination::one ? value ^ other : value;
}

}  // namespace heddle
