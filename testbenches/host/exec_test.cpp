#include "host/exec/launch_filter.h"
#include "host/results/kernel_name.h"
#include "testbenches/host/command_bench.h"

namespace heddle {
namespace {

using ExecTest = CommandBench;

TEST_F(ExecTest, PassesOnTheProgramsArgumentsOutputAndStatus) {
  const Outcome outcome = heddle("exec --platform v100 --json out.json -- sh -c 'echo $0 $1; exit 7' --help --");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "--help --\n");
  EXPECT_THAT(outcome.error, testing::HasSubstr("no kernel ran"));
  EXPECT_EQ(nlohmann::json::parse(folder.read("out.json"))["launches"], nlohmann::json::array());
  EXPECT_EQ(heddle("exec --platform v100 -- sh -c 'kill -TERM $$'").status, 128 + 15);
}

TEST_F(ExecTest, BadInputIsRefusedBeforeTheProgramStarts) {
  const std::pair<std::string, std::string> cases[] = {
      {"--platform v100 echo", "the program is missing"},
      {"--platform v101 -- echo", "did you mean 'v100'"},
      {"--platform v100 -- ./absent", "there is no such file"},
      {"--platform v100 -- no-such-program", "not on the PATH"},
      {"--platform v100 --timed '(' -- echo", "no regular expression"},
      {"--platform v100 --timed 3-1 -- echo", "launches are numbered"},
      {"--platform v100 --json absent/out.json -- echo", "cannot write"},
  };
  for (const auto& [arguments, cause] : cases) {
    EXPECT_THAT(heddle("exec " + arguments), testing::FieldsAre(2, "", testing::HasSubstr(cause)));
  }
}

TEST_F(ExecTest, KernelsOfAWorkloadCanPrint) {
  folder.write("say.ptx", R"(.version 7.0
.target sm_70
.address_size 64
.extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
.global .b8 text[6] = {37, 48, 51, 100, 10};
.visible .entry say() {
  .local .align 8 .b32 values[1];
  .reg .b32 id;
  .reg .b64 format, list;
  mov.u32 id, %tid.x;
  st.local.u32 [values], id;
  cvta.global.u64 format, text;
  cvta.local.u64 list, values;
  call (id), vprintf, (format, list);
  ret;
})");
  folder.write("say.yaml", "module: say.ptx\nlaunches: [{kernel: say, grid: 1, block: 3}]\n");
  for (const std::string options : {"--platform v100", "--platform gtx580 --functional"}) {
    EXPECT_THAT(heddle("run say.yaml " + options).out, testing::HasSubstr("000\n001\n002\n"));
  }
}

TEST(LaunchFilterTest, PicksByNumberOrByAnyFormOfTheName) {
  const std::string kernel = "_ZN4math4scanIiEEvPT_";
  const auto admits = [&](const std::string& pattern, u64 number) {
    return LaunchFilter(std::vector{pattern}).admits(kernel, number);
  };
  EXPECT_EQ(readable_kernel_name(kernel), "void math::scan<int>(int*)");
  for (const char* pattern : {"6", "0,4-7", "sca", "^scan$", "math::scan<int>", "^_ZN4"})
    EXPECT_TRUE(admits(pattern, 6));
  for (const char* pattern : {"4", "0,7-9", "sort", "^sca$"}) EXPECT_FALSE(admits(pattern, 6));
  EXPECT_TRUE(LaunchFilter({}).admits(kernel, 6));
}

}  // namespace
}  // namespace heddle
