#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <random>

#include "testbenches/isa/lower/compiled.h"

namespace heddle::test {
namespace {

/// Random words, with runs of zeros and ones that reach subnormals, infinities and ties.
std::vector<u32> awkward_words(unsigned seed) {
  std::mt19937 random{seed};
  std::vector<u32> words(1024 * Compiled::thread_words);
  for (u32& word : words) {
    const u32 run = std::rotl(~0U >> random() % 32, static_cast<int>(random() % 32));
    word = std::array<u32, 4>{static_cast<u32>(random()), static_cast<u32>(random()) | run,
                              static_cast<u32>(random()) & ~run, run}[random() % 4];
  }
  return words;
}

/// Holds `spelling d, a[, b]` against the host's arithmetic; `expected` gives nothing where that is undefined.
template <class T>
void expect_as_on_host(std::string_view spelling, std::optional<T> (*expected)(T, T)) {
  const bool is_unary = spelling.starts_with("sqrt") || spelling.starts_with("rcp");
  const std::string file = sizeof(T) == 8 ? "d" : "r";
  Compiled compiled{
      fmt::format("ld.global.v2.b{0} {{{1}0, {1}1}}, [own]; {2} {1}2, {1}0{3}; st.global.b{0} [own+16], {1}2;",
                  8 * sizeof(T), file, spelling, is_unary ? "" : ", " + file + "1")};
  for (unsigned seed = 0; seed < 8; ++seed) {
    const std::vector<u32> buffer = compiled.run(awkward_words(seed));
    for (std::size_t own = 0; own < buffer.size(); own += Compiled::thread_words) {
      std::array<T, 24 / sizeof(T)> values{};
      std::memcpy(values.data(), &buffer[own], sizeof values);
      const T got = values[16 / sizeof(T)];
      const T wanted = expected(values[0], values[1]).value_or(got);
      ASSERT_TRUE(std::isnan(wanted) ? std::isnan(got) : got == wanted && std::signbit(got) == std::signbit(wanted))
          << fmt::format("{} of {} and {} is {}, not {}", spelling, values[0], values[1], wanted, got);
    }
  }
}

template <class T>
void expect_exact_floats(const std::string& type) {
  expect_as_on_host<T>("div.rn." + type, [](T a, T b) { return std::optional{a / b}; });
  expect_as_on_host<T>("rcp.rn." + type, [](T a, T) { return std::optional{1 / a}; });
  expect_as_on_host<T>("sqrt.rn." + type, [](T a, T) { return std::optional{std::sqrt(a)}; });
}

template <class T>
void expect_exact_integers(const std::string& type) {
  expect_as_on_host<T>("div." + type,
                       [](T a, T b) { return b == 0 || b == T(-1) ? std::nullopt : std::optional<T>{a / b}; });
  expect_as_on_host<T>("rem." + type,
                       [](T a, T b) { return b == 0 || b == T(-1) ? std::nullopt : std::optional<T>{a % b}; });
}

TEST(Expansion, QuotientsAndRootsAreCorrectlyRounded) {
  expect_exact_floats<float>("f32");
  expect_exact_floats<double>("f64");
}

TEST(Expansion, IntegerDivisionIsExact) {
  expect_exact_integers<u32>("u32");
  expect_exact_integers<s32>("s32");
  expect_exact_integers<u64>("u64");
  expect_exact_integers<s64>("s64");
}

// Rounding a double's root or quotient again, to a float, is known to be harmless.
TEST(Expansion, SingleRootsAndReciprocalsAreRightForEveryFraction) {
  for (const std::string_view spelling : {"sqrt.rn", "rcp.rn"}) {
    Compiled compiled{fmt::format(R"(add.s32 r0, t, 0x3f800000; mov.b32 r9, 0;
        next: {0}.f32 r1, r0; cvt.f64.f32 d0, r0; {0}.f64 d0, d0; cvt.rn.f32.f64 r2, d0;
        setp.ne.s32 p0, r1, r2; @p0 mov.b32 r9, r0;
        add.s32 r0, r0, 32; setp.lt.u32 p1, r0, 0x40800000; @p1 bra next; st.global.b32 [own], r9;)",
                                  spelling)};
    EXPECT_THAT(column(compiled.run()), testing::Each(0)) << spelling;
  }
}

TEST(Expansion, AnOlderChipGetsTheSameBitsWithoutTheInstruction) {
  for (const std::string_view statement :
       {"shf.l.wrap.b32 r3, r0, r1, r2", "shf.r.clamp.b32 r3, r0, r1, r4", "dp4a.s32.u32 r3, r0, r1, r2",
        "dp2a.hi.u32.s32 r3, r0, r1, r2", "add.f16x2 r3, r0, r1", "sub.sat.f16x2 r3, r0, r1",
        "mul.ftz.f16x2 r3, r0, r1", "fma.rn.f16x2 r3, r0, r1, r2", "fma.rn.relu.bf16x2 r3, r0, r1, r2",
        "mul.bf16x2 r3, r0, r1", "add.bf16x2 r3, r0, r1", "min.f16x2 r3, r0, r1", "max.NaN.bf16x2 r3, r0, r1",
        "neg.f16x2 r3, r0", "abs.bf16x2 r3, r0", "cvt.rn.f16x2.f32 r3, r0, r1", "cvt.rn.relu.bf16x2.f32 r3, r0, r1",
        "cvt.rz.bf16x2.f32 r3, r0, r1"}) {
    const std::string body = fmt::format(
        "ld.global.v4.b32 {{r0, r1, r2, r4}}, [own]; shr.u32 r4, r4, 26; {}; st.global.b32 [own], r3;", statement);
    Compiled native{body};
    Compiled expanded{body, {oldest_target()}};
    const std::string spelling{statement.substr(0, statement.find(' '))};
    EXPECT_EQ(native.count(spelling), 1U) << statement;
    EXPECT_EQ(expanded.count(spelling), 0U) << statement;
    for (unsigned seed = 0; seed < 4; ++seed) {
      EXPECT_EQ(column(expanded.run(awkward_words(seed))), column(native.run(awkward_words(seed)))) << statement;
    }
  }
}

}  // namespace
}  // namespace heddle::test
