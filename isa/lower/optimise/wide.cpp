#include <array>

#include "isa/lower/optimise/rewriter.h"
#include "isa/lower/passes.h"
#include "isa/lower/spelling.h"

namespace heddle::lower {
namespace {

bool is_sign_extended(const Rewriter& r, const Tuple& wide) {
  if (const auto bits = wide.literal()) return static_cast<s64>(*bits) == static_cast<s32>(*bits);
  if (wide[1] == zero) return r.possible_bits(wide[0]) >> 31 == 0;
  const Op* sign = r.match(wide[1], "shr.s32");
  return sign != nullptr && sign->sources[0].is(wide[0]) && sign->sources[1].literal() == 31;
}

/// The type in which two 64-bit factors are really words, if they are.
std::optional<std::string> word_type(const Rewriter& r, const Tuple& a, const Tuple& b) {
  if (a[1] == zero && b[1] == zero) return "u32";
  if (is_sign_extended(r, a) && is_sign_extended(r, b)) return "s32";
  return std::nullopt;
}

Rewritten narrow_factors(Rewriter& r, Op& op) {
  const u64 count = op.sources[1].literal().value_or(31);
  if (op.is("shl.b64") && count >= 31) return std::nullopt;
  const Tuple factor = op.is("shl.b64") ? immediate64(u64{1} << count) : op.sources[1];
  const auto type = word_type(r, op.sources[0], factor);
  return type ? Rewritten{r("mul.wide." + *type, {op.sources[0][0], factor[0]})} : std::nullopt;
}

Rewritten fuse_wide_product(Rewriter& r, Op& op) {
  for (unsigned side = 0; side < 2; ++side) {
    const Op* product = r.definition(op.sources[side]);
    if (product == nullptr) continue;
    if (product->starts_with("mul.wide.") || r.match_sole(op.sources[side], "mul.lo.s64") != nullptr) {
      return r("mad" + product->code->spelling.substr(3),
               {product->sources[0], product->sources[1], op.sources[1 - side]});
    }
  }
  return std::nullopt;
}

Rewritten split_sum(Rewriter& r, Op& op) {
  for (unsigned side = 0; side < 2; ++side) {
    const Op* shift = r.match(op.sources[side], "shl.b64");
    if (shift == nullptr || shift->sources[1].literal().value_or(32) >= 32 || !r.target().instructions.funnel_shift)
      continue;
    const Tuple& index = shift->sources[0];
    const Tuple& base = op.sources[1 - side];
    const auto low = r.add("lea.b32", {index[0], base[0], shift->sources[1]}).results;
    return Tuple{low[0][0], r.word("lea.hi.b32", {index[0], base[1], index[1], shift->sources[1], low[1]})};
  }
  return std::nullopt;
}

Rewritten split_with_carry(Rewriter& r, Op& op) {
  const std::string name = op.is("add.s64") ? "add" : "sub";
  const Tuple a = op.is("neg.s64") ? immediate64(0) : op.sources[0];
  const Tuple& b = op.sources.back();
  const auto low = r.add(name + ".cc.u32", {a[0], b[0]}).results;
  return Tuple{low[0][0], r.word(name + "c.u32", {a[1], b[1], low[1]})};
}

Rewritten split_product(Rewriter& r, Op& op) {
  const Tuple& a = op.sources[0];
  const Tuple& b = op.sources[1];
  const auto type = word_type(r, a, b);
  const std::string wide = ".wide." + type.value_or("u32");
  Tuple low = op.sources.size() == 2 ? r("mul" + wide, {a[0], b[0]}) : r("mad" + wide, {a[0], b[0], op.sources[2]});
  if (type) return low;
  const Tuple cross = r("mad.lo.s32", {a[0], b[1], r("mul.lo.s32", {a[1], b[0]})});
  return Tuple{low[0], r.word("add.s32", {low[1], cross})};
}

Rewritten split_shift(Rewriter& r, Op& op) {
  const Tuple& x = op.sources[0];
  const Tuple& count = op.sources[1];
  const bool is_left = op.is("shl.b64");
  const std::string type = op.is("shr.s64") ? "s" : "u";
  const auto shift = [&](const Tuple& word, const Tuple& by) {
    return r.word(is_left ? "shl.b32" : "shr." + type + "32", {word, by});
  };
  if (const u64 known = count.literal().value_or(0); known >= 32) {
    const Value moved = shift(x[is_left ? 0 : 1], immediate(known - 32));
    return is_left ? Tuple{zero, moved} : Tuple{moved, type == "s" ? shift(x[1], immediate(31)) : zero};
  }
  if (!r.target().instructions.funnel_shift) return std::nullopt;
  if (is_left) return Tuple{shift(x[0], count), r.word("shf.l.hi.u64", {x[0], x[1], count})};
  return Tuple{r.word("shf.r.lo." + type + "64", {x[0], x[1], count}), shift(x[1], count)};
}

Rewritten split_comparison(Rewriter& r, Op& op) {
  const Spelling spelling{op.code->spelling};
  if (!is_one_of(spelling.type(), {"s64", "u64", "b64"})) return std::nullopt;
  const std::string test = "setp." + std::string{spelling.words()[1]};
  const bool is_chained = op.sources.size() == 3;
  const std::string upper = test + ".ex." + std::string{is_chained ? spelling.words()[2] : "and"} +
                            (spelling.type() == "s64" ? ".s32" : ".u32");
  if (r.context().opcodes.find(upper) == nullptr) return std::nullopt;
  const Tuple& a = op.sources[0];
  const Tuple& b = op.sources[1];
  return r(upper, {a[1], b[1], is_chained ? op.sources[2] : always, r(test + ".u32", {a[0], b[0]})});
}

Rewritten split_extremum(Rewriter& r, Op& op) {
  const Spelling spelling{op.code->spelling};
  if (!is_one_of(spelling.type(), {"s64", "u64"})) return std::nullopt;
  const Tuple& a = op.sources[0];
  const Tuple& b = op.sources[1];
  const Tuple takes_a = r((spelling.name() == "min" ? "setp.lt." : "setp.gt.") + std::string{spelling.type()}, {a, b});
  return Tuple{r.word("selp.b32", {a[0], b[0], takes_a}), r.word("selp.b32", {a[1], b[1], takes_a})};
}

constexpr auto wide_fusions = std::to_array<Rule>({
    {"shl.b64", narrow_factors},
    {"mul.lo.s64", narrow_factors},
    {"add.s64", fuse_wide_product},
});

constexpr auto wide_sums = std::to_array<Rule>({{"add.s64", split_sum}});

constexpr auto wide_splits = std::to_array<Rule>({
    {"add.s64", split_with_carry},
    {"sub.s64", split_with_carry},
    {"neg.s64", split_with_carry},
    {"mul.lo.s64", split_product},
    {"mad.lo.s64", split_product},
    {"shl.b64", split_shift},
    {"shr.u64", split_shift},
    {"shr.s64", split_shift},
    {"setp.", split_comparison},
    {"min.", split_extremum},
    {"max.", split_extremum},
});

}  // namespace

void split_wide(Routine& routine, Context& context) {
  rewrite(routine, context, wide_fusions);
  rewrite(routine, context, wide_sums);
  rewrite(routine, context, wide_splits);
}

}  // namespace heddle::lower
