#include <fmt/format.h>
#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "testbenches/isa/lower/compiled.h"

namespace heddle::test {
namespace {

constexpr unsigned variable_count = 40;
constexpr unsigned scratch_words = 8;
constexpr u32 random_argument = 0x1234567;

/// What one thread holds, for the reference that runs beside the PTX.
struct ThreadState {
  std::array<u32, variable_count> r{};
  std::array<std::array<u32, scratch_words>, 3> scratch{};
  bool has_exited = false;
};

struct Piece {
  std::string ptx;
  std::function<void(ThreadState&)> run;
};

u64 wide(u32 low, u32 high) { return low | u64{high} << 32; }
u32 fold(u64 value) { return static_cast<u32>(value ^ value >> 32); }

/// {0} is the result, and {1} to {3} are the sources.
struct Formula {
  std::string_view ptx;
  u32 (*value)(u32, u32, u32);
};

#define FOLD_D0 "mov.b64 {{r90, r91}}, d0; xor.b32 {0}, r90, r91;"
constexpr auto formulas = std::to_array<Formula>({
    {"mov.b32 {0}, {1};", [](u32 a, u32, u32) { return a; }},
    {"add.s32 {0}, {1}, {2};", [](u32 a, u32 b, u32) { return a + b; }},
    {"sub.s32 r90, {1}, {2}; sub.s32 {0}, {3}, r90;", [](u32 a, u32 b, u32 c) { return c - a + b; }},
    {"mad.lo.s32 {0}, {1}, {2}, {3};", [](u32 a, u32 b, u32 c) { return a * b + c; }},
    {"shl.b32 r90, {1}, 3; or.b32 r90, r90, 5; add.s32 {0}, r90, {2};", [](u32 a, u32 b, u32) { return a * 8 + 5 + b; }},
    {"shr.s32 r90, {1}, 8; and.b32 {0}, r90, 255;", [](u32 a, u32, u32) { return a >> 8 & 255; }},
    {"not.b32 r90, {1}; and.b32 r90, r90, {2}; xor.b32 {0}, r90, {3};", [](u32 a, u32 b, u32 c) { return (~a & b) ^ c; }},
    {"shf.l.wrap.b32 {0}, {1}, {2}, {3};", [](u32 a, u32 b, u32 c) { return static_cast<u32>(wide(a, b) << c % 32 >> 32); }},
    {"or.b32 r90, {2}, 1; rem.u32 {0}, {1}, r90;", [](u32 a, u32 b, u32) { return a % (b | 1); }},
    {"setp.lt.s32 p0, {1}, {2}; setp.ne.s32 p1, {3}, 0; not.pred p0, p0; and.pred p0, p1, p0; add.s32 r90, {1}, 7;"
     "selp.b32 {0}, r90, {1}, p0;",
     [](u32 a, u32 b, u32 c) { return s32(a) >= s32(b) && c != 0 ? a + 7 : a; }},
    {"setp.lt.u32 p10, {1}, {2}; selp.b32 {0}, {3}, {1}, p10;", [](u32 a, u32 b, u32 c) { return a < b ? c : a; }},
    {"mov.b64 d0, {{{1}, {2}}}; mov.b64 d1, {{{3}, {1}}}; mul.lo.s64 d0, d0, d1; sub.s64 d0, d0, d1;" FOLD_D0,
     [](u32 a, u32 b, u32 c) { return fold(wide(a, b) * wide(c, a) - wide(c, a)); }},
    {"cvt.s64.s32 d0, {1}; shl.b64 d0, d0, 4; mov.b64 d1, {{{2}, {3}}}; add.s64 d0, d0, d1;" FOLD_D0,
     [](u32 a, u32 b, u32 c) { return fold(static_cast<u64>(s32(a)) * 16 + wide(b, c)); }},
    {"mov.b64 d0, {{{1}, {2}}}; and.b32 r90, {3}, 63; shr.s64 d1, d0, r90; shl.b64 d0, d0, 5; add.s64 d0, d0, d1;"
     "min.s64 d0, d0, d1;" FOLD_D0,
     [](u32 a, u32 b, u32 c) {
       const s64 shifted = static_cast<s64>(wide(a, b)) >> c % 64;
       return fold(std::min(static_cast<s64>(wide(a, b) * 32 + shifted), shifted));
     }},
    {"and.b32 r90, {1}, 7; call ({0}), descend, (r90, {2});",
     [](u32 a, u32 b, u32) {
       for (u32 depth = 1; depth <= a % 8; ++depth) b = b * 3 + depth;
       return b;
     }},
});
#undef FOLD_D0

constexpr std::string_view random_declarations = R"(.shared .align 16 .b32 near[512];
    .func (.reg .b32 y) descend(.reg .b32 depth, .reg .b32 x) { .reg .pred p; .reg .b32 less;
      mov.b32 y, x; setp.eq.s32 p, depth, 0; @p ret;
      sub.s32 less, depth, 1; call (y), descend, (less, x); mad.lo.s32 y, y, 3, depth; })";

/// Writes a structured program of integer arithmetic, accesses, branches and loops, in PTX and as closures.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_{seed}, has_calls_{seed % 4 == 0} {}

  Piece program() {
    std::string start =
        ".local .align 16 .b32 mine[8]; mov.u32 r91, near; mad.lo.s32 r95, t, 32, r91; mov.u32 r96, mine;";
    std::string end;
    for (unsigned i = 0; i < variable_count; ++i) {
      start += i % 8 == 0 ? fmt::format("add.s32 r{0}, n, {0};\n", i)
                          : fmt::format("ld.global.b32 r{}, [own+{}];\n", i, 4 * i);
      end += fmt::format("st.global.b32 [own+{}], r{};\n", 4 * i, i);
    }
    for (unsigned i = 0; i < 4 * scratch_words; i += 4) {
      start += fmt::format("st.shared.b32 [r95+{0}], 0; st.local.b32 [r96+{0}], 0; st.global.b32 [own+{1}], 0;\n", i,
                           i + 192);
    }
    const Piece body = sequence(0, 24);
    return {start + body.ptx + end, body.run};
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  unsigned variable() { return below(3) == 0 ? below(variable_count) : below(10); }

  Piece sequence(unsigned depth, unsigned length) {
    std::string ptx;
    std::vector<Piece> pieces;
    for (unsigned i = 0; i < length; ++i) {
      pieces.push_back(statement(depth));
      ptx += pieces.back().ptx + "\n";
    }
    return {ptx, [pieces](ThreadState& s) {
              for (const Piece& piece : pieces) {
                if (!s.has_exited) piece.run(s);
              }
            }};
  }

  Piece statement(unsigned depth) {
    if (depth < 3 && below(3) == 0) return below(2) == 0 ? choice(depth) : loop(depth);
    return below(4) == 0 ? access() : assignment();
  }

  Piece assignment() {
    const Formula formula = formulas[below(formulas.size() - (has_calls_ ? 0 : 1))];
    const std::array v{variable(), variable(), variable(), variable()};
    const std::optional<u32> literal = below(4) == 0 ? std::optional{below(5)} : std::nullopt;
    const auto name = [](unsigned index) { return fmt::format("r{}", index); };
    return {fmt::format(fmt::runtime(formula.ptx), name(v[0]), name(v[1]),
                        literal ? std::to_string(*literal) : name(v[2]), name(v[3])),
            [=](ThreadState& s) { s.r[v[0]] = formula.value(s.r[v[1]], literal.value_or(s.r[v[2]]), s.r[v[3]]); }};
  }

  Piece access() {
    const unsigned space = below(3);
    const unsigned count = 1U << below(3);
    const unsigned word = below(scratch_words / count) * count;
    const unsigned first = variable();
    const bool stores = below(2) == 0;
    const auto element = [=](unsigned i) { return (first + 3 * i) % variable_count; };
    std::string registers = fmt::format("r{}", first);
    for (unsigned i = 1; i < count; ++i) registers += fmt::format(", r{}", element(i));
    const std::string type = fmt::format("{}{}.b32", std::array{"shared", "local", "global"}[space],
                                         count == 1 ? "" : fmt::format(".v{}", count));
    const std::string address = fmt::format("[{}+{}]", std::array{"r95", "r96", "own+192"}[space], 4 * word);
    return {stores ? fmt::format("st.{} {}, {{{}}};", type, address, registers)
                   : fmt::format("ld.{} {{{}}}, {};", type, registers, address),
            [=](ThreadState& s) {
              for (unsigned i = 0; i < count; ++i) {
                u32& cell = s.scratch[space][word + i];
                (stores ? cell : s.r[element(i)]) = stores ? s.r[element(i)] : cell;
              }
            }};
  }

  Piece choice(unsigned depth) {
    const unsigned tested = variable();
    const u32 mask = 1U << below(6);
    const unsigned label = labels_++;
    const bool may_exit = depth == 2 && below(8) == 0;
    const Piece yes =
        may_exit ? Piece{"exit;", [](ThreadState& s) { s.has_exited = true; }} : sequence(depth + 1, 1 + below(3));
    const Piece no = sequence(depth + 1, below(3));
    return {fmt::format(
                "and.b32 r90, r{0}, {1}; setp.eq.s32 p2, r90, 0; @p2 bra no{2};\n{3} bra end{2}; no{2}:\n{4} end{2}:",
                tested, mask, label, yes.ptx, no.ptx),
            [=](ThreadState& s) { ((s.r[tested] & mask) != 0 ? yes : no).run(s); }};
  }

  /// One to 11 trips, counted up or down, to a bound that may lie at the edge of its type.
  Piece loop(unsigned depth) {
    const unsigned trips_from = variable();
    const unsigned label = labels_++;
    const s32 step = std::array{1, 3, -1, -4}[below(4)];
    const bool is_signed = below(2) == 0;
    const u32 edge = step > 0 ? ~0U : 0;
    const u32 bound = (is_signed ? 0x80000000 : 0) + (below(2) == 0 ? 0x40000000 : edge);
    const std::string_view order = step > 0 ? "lt" : "gt";
    const std::string_view relation = below(3) == 0 ? "ne" : order;
    const Piece body = sequence(depth + 1, 1 + below(3));
    return {
        fmt::format("rem.u32 r90, r{0}, 11; add.s32 r90, r90, 1; mad.lo.s32 r6{1}, r90, {2}, {3}; loop{4}:\n{5}"
                    "add.s32 r1, r1, r6{1}; sub.s32 r6{1}, r6{1}, {2}; setp.{6}.{7}32 p3, r6{1}, {3}; @p3 bra loop{4};",
                    trips_from, depth, -step, bound, label, body.ptx, relation, is_signed ? 's' : 'u'),
        [=](ThreadState& s) {
          for (u32 counter = bound - (s.r[trips_from] % 11 + 1) * step; counter != bound; counter += step) {
            body.run(s);
            s.r[1] += counter;
          }
        }};
  }

  std::mt19937 random_;
  bool has_calls_;
  unsigned labels_ = 0;
};

std::vector<u32> reference_run(const Piece& program, std::vector<u32> buffer) {
  for (auto own = buffer.begin(); own != buffer.end(); own += Compiled::thread_words) {
    ThreadState state;
    for (unsigned i = 0; i < variable_count; ++i) state.r[i] = i % 8 == 0 ? random_argument + i : own[i];
    program.run(state);
    if (!state.has_exited) std::ranges::copy(state.r, own);
    std::ranges::copy(state.scratch[2], own + 48);
  }
  return buffer;
}

TEST(RandomProgram, EveryTargetAndBudgetGivesWhatTheReferenceDoes) {
  const std::vector<std::pair<Target, unsigned>> settings{
      {newest_target(), 0}, {newest_target(), 16}, {oldest_target(), 44}};
  for (unsigned seed = 0; seed < 12; ++seed) {
    const Piece program = Generator{seed}.program();
    std::vector<u32> input(50 * Compiled::thread_words);
    std::ranges::generate(input, std::mt19937{seed});
    const std::vector<u32> expected = reference_run(program, input);
    for (const auto& [target, registers] : settings) {
      Compiled compiled{program.ptx, {target, registers, std::string{random_declarations}}};
      ASSERT_TRUE(compiled.run(input, random_argument) == expected)
          << "seed " << seed << ", " << registers << " registers";
    }
  }
}

}  // namespace
}  // namespace heddle::test
