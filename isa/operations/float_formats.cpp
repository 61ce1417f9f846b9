#include "isa/operations/float_formats.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace heddle {
namespace {

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
  u64 greatest;     // the largest finite value; one more is infinity, where there is one
  int padding = 0;  // zeros below the fraction
};

FloatFormat format_of(ScalarType type) {
  constexpr FloatFormat formats[] = {
      {5, 10, 0x7bff},               // f16
      {8, 7, 0x7f7f},                // bf16
      {8, 10, 0x3fbff, 13},          // tf32
      {8, 23, 0x7f7fffff},           // f32
      {11, 52, 0x7fefffffffffffff},  // f64
      {4, 3, 0x7e},                  // e4m3
      {5, 2, 0x7b},                  // e5m2
  };
  return formats[u32(type) - u32(ScalarType::f16)];
}

/// A value as significand x 2^exponent.
struct Unrounded {
  bool negative;
  u64 significand;
  int exponent;
};

u64 with_sign(const FloatFormat& format, bool negative, u64 magnitude) {
  return (u64{negative} << (format.exponent_bits + format.fraction_bits) | magnitude) << format.padding;
}

u64 round_into(const FloatFormat& format, Unrounded value, Rounding rounding, bool finite) {
  if (value.significand == 0) return with_sign(format, value.negative, 0);
  const int least_exponent = 2 - (1 << (format.exponent_bits - 1));
  const int exponent = std::max(value.exponent + 63 - std::countl_zero(value.significand), least_exponent);
  const int dropped = exponent - format.fraction_bits - value.exponent;
  const bool away = rounding == (value.negative ? Rounding::down : Rounding::up);

  u64 kept = 0;
  if (dropped <= 0) {
    kept = value.significand << -dropped;
  } else if (dropped < 64) {
    kept = value.significand >> dropped;
    const u64 rest = value.significand - (kept << dropped);
    const u64 half = u64{1} << (dropped - 1);
    kept += u64{rounding == Rounding::nearest ? rest + (kept & 1) > half : away && rest != 0};
  } else {
    kept = u64{away};
  }
  // The leading 1, and a carry out of the fraction, add to the exponent field.
  const u64 magnitude = (u64(exponent - least_exponent) << format.fraction_bits) + kept;
  const bool may_overflow = !finite && (rounding == Rounding::nearest || away);
  return with_sign(format, value.negative, std::min(magnitude, format.greatest + u64{may_overflow}));
}

}  // namespace

[[gnu::noinline]] void set_host_rounding(Rounding rounding) {
#ifdef __x86_64__
  // fesetround also sets the x87 unit, which takes several times as long.
  _MM_SET_ROUNDING_MODE(
      (std::array{_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN, _MM_ROUND_UP}[u32(rounding)]));
#else
  std::fesetround(std::array{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD}[u32(rounding)]);
#endif
}

u64 encode_float(ScalarType type, double value, Rounding rounding, bool finite) {
  const FloatFormat format = format_of(type);
  if (std::isnan(value)) return with_sign(format, false, (u64{1} << (format.exponent_bits + format.fraction_bits)) - 1);
  if (std::isinf(value)) return with_sign(format, value < 0, format.greatest + u64{!finite});
  int exponent = 0;
  const double fraction = std::frexp(std::abs(value), &exponent);
  return round_into(format, {std::signbit(value), u64(fraction * 0x1p53), exponent - 53}, rounding, finite);
}

u64 encode_integer_as_float(ScalarType type, bool negative, u64 magnitude, Rounding rounding) {
  return round_into(format_of(type), {negative, magnitude, 0}, rounding, false);
}

}  // namespace heddle
