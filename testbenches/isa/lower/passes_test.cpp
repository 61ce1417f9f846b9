#include <fmt/format.h>
#include <gmock/gmock.h>

#include "testbenches/isa/lower/compiled.h"
#include "testbenches/isa/machine.h"

// What is expected here is what ptxas makes of the same code.
namespace heddle::test {
namespace {

/// Loads r0 to r3, and stores r4.
std::string between_accesses(const std::string& body) {
  return "ld.global.v4.b32 {r0, r1, r2, r3}, [own];\n" + body + "\nst.global.b32 [own], r4;";
}

std::string repeated(unsigned count, std::string_view pattern) {
  std::string text;
  for (unsigned i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i, 4 * i);
  return text;
}

TEST(Combine, SeveralInstructionsBecomeOne) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"mul.f32 r5, r0, r1; sub.f32 r4, r2, r5;", "fma.rn.f32 r[0-9]+, -r"},
      {"abs.f32 r5, r0; neg.f32 r5, r5; mul.f32 r4, r5, r1;", "mul.f32 r[0-9]+, -\\|r"},
      {"shl.b32 r5, r0, 2; add.s32 r4, r5, r1;", "lea.b32"},
      {"add.s32 r5, r0, r1; sub.s32 r4, r5, r2;", "add3.s32"},
      {"mul.lo.s32 r5, r0, r1; add.s32 r4, r2, r5;", "mad.lo.s32"},
      {"and.b32 r5, r0, r1; not.b32 r5, r5; xor.b32 r4, r5, r2;", "lop3.b32.*0x95"},
      {"mov.b32 r5, 6; mul.lo.s32 r5, r5, 7; add.s32 r6, r0, r5; add.s32 r4, r6, 1;", "add.s32.*0x2b"},
      {"popc.b32 r5, r0; mul.lo.s32 r4, r1, r2; mul.lo.s32 r4, r1, r2;", "mul.lo.s32"},
  };
  const std::size_t frame = Compiled{between_accesses("mov.b32 r4, r0;")}.kernel().code.size();
  for (const auto& [body, fused] : cases) {
    const Compiled compiled{between_accesses(body)};
    EXPECT_EQ(compiled.count(fused), 1U) << body;
    EXPECT_EQ(compiled.kernel().code.size(), frame + 1) << body;
  }
}

TEST(Combine, ANamedRoundingIsKept) {
  EXPECT_EQ(Compiled{between_accesses("mul.rn.f32 r5, r0, r1; add.f32 r4, r5, r2;")}.count("fma"), 0U);
}

TEST(Combine, ComparisonsChain) {
  const Compiled compiled{
      between_accesses("setp.lt.s32 p0, r0, r1; setp.gt.f32 p1, r2, r3; or.pred p2, p0, p1; selp.b32 r4, r0, 5, p2;")};
  EXPECT_EQ(compiled.count("setp.gt.or.f32"), 1U);
  EXPECT_EQ(compiled.count("or.pred"), 0U);
}

TEST(Addresses, ConstantsBecomeOffsetsAndSpacesAreInferred) {
  const Compiled compiled{R"(.shared .b32 first[3], tile[64]; mov.u64 d0, tile; cvta.shared.u64 d0, d0;
      mul.wide.u32 d1, t, 4; add.s64 d1, d0, d1; add.s64 d2, own, 40; ld.global.b32 r0, [d2+4]; st.b32 [d1+8], r0;
      st.shared.b32 [first], 0;)"};
  EXPECT_EQ(compiled.count("ld.global.*\\+44\\]"), 1U);
  EXPECT_EQ(compiled.count("st.shared.*\\+20\\]"), 1U);
  EXPECT_EQ(compiled.count("add"), 0U);
}

TEST(Vectorise, NeighboursInSharedMemoryMergeAsFarAsTheyAreAligned) {
  const auto with_stride = [](unsigned bytes) {
    return Compiled{fmt::format("mul.lo.s32 r9, t, {};", bytes) + repeated(4, "ld.shared.b32 r{0}, [r9+{1}];") +
                    "st.global.v4.b32 [own], {r0, r1, r2, r3};"};
  };
  EXPECT_EQ(with_stride(16).count("ld.shared.b128"), 1U);
  EXPECT_EQ(with_stride(24).count("ld.shared.b64"), 2U);
  EXPECT_EQ(with_stride(20).count("ld.shared.b32"), 4U);
}

TEST(Loops, InvariantsLeaveAndCountedLoopsUnroll) {
  const auto with = [](const std::string& pragma) {
    return Compiled{between_accesses(
        "mov.b32 r4, 1; mov.b32 r5, 0; again: " + pragma +
        "popc.b32 r6, r0; mad.lo.s32 r4, r4, r4, r6; add.s32 r5, r5, 1; setp.lt.s32 p0, r5, n; @p0 bra again;")};
  };
  const Compiled rolled = with(".pragma \"nounroll\";");
  EXPECT_EQ(rolled.count("mad.lo"), 1U);
  EXPECT_LT(rolled.find("popc").at(0), rolled.kernel().code[rolled.find("bra [0-9]").at(0)].target);
  EXPECT_EQ(rolled.count("uniform +add.s32"), 1U);
  EXPECT_EQ(rolled.count("bssy"), 0U);
  EXPECT_EQ(with("").count("mad.lo"), 4U + 1);
}

TEST(Predicate, ShortBranchesBecomeGuardsAndLongOnesConverge) {
  const auto with_stores = [](unsigned count) {
    return Compiled{"setp.lt.u32 p0, t, 7; @p0 bra after;" + repeated(count, "st.global.b32 [own+{1}], t;") +
                    "after: st.global.b32 [own+200], t;"};
  };
  const Compiled guarded = with_stores(3);
  EXPECT_EQ(guarded.count("@!p. st.global"), 3U);
  EXPECT_EQ(guarded.count("bra [0-9]|bssy"), 0U);
  EXPECT_EQ(with_stores(30).count("bra [0-9]|bssy|bsync"), 3U);
}

TEST(Converge, LanesMeetAgainAfterALoopWhoseTripsDiffer) {
  Compiled compiled{R"(mov.b32 r0, 0; again: add.s32 r0, r0, 1; setp.le.u32 p0, r0, t; @p0 bra again;
      activemask.b32 r1; shfl.sync.bfly.b32 r2, r0, 1, 31, -1; st.global.v2.b32 [own], {r1, r2};)"};
  const std::vector<u32> buffer = compiled.run();
  EXPECT_THAT(column(buffer, 0), testing::Each(all_lanes));
  EXPECT_EQ(column(buffer, 1), by_lane([](unsigned t) { return (t ^ 1) + 1; }));
  EXPECT_EQ(compiled.count("warpsync"), 0U);
}

TEST(Converge, AShuffleOnADivergentPathWaitsForItsLanes) {
  Compiled compiled{R"(and.b32 r0, t, 1; setp.eq.s32 p0, r0, 0; @p0 bra even;
      add.s32 r1, t, 100; shfl.sync.bfly.b32 r2, r1, 1, 31, -1; bra both;
      even: shfl.sync.bfly.b32 r2, t, 1, 31, -1; both: st.global.b32 [own], r2;)"};
  EXPECT_EQ(column(compiled.run()), by_lane([](unsigned t) { return t % 2 == 0 ? t + 101 : t - 1; }));
}

TEST(Atomics, OneLaneAddsForAllAtAFixedAddress) {
  Compiled compiled{
      "setp.lt.u32 p0, t, 12; @p0 ret; atom.global.add.u32 r0, [base], 3; red.global.add.u32 [base+8], t; "
      "st.global.b32 [own+4], r0;"};
  const std::vector<u32> buffer = compiled.run();
  EXPECT_EQ(compiled.count("@p. atom"), 2U);
  EXPECT_EQ(buffer[0], 20U * 3);
  EXPECT_EQ(buffer[2], 20U * (12 + 31) / 2);
  EXPECT_EQ(column(buffer, 1), by_lane([](unsigned t) { return t < 12 ? 0 : 3 * (t - 12); }));
}

TEST(Schedule, LoadsGoFirstAsFarAsRegistersAllow) {
  const auto loads_in_flight = [](unsigned registers) {
    const Compiled compiled{"mov.b32 r1, t;" + repeated(40, "ld.global.b32 r0, [own+{1}]; fma.rn.f32 r1, r1, r0, r0;") +
                                "st.global.b32 [own], r1;",
                            {.registers = registers}};
    EXPECT_EQ(compiled.kernel().local_bytes, 0U);
    const unsigned first_use = compiled.find("fma").at(0);
    return std::ranges::count_if(compiled.find("ld.global"), [&](unsigned load) { return load < first_use; });
  };
  EXPECT_EQ(loads_in_flight(64), 40);
  EXPECT_THAT(loads_in_flight(24), testing::AllOf(testing::Ge(12), testing::Lt(24)));
}

TEST(Schedule, ALoadStaysBehindAStoreThatMayReachIt) {
  const Compiled compiled{
      between_accesses("mul.f32 r5, r0, r0; st.global.b32 [base], r5; ld.global.b32 r4, [own+64];")};
  EXPECT_LT(compiled.find("st.global").at(0), compiled.find("ld.global.b32").at(0));
}

TEST(Allocate, WhatExceedsTheChipsLimitIsSpilled) {
  const std::string body =
      repeated(90, "ld.volatile.shared.b32 r{0}, [0];") + repeated(90, "st.volatile.shared.b32 [0], r{0};");
  const Compiled roomy{body, {.registers = 128}};
  const Compiled tight{body, {oldest_target(), 128}};

  EXPECT_EQ(roomy.kernel().registers, 128U);
  EXPECT_EQ(roomy.kernel().local_bytes, 0U);
  EXPECT_EQ(tight.kernel().registers, 63U);
  EXPECT_LE(tight.kernel().rows, 63U);
  EXPECT_THAT(tight.kernel().local_bytes, testing::AllOf(testing::Ge(4 * (90 - 63)), testing::Lt(4 * 45)));
}

TEST(Control, StallsAreTheLatenciesOfThePipes) {
  const Target target = newest_target();
  const Compiled compiled{
      between_accesses("fma.rn.f32 r4, r0, r1, r2; mul.f32 r4, r4, r4; setp.lt.f32 p0, r4, r3; @p0 ret;")};
  const auto stall_of = [&](const std::string& pattern) {
    return compiled.kernel().code[compiled.find(pattern).at(0)].control.stall;
  };

  EXPECT_EQ(stall_of("fma"), target.pipe(Pipe::fp32).latency_cycles);
  EXPECT_EQ(stall_of("mul.f32"), target.pipe(Pipe::fp32).latency_cycles + target.bypass_cycles);
  EXPECT_EQ(stall_of("setp"), target.pipe(Pipe::alu).latency_cycles + target.guard_cycles);
}

TEST(Control, ASourceThatTheNextInstructionSharesIsKept) {
  const Compiled compiled{between_accesses("mul.rn.f32 r5, r0, r1; mul.rn.f32 r6, r0, r2; add.f32 r4, r5, r6;")};
  EXPECT_EQ(compiled.count("mul.rn.f32 r[0-9]+, r[0-9]+.reuse, r[0-9]+$"), 1U);
}

TEST(Control, TensorTimeFollowsFromTheRate) {
  const Compiled compiled{between_accesses(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {r4, r5, r6, r7}, {r0, r1, r2, r3}, {r0, r1}, {0, 0, 0, 0};")};
  const Instruction& mma = compiled.kernel().code[compiled.find("mma").at(0)];
  EXPECT_EQ(mma.busy_cycles, 16 * 8 * 16 / newest_target().tensor.f16_fma_per_cycle);
  EXPECT_EQ(mma.latency_cycles, newest_target().pipe(Pipe::tensor).latency_cycles + mma.busy_cycles);
}

TEST(Control, TheHazardCheckerNoticesAMissingWaitOrStall) {
  const Compiled compiled{between_accesses("mul.f32 r4, r0, r1;")};
  const unsigned product = compiled.find("mul.f32").at(0);
  Kernel without_wait = compiled.kernel();
  without_wait.code[product].control.wait_mask = 0;
  Kernel without_stall = compiled.kernel();
  without_stall.code[product].control.stall = 1;

  EXPECT_EQ(find_hazards(without_wait, newest_target()).size(), 1U);
  EXPECT_EQ(find_hazards(without_stall, newest_target()).size(), 1U);
}

}  // namespace
}  // namespace heddle::test
