#include <array>
#include <limits>
#include <numbers>

#include "isa/lower/expand/expand.h"

// The special-function unit knows no subnormals, so an operand near that range is scaled, and the result scaled back.
namespace heddle::lower {
namespace {

constexpr Value least_normal = real(std::numeric_limits<float>::min());
constexpr Value largest_invertible = real(0x1p126F);
constexpr Value scale_up = real(0x1p24F);

struct Correction {
  std::string_view spelling;
  std::string_view undo;
  float by;
};

constexpr auto corrections = std::to_array<Correction>({
    {"sqrt.approx.f32", "mul.rn.f32", 0x1p-12F},
    {"rsqrt.approx.f32", "mul.rn.f32", 0x1p12F},
    {"lg2.approx.f32", "add.rn.f32", -24},
});

Tuple magnitude(Tuple value) {
  value.absolute = true;
  return value;
}

Tuple apply_if(Builder& b, const Tuple& condition, std::string_view spelling, const Tuple& value, const Tuple& other) {
  return b("selp.b32", {b(spelling, {value, other}), value, condition});
}

Tuple is_subnormal(Builder& b, const Tuple& value) { return b("setp.lt.f32", {magnitude(value), least_normal}); }
Tuple is_huge(Builder& b, const Tuple& value) { return b("setp.gt.f32", {magnitude(value), largest_invertible}); }

Tuple exponential(Builder& b, const Tuple& x) {
  const Tuple is_low = b("setp.lt.f32", {x, real(-126)});
  const Tuple power = b("ex2.approx.ftz.f32", {apply_if(b, is_low, "mul.rn.f32", x, real(0.5F))});
  return apply_if(b, is_low, "mul.rn.f32", power, power);
}

Tuple reciprocal(Builder& b, const Tuple& x) {
  const Tuple scale =
      b("selp.b32", {real(0.25F), b("selp.b32", {scale_up, real(1), is_subnormal(b, x)}), is_huge(b, x)});
  return b("mul.rn.f32", {b("rcp.approx.ftz.f32", {b("mul.rn.f32", {x, scale})}), scale});
}

Tuple quotient(Builder& b, const Spelling& spelling, Tuple dividend, Tuple divisor) {
  const std::string_view multiply = spelling.has("ftz") ? "mul.rn.ftz.f32" : "mul.rn.f32";
  const auto scale_both = [&](const Tuple& condition, Value factor) {
    dividend = apply_if(b, condition, multiply, dividend, factor);
    divisor = apply_if(b, condition, multiply, divisor, factor);
  };
  const Tuple original = divisor;
  if (spelling.has("full")) scale_both(is_huge(b, original), real(0.25F));
  if (!spelling.has("ftz")) scale_both(is_subnormal(b, original), scale_up);
  return b(multiply, {dividend, b("rcp.approx.ftz.f32", {divisor})});
}

}  // namespace

std::optional<Tuple> expand_approximation(Builder& b, const Spelling& spelling, const Sources& sources) {
  if (spelling.type() != "f32" || (!spelling.has("approx") && !spelling.has("full"))) return std::nullopt;
  const Tuple& x = sources.front();
  const std::string name{spelling.name()};
  if (name == "div") return quotient(b, spelling, x, sources[1]);
  if (name == "sin" || name == "cos") {
    return b(name + ".turns.f32", {b("mul.rz.f32", {x, real(std::numbers::inv_pi_v<float> / 2)})});
  }
  if (spelling.text() == "ex2.approx.f32") return exponential(b, x);
  if (spelling.text() == "rcp.approx.f32") return reciprocal(b, x);
  const auto* correction = std::ranges::find(corrections, spelling.text(), &Correction::spelling);
  if (correction == corrections.end()) return std::nullopt;
  const Tuple is_small = is_subnormal(b, x);
  const Tuple scaled = b(name + ".approx.ftz.f32", {apply_if(b, is_small, "mul.rn.f32", x, scale_up)});
  return apply_if(b, is_small, correction->undo, scaled, real(correction->by));
}

}  // namespace heddle::lower
