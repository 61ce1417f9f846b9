// The special function unit. The results are within the manual's bounds, but not always the silicon's bits. The
// series are Taylor's, in plain arithmetic: they vectorise, and are the same on every host, which libm's are not.
#include <limits>
#include <numbers>

#include "isa/operations/lanewise.h"
#include "isa/operations/sine_table.h"

namespace heddle {
namespace {

constexpr float float_infinity = std::numeric_limits<float>::infinity();

/// The coefficients go from the constant term up.
template <class... Higher>
float polynomial(float x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return constant + x * polynomial(x, higher...);
  }
}

float power_of_two(s32 exponent) { return float_of(u32(exponent + 127) << 23); }

float exponential2(float x) {
  const float above = x > -152 ? x : -152;
  const float bounded = above < 129 ? above : 129;
  const float whole = rounded_to_integer(bounded);
  const float power = polynomial((bounded - whole) * std::numbers::ln2_v<float>, 1, 1.0F, 1 / 2.0F, 1 / 6.0F, 1 / 24.0F,
                                 1 / 120.0F, 1 / 720.0F, 1 / 5040.0F);
  const s32 half = s32(whole) >> 1;  // two factors reach the subnormals and infinity
  return choose(std::isnan(x), x, power * power_of_two(half) * power_of_two(s32(whole) - half));
}

float logarithm2(float x) {
  const bool subnormal = x < least_normal_f32;
  const u32 bits = bits_of(x * choose(subnormal, 0x1p24F, 1.0F));
  const s32 exponent = s32(bits - bits_of(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const float near_one = float_of(bits - (u32(exponent) << 23));
  const float ratio = (near_one - 1) / (near_one + 1);
  const float natural = 2 * ratio * polynomial(ratio * ratio, 1, 1 / 3.0F, 1 / 5.0F, 1 / 7.0F, 1 / 9.0F);
  const float result = float(exponent) - choose(subnormal, 24.0F, 0.0F) + natural * std::numbers::log2e_v<float>;
  const float of_positive = choose(x < float_infinity, result, x);
  return choose(x == 0, -float_infinity, choose(x < 0, float_of(f32_nan), of_positive));
}

float truncated_to_float(double value) { return float(double_of(bits_of(value) & ~u64{0} << 29)); }

/// `angle` has 23 bits to a quadrant.
float sine_in_quadrant(u32 angle) {
  const SineSegment& segment = sine_table[s32(angle) >> 17];
  const double x = s32(angle & 0x1ffff) * 0x1p-23;
  return truncated_to_float(segment.value * 0x1p-26 + x * (segment.slope * 0x1p-14 - x * segment.bend * 0x1p-10));
}

/// An H100 cuts the angle to 25 bits of a turn, and mirrors it into the first quadrant by inverting its bits. That
/// biases the result, which shows in long chains. The cosine is the sine a quadrant further on.
float folded_sine(float turns, u32 quadrants_ahead, u32 sign) {
  constexpr u32 quadrant = 1U << 23;
  const float magnitude = choose(std::abs(turns) < 0x1p23F, std::abs(turns), 0.0F);
  const u32 angle = u32(s32((magnitude - float(s32(magnitude))) * 0x1p25F)) + quadrants_ahead * quadrant;
  const u32 mirrored = choose((angle & quadrant) != 0, ~angle, angle) % quadrant;
  const float sine = sine_in_quadrant(mirrored);
  return float_of(choose(std::abs(turns) < float_infinity, bits_of(sine) ^ sign ^ (angle << 7 & f32_sign), f32_nan));
}

float sine_of_turns(float turns) { return folded_sine(turns, 0, bits_of(turns) & f32_sign); }
float cosine_of_turns(float turns) { return folded_sine(turns, 1, 0); }

/// The silicon scales by an f32 multiplication that rounds towards zero.
float in_turns(float radians) { return truncated_to_float(double{radians} * (std::numbers::inv_pi_v<float> / 2)); }

float hyperbolic_tangent(float x) {
  const float large = 1 - 2 / (exponential2(std::abs(x) * (2 * std::numbers::log2e_v<float>)) + 1);
  return choose(std::abs(x) < 0.125F, x * polynomial(x * x, 1, -1 / 3.0F, 2 / 15.0F), std::copysign(large, x));
}

template <auto Function>
float with_ftz(Modifiers m, float a) {
  return flushed(m, Function(flushed(m, a)));
}

template <auto Function, class Half>
Half of_halves(Modifiers m, Half a) {
  return each_half([m](float x) { return Half::flushed(m, Function(Half::flushed(m, x))); }, a);
}

/// a * (1 / b), whose reciprocal is flushed.
float quick_quotient(Modifiers m, float a, float b) {
  return flushed(m, flushed(m, a) / choose(std::abs(b) > 0x1p126F, b * float_infinity, flushed(m, b)));
}

double reciprocal(double a) { return 1 / a; }
double reciprocal_root(double a) { return 1 / std::sqrt(a); }

/// The unit sees only the upper word of an f64, gives only that, and flushes subnormals.
template <auto Function>
u32 seed(u32 upper) {
  const auto flush = [](u32 word) { return (word & 0x7ff00000) == 0 ? word & f32_sign : word; };
  const double result = Function(double_of(u64{flush(upper)} << 32));
  return std::isnan(result) ? f32_nan : flush(u32(bits_of(result) >> 32));
}

template <auto Function>
double coarse(double a) {
  return double_of(u64{seed<Function>(u32(bits_of(a) >> 32))} << 32);
}

// clang-format off
constexpr Form approximate_table[] = {
    {"rcp approx ftz? f32", Pipe::xu, lanewise<with_ftz<[](float a) { return 1 / a; }>>},
    {"sqrt approx ftz? f32", Pipe::xu, lanewise<with_ftz<[](float a) { return std::sqrt(a); }>>},
    {"rsqrt approx ftz? f32", Pipe::xu, lanewise<with_ftz<[](float a) { return 1 / std::sqrt(a); }>>},
    {"ex2 approx ftz? f32", Pipe::xu, lanewise<with_ftz<exponential2>>},
    {"lg2 approx ftz? f32", Pipe::xu, lanewise<with_ftz<logarithm2>>},
    {"tanh approx f32", Pipe::xu, lanewise<hyperbolic_tangent>},
    {"sin approx ftz? f32", Pipe::xu, lanewise<[](float a) { return sine_of_turns(in_turns(a)); }>},
    {"cos approx ftz? f32", Pipe::xu, lanewise<[](float a) { return cosine_of_turns(in_turns(a)); }>},
    {"sin turns f32", Pipe::xu, lanewise<sine_of_turns>},
    {"cos turns f32", Pipe::xu, lanewise<cosine_of_turns>},
    {"div approx ftz? f32", Pipe::xu, lanewise<quick_quotient>},
    {"div full ftz? f32", Pipe::xu,
     lanewise<[](Modifiers m, float a, float b) { return flushed(m, flushed(m, a) / flushed(m, b)); }>},

    {"ex2 approx f16", Pipe::xu, scalar<of_halves<exponential2, F16>>},
    {"ex2 approx f16x2", Pipe::xu, scalar<of_halves<exponential2, F16x2>>},
    {"ex2 approx ftz bf16", Pipe::xu, scalar<of_halves<exponential2, Bf16>>},
    {"ex2 approx ftz bf16x2", Pipe::xu, scalar<of_halves<exponential2, Bf16x2>>},
    {"tanh approx f16", Pipe::xu, scalar<of_halves<hyperbolic_tangent, F16>>},
    {"tanh approx f16x2", Pipe::xu, scalar<of_halves<hyperbolic_tangent, F16x2>>},
    {"tanh approx bf16", Pipe::xu, scalar<of_halves<hyperbolic_tangent, Bf16>>},
    {"tanh approx bf16x2", Pipe::xu, scalar<of_halves<hyperbolic_tangent, Bf16x2>>},

    {"rcp seed f64", Pipe::xu, lanewise<seed<reciprocal>>},
    {"rsqrt seed f64", Pipe::xu, lanewise<seed<reciprocal_root>>},
    {"rcp approx ftz f64", Pipe::xu, scalar<coarse<reciprocal>>},
    {"rsqrt approx ftz f64", Pipe::xu, scalar<coarse<reciprocal_root>>},
    {"rsqrt approx f64", Pipe::fp64, lanewise<reciprocal_root>},
};
// clang-format on

}  // namespace

std::span<const Form> approximate_forms() { return approximate_table; }

}  // namespace heddle
