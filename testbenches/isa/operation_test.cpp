// Expected values come from the PTX manual's definitions, from IEEE 754, and from what an H100 does where they are
// silent.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

#include "isa/operations/float_formats.h"
#include "testbenches/isa/machine.h"

namespace heddle::test {
namespace {

struct Fact {
  std::string_view spelling;
  std::vector<u64> sources;
  u64 result;
  int flag = -1;  // the second result, if it matters
};

void expect_facts(const std::vector<Fact>& facts) {
  for (const Fact& fact : facts) {
    SCOPED_TRACE(std::string(fact.spelling) + " of " + testing::PrintToString(fact.sources));
    for (const HostVectors vectors : {HostVectors::baseline, best_host_vectors}) {
      OneOperation operation(fact.spelling, vectors);
      EXPECT_EQ(operation(fact.sources), fact.result);
      EXPECT_TRUE(fact.flag < 0 || operation.get(1, 0) == u64(fact.flag));
    }
  }
}

u64 f32(float value) { return bits_of(value); }
u64 f64(double value) { return bits_of(value); }
constexpr u64 minus_one = 0xffffffff;
constexpr u64 int_min = 0x80000000;
constexpr u64 int_max = 0x7fffffff;
constexpr u64 some_nan = 0xffc00005;
constexpr u64 infinite = 0x7f800000;

TEST(Operations, Integers) {
  expect_facts({
      {"add.s32", {int_max, 1}, int_min},
      {"add.s16", {0xabcd7fff, 1}, 0xffff8000},
      {"add.sat.s32", {int_max, 1}, int_max},
      {"sub.u64", {0x100000000, 1}, minus_one},
      {"abs.s32", {int_min}, int_min},
      {"min.s32", {minus_one, 1}, minus_one},
      {"min.u32", {minus_one, 1}, 1},
      {"mul.hi.s32", {minus_one, 2}, minus_one},
      {"mul.hi.u64", {~u64{0}, ~u64{0}}, ~u64{1}},
      {"mad.wide.s32", {minus_one, 4, 0x100000000}, 0xfffffffc},
      {"mul24.hi.s32", {0x800000, 0x10000}, 0xff800000},
      {"sad.s32", {minus_one, 3, 10}, 14},
      {"dp4a.s32.u32", {0x01ff02fe, 0x0a14ff01, 100}, 100 + 10 - 20 + 510 - 2},
      {"dp2a.hi.u32.s32", {0x00020003, 0xff050000, 0}, 15 - 2},
      {"div.s32", {u32(-7), 2}, u32(-3)},
      {"rem.s32", {u32(-7), 2}, minus_one},
      {"div.s32", {5, 0}, minus_one},
      {"div.s32", {int_min, minus_one}, int_min},
      {"add.cc.u32", {minus_one, 1}, 0, 1},
      {"addc.cc.u32", {minus_one, 0, 1}, 0, 1},
      {"sub.cc.u32", {0, 1}, minus_one, 0},
      {"subc.cc.u32", {5, 4, 0}, 0, 1},
      {"madc.hi.cc.u32", {minus_one, minus_one, 1, 1}, 0, 1},
      {"vadd4.u32.u32.u32.sat", {0xff800102, 0x01800304, 0}, 0xffff0406},
      {"vabsdiff2.u32.u32.u32.add", {0x00010009, 0x00040002, 100}, 110},
      {"vavrg4.s32.s32.s32", {0x0000ff01, 0x0000fe02, 0}, 0x0000fe02},
      {"vset2.s32.s32.lt", {0xffff0005, 0x00000001, 0}, 0x00010000},
      {"vshl.u32.u32.u32.clamp.add", {1, 4, 3}, 19},
      {"vmad.u32.u32.u32.po.shr7", {64, 4, 127}, 3},
  });
}

TEST(Operations, Bits) {
  expect_facts({
      {"lop3.b32", {0xf0, 0xcc, 0xaa, 0x96}, 0x96},
      {"plop3.pred", {1, 0, 1, 0x20}, 1},
      {"xor.pred", {1, 1}, 0},
      {"shl.b32", {1, 32}, 0},
      {"shr.s32", {int_min, 200}, minus_one},
      {"shr.u16", {0x12348000, 15}, 1},
      {"shf.l.wrap.b32", {int_min, 1, 33}, 3},
      {"shf.r.clamp.b32", {1, 2, 33}, 2},
      {"bfe.s32", {0xf00, 8, 4}, minus_one},
      {"bfe.s32", {int_min, 40, 4}, minus_one},
      {"bfe.u32", {minus_one, 4, 0}, 0},
      {"bfi.b32", {0xab, 0x11111111, 28, 8}, 0xb1111111},
      {"bmsk.clamp.b32", {4, 8}, 0xff0},
      {"szext.wrap.s32", {0x80, 8}, 0xffffff80},
      {"prmt.b32", {0x33221180, 0x77665544, 0x8473}, 0xff447733},
      {"prmt.b32.b4e", {0x33221100, 0x77665544, 0}, 0x55667700},
      {"popc.b64", {0xf000000000000001}, 5},
      {"clz.b32", {0}, 32},
      {"brev.b32", {0x00000013}, 0xc8000000},
      {"bfind.s32", {u32(-5)}, 2},
      {"bfind.shiftamt.u32", {0}, minus_one},
      {"fns.b32", {0xaaaaaaaa, 3, 1}, 3},
      {"fns.b32", {0xaaaaaaaa, 2, minus_one}, 1},
  });
}

TEST(Operations, Comparisons) {
  expect_facts({
      {"setp.lt.s32", {minus_one, 0}, 1, 0},
      {"setp.lo.u32", {minus_one, 0}, 0, 1},
      {"setp.ge.and.s64", {5, 5, 0}, 0, 0},
      {"setp.ne.f32", {some_nan, 0}, 0},
      {"setp.neu.f32", {some_nan, 0}, 1},
      {"setp.nan.f64", {f64(1), f64(NAN)}, 1},
      {"setp.gt.f32", {1, 0}, 1},
      {"setp.gt.ftz.f32", {1, 0}, 0},
      {"setp.lt.f16x2", {0x3c004000, 0x40003c00}, 0, 1},
      {"set.eq.f32.s32", {3, 3}, f32(1)},
      {"set.lt.u32.f16x2", {0x3c004000, 0x40003c00}, 0xffff0000},
      {"slct.u32.f32", {1, 2, int_min}, 1},
      {"testp.normal.f32", {0}, 1},
      {"testp.subnormal.f64", {1}, 1},
  });
}

TEST(Operations, Floats) {
  expect_facts({
      {"add.f32", {some_nan, f32(1)}, f32_nan},
      {"add.rp.f32", {f32(1), 1}, f32(1) + 1},
      {"add.rm.f32", {f32(1), f32(-1)}, int_min},
      {"add.sat.f32", {some_nan, 0}, 0},
      {"mul.rz.f32", {0x7f7fffff, f32(2)}, 0x7f7fffff},
      {"mul.f32", {0x3f7fffff, 0x00800000}, 0x00800000},
      {"mul.ftz.f32", {0x3f7fffff, 0x00800000}, 0},
      {"fma.rn.f32", {f32(1) + 1, f32(1) - 2, f32(-1)}, f32(-0x1p-46F)},
      {"fma.rz.ftz.f32", {0x7f7fffff, f32(-1), f32(0x1p127F)}, 0xfefffffe},
      {"div.rz.f32", {f32(1), f32(3)}, 0x3eaaaaaa},
      {"div.rn.f32", {f32(1), f32(3)}, 0x3eaaaaab},
      {"sqrt.rp.f64", {f64(4)}, f64(2)},
      {"add.f64", {f64(INFINITY), f64(-INFINITY)}, 0xfff8000000000000},
      {"min.f32", {0, int_min}, int_min},
      {"max.f32", {some_nan, f32(2)}, f32(2)},
      {"max.NaN.f32", {some_nan, f32(2)}, f32_nan},
      {"min.xorsign.abs.f32", {f32(-3), f32(2)}, f32(-2)},
      {"copysign.f32", {f32(-1), f32(2)}, f32(-2)},
      {"sin.approx.f32", {f32(3.347e-8F)}, 0},  // less than 2^-25 of a turn
      {"cos.approx.f32", {0}, f32(1)},
      {"div.approx.f32", {f32(1), 0x7f000000}, 0},
      {"add.f16x2", {0x3c007bff, 0x3c007bff}, 0x40007c00},
      {"fma.rn.f16", {0x3c01, 0x3e00, 0x8001}, 0x3e01},   // only the tiny addend breaks the tie
      {"fma.rn.bf16", {0x3f81, 0x3fc0, 0x8001}, 0x3fc1},  // likewise
      {"fma.rn.relu.f16", {0xbc00, 0x3c00, 0}, 0},
  });
}

TEST(Operations, Conversions) {
  expect_facts({
      {"cvt.s32.s8", {0x180}, 0xffffff80},
      {"cvt.sat.u8.s32", {minus_one}, 0},
      {"cvt.sat.s32.u64", {~u64{0}}, int_max},
      {"cvt.rn.f32.u32", {minus_one}, f32(0x1p32F)},
      {"cvt.rz.f32.u64", {~u64{0}}, f32(0x1p64F) - 1},
      {"cvt.rn.f16.s32", {65520}, 0x7c00},
      {"cvt.rni.s32.f32", {f32(2.5F)}, 2},
      {"cvt.rmi.s32.f32", {f32(-0.5F)}, minus_one},
      {"cvt.rzi.u32.f32", {f32(3e9F)}, 3000000000},
      {"cvt.rzi.u32.f32", {infinite}, minus_one},
      {"cvt.rzi.s32.f32", {some_nan}, 0},
      {"cvt.rzi.u64.f32", {some_nan}, u64{1} << 63},
      {"cvt.rpi.f32.f32", {f32(-0.5F)}, int_min},
      {"cvt.rn.f16x2.f32", {f32(1), f32(-2)}, 0x3c00c000},
      {"cvt.rz.bf16.f32", {0x3f81ffff}, 0x3f81},
      {"cvt.rn.satfinite.f16.f32", {infinite}, 0x7bff},
      {"cvt.rna.tf32.f32", {0x3f801000}, 0x3f802000},
      {"cvt.rn.satfinite.e4m3x2.f32", {f32(1000), f32(-0x1p-9F)}, 0x7e81},
      {"cvt.rn.f16x2.e4m3x2", {0x7e7f}, 0x5f007fff},
      {"cvt.pack.sat.u8.s32.b32", {300, minus_one, 0xabcd}, 0xabcdff00},
  });
}

TEST(Operations, FusedFormsMakeUp64BitArithmetic) {
  std::mt19937_64 random(1);
  std::map<std::string, OneOperation> operations;
  const auto op = [&](const char* spelling) -> OneOperation& {
    return operations.try_emplace(spelling, spelling).first->second;
  };
  for (int round = 0; round < 200; ++round) {
    const u64 a = random();
    const u64 b = round % 4 == 0 ? a ^ u32(random()) : random();
    const u64 n = random() % 32;
    const u64 count = random() % 70;
    const u64 low = op("lea.b32")({u32(a), u32(b), n});
    const u64 carry = op("lea.b32").get(1, 0);
    EXPECT_EQ(op("lea.hi.b32")({u32(a), b >> 32, a >> 32, n, carry}) << 32 | low, (a << n) + b);
    EXPECT_EQ(op("lea.hi.sx32.b32")({u32(a), b >> 32, n, carry}) << 32 | low, (u64(s32(a)) << n) + b);

    const std::vector<u64> shift{u32(a), a >> 32, count};
    EXPECT_EQ(op("shf.l.hi.u64")(shift) << 32 | op("shf.l.lo.u64")(shift), count < 64 ? a << count : 0);
    EXPECT_EQ(op("shf.r.hi.u64")(shift) << 32 | op("shf.r.lo.u64")(shift), count < 64 ? a >> count : 0);
    EXPECT_EQ(op("shf.r.hi.s64")(shift) << 32 | op("shf.r.lo.s64")(shift), u64(s64(a) >> std::min<u64>(count, 63)));

    const u64 low_is_less = op("setp.lt.u32")({u32(a), u32(b)});
    EXPECT_EQ(op("setp.lt.ex.and.s32")({a >> 32, b >> 32, 1, low_is_less}) != 0, s64(a) < s64(b));
  }
}

TEST(Operations, ApproximationsStayWithinTheManualsBounds) {
  struct Bound {
    std::string_view spelling;
    double (*exact)(double);
    float least, most;
    double relative, absolute;
  };
  const Bound bounds[] = {
      {"ex2.approx.f32", std::exp2, -125, 127, 0x1p-22, 0},
      {"lg2.approx.f32", std::log2, 1e-3F, 4, 0x1p-22, 0x1p-22},
      {"sin.approx.f32", std::sin, -3.14F, 3.14F, 0, std::exp2(-20.5)},
      {"cos.approx.f32", std::cos, -314, 314, 0, std::exp2(-14.7)},
      {"tanh.approx.f32", std::tanh, -4, 4, 0x1p-11, 0},
      {"rsqrt.approx.f32", [](double x) { return 1 / std::sqrt(x); }, 1e-3F, 1000, std::exp2(-22.9), 0},
  };
  std::mt19937 random(2);
  for (const Bound& bound : bounds) {
    OneOperation operation(bound.spelling);
    for (int round = 0; round < 2000; ++round) {
      const float x = std::uniform_real_distribution(bound.least, bound.most)(random);
      const double exact = bound.exact(x);
      ASSERT_NEAR(float_of(operation({f32(x)})), exact, bound.absolute + bound.relative * std::abs(exact))
          << bound.spelling << " of " << x;
    }
  }
}

TEST(FloatFormats, EveryHalfHasItsValueAndItsTiesGoToEven) {
  const auto value_of = [](u32 half) {
    return float(half < 0x400 ? std::ldexp(half, -24) : std::ldexp(half % 0x400 + 0x400, int(half / 0x400) - 25));
  };
  for (u32 half = 0; half < 0x7c00; ++half) {
    const float tie = (value_of(half) + value_of(half + 1)) / 2;
    ASSERT_EQ(f16_to_float(half | 0x8000), -value_of(half));
    ASSERT_EQ(float_to_f16(tie), half + half % 2);
    ASSERT_EQ(float_to_f16(std::nextafter(tie, 0.0F)), half);
    ASSERT_EQ(encode_float(ScalarType::f16, tie, Rounding::nearest), half + half % 2);
    ASSERT_EQ(encode_float(ScalarType::f16, -tie, Rounding::down), (half + 1) | 0x8000);
    ASSERT_EQ(encode_float(ScalarType::f16, tie, Rounding::zero), half);
  }
}

TEST(Operations, SourcesTakeNegationAndAbsoluteValue) {
  OneOperation fma("fma.rn.f32");
  fma.instruction.sources[0].absolute = true;
  fma.instruction.sources[2].negate = true;
  EXPECT_EQ(fma({f32(-2), f32(3), f32(1)}), f32(5));

  OneOperation add("add.s64");
  add.instruction.sources[1].negate = true;
  EXPECT_EQ(add({1, 0x100000000}), u64(1 - 0x100000000));

  OneOperation add3("add3.s32");
  add3({1, 2, 4});
  add3.instruction.sources[2] = {};
  EXPECT_EQ(add3({1, 2}), 3U);
}

TEST(Spellings, ModifiersComeInAnyOrderButTypesDoNot) {
  EXPECT_EQ(OneOperation("fma.sat.ftz.rz.f32").operation.modifiers,
            OneOperation("fma.rz.ftz.sat.f32").operation.modifiers);
  EXPECT_EQ(OneOperation("cvt.f64.f32").operation.results[0].rows, 2);
  for (const char* invalid : {"", ".", "add", "add.f32.f32", "add.rn.rz.f32", "fma.f32", "cvt.f32.f64", "add..s32"}) {
    EXPECT_FALSE(find_operation(invalid)) << invalid;
  }
}

TEST(Spellings, AMisspellingHasItsCorrectionAmongTheSimilar) {
  EXPECT_THAT(similar_operations("fma.rn.fzt.f32"), testing::Contains("fma.rn.ftz.f32"));
  EXPECT_THAT(similar_operations("fam.rn.ftz.f32"), testing::Contains("fma.rn.ftz.f32"));
}

/// Fills the registers with words among which the edges of every type are common.
void scramble(Warp& warp, unsigned seed) {
  constexpr u32 edges[] = {0,          1,          31,         32,         0x7c00fc01, 0x007fffff,
                           0x3f800000, 0x7f800000, 0x7fffffff, 0x80000000, 0xfff00000, ~0U};
  std::minstd_rand random(seed);
  for (unsigned index = 0; index < 32; ++index) {
    for (u32& word : warp.registers[index])
      word = random() % 3 == 0 ? edges[random() % std::size(edges)] : random() * 3;
    warp.predicates[index] = random() * 3;
  }
}

bool same_state(const Warp& a, const Warp& b) {
  return std::equal(a.registers, a.registers + 32, b.registers) && a.predicates == b.predicates;
}

TEST(EveryOperation, GivesTheSameBitsOnAnyHost) {
  unsigned seed = 0;
  for (const std::string& spelling : all_operations()) {
    OneOperation baseline(spelling, HostVectors::baseline);
    OneOperation best(spelling);
    // The payload of a NaN from an f64 mma is the host's.
    if (baseline.operation.execute == best.operation.execute || best.operation.tensor_type == TensorType::f64) continue;
    ++seed;
    for (OneOperation* each : {&baseline, &best}) {
      scramble(each->warp(), seed);
      each->execute();
    }
    EXPECT_TRUE(same_state(baseline.warp(), best.warp())) << spelling;
  }
}

/// One spelling for each piece of code.
std::vector<std::string> distinct_operations() {
  std::map<Instruction::Execute, std::string> distinct;
  for (const std::string& spelling : all_operations())
    distinct.emplace(find_operation(spelling).value_or(Operation{}).execute, spelling);
  std::vector<std::string> spellings;
  spellings.reserve(distinct.size());
  for (const auto& entry : distinct) spellings.push_back(entry.second);
  return spellings;
}

TEST(EveryOperation, LeavesOtherLanesAlone) {
  constexpr LaneMask lanes = 0x0f0f3355;
  for (const std::string& spelling : distinct_operations()) {
    OneOperation before(spelling);
    OneOperation after(spelling);
    scramble(before.warp(), 3);
    scramble(after.warp(), 3);
    after.execute(lanes);
    for (unsigned index = 0; index < 32; ++index) {
      const auto differs = [&](unsigned lane) {
        return before.warp().registers[index][lane] != after.warp().registers[index][lane];
      };
      const LaneMask changed =
          lanes_where(differs) | (before.warp().predicates[index] ^ after.warp().predicates[index]);
      ASSERT_EQ(changed & ~lanes, 0U) << spelling;
    }
  }
}

TEST(EveryOperation, MayWriteOverASource) {
  for (const std::string& spelling : distinct_operations()) {
    OneOperation apart(spelling);
    if (apart.operation.results.empty()) continue;
    scramble(apart.warp(), 4);
    apart.execute();
    for (const Operand source : apart.instruction.sources) {
      if (source.kind != apart.instruction.results[0].kind) continue;
      OneOperation aliased(spelling);
      aliased.instruction.results = {aliased.instruction.results[0], {}};
      aliased.instruction.results[0].index = source.index;
      scramble(aliased.warp(), 4);
      aliased.execute();
      EXPECT_EQ(lanes_where([&](unsigned lane) { return aliased.get(0, lane) != apart.get(0, lane); }), 0U) << spelling;
    }
  }
}

}  // namespace
}  // namespace heddle::test
