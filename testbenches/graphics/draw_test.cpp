#include "host/workload/workload.h"
#include "testbenches/graphics/draw_bench.h"

namespace heddle {
namespace {

using testing::Each;
using testing::HasSubstr;

constexpr const char* own_shaders = R"(.version 7.0
.target sm_70
.address_size 64
.extern .shared .align 4 .b8 slots[];
// Puts x and y of the mesh on the screen as they are, and passes on `level`.
.entry as_is(.param .align 8 .b8 uniforms[104], .param .f32 level) {
  .reg .b32 r<3>;
  mov.u32 r0, %tid.x; mov.u32 r1, slots; mad.lo.u32 r0, r0, 4, r1;
  st.shared.f32 [r0 + 384], 1.0;
  ld.param.f32 r2, [level]; st.shared.f32 [r0 + 512], r2;
}
// Red and green are the pixel's column and row, and blue is its varying. It counts the covered pixels.
.entry places(.param .align 8 .b8 uniforms[104], .param .u64 count) {
  .reg .b32 r<3>; .reg .b64 d; .reg .pred p;
  mov.u32 r0, %tid.x; mov.u32 r1, slots; mad.lo.u32 r0, r0, 4, r1;
  ld.shared.f32 r2, [r0 + 3072]; setp.ne.f32 p, r2, 0.0; ld.param.u64 d, [count]; @p red.global.add.u32 [d], 1;
  ld.shared.f32 r2, [r0]; sub.f32 r2, r2, 0.5; div.rn.f32 r2, r2, 255.0; st.shared.f32 [r0], r2;
  ld.shared.f32 r2, [r0 + 1024]; sub.f32 r2, r2, 0.5; div.rn.f32 r2, r2, 255.0; st.shared.f32 [r0 + 1024], r2;
  ld.shared.f32 r2, [r0 + 4096]; st.shared.f32 [r0 + 2048], r2;
}
.entry faulty(.param .align 8 .b8 uniforms[104]) { trap; }
.entry endless(.param .align 8 .b8 uniforms[104]) { again: bra again; }
.entry scribble(.param .u64 words) { .reg .b64 d; ld.param.u64 d, [words]; st.global.u32 [d + 16], 77; }
)";

struct DrawTest : DrawBench {
  DrawTest() { folder.write("own.ptx", own_shaders); }

  /// Layers of walls, each nearer than the last, or each farther.
  void write_layers(unsigned count, double step) const {
    std::string mesh;
    for (unsigned layer = 0; layer < count; ++layer) {
      mesh += fmt::format("v -9 -9 {0}\nv 9 -9 {0}\nv 9 9 {0}\nv -9 9 {0}\nf -4 -3 -2 -1\n", layer * step - 1);
    }
    folder.write("wall.obj", mesh);
  }

  Outcome attempt(const std::string& steps, const std::string& options = "") const {
    write_workload("width: 64, height: 48", steps);
    return heddle(fmt::format("run w.yaml {} {}", small_chip, options));
  }
};

TEST_F(DrawTest, ClosedMeshSeenFromInsideHitsEveryPixelOnce) {
  write_workload("width: 203, height: 150, color: [0, 0, 0, 0]",
                 "- draw: {mesh: ball, camera: front, target: frame, color: [1, 1, 1, 1], lighting: false, blend: add, "
                 "cull: none, depth_test: off}",
                 "ball: {file: ball.obj}");
  // An octahedron around the eye, whose faces are cut by the near plane and the guard band.
  folder.write("ball.obj",
               "v 5 0.3 1\nv -4 0 0.9\nv 0.2 6 1.2\nv 0 -3 1\nv 0.31 -0.17 -4\nv 0 0 7\n"
               "f 1 3 5\nf 3 2 5\nf 2 4 5\nf 4 1 5\nf 3 1 6\nf 2 3 6\nf 4 2 6\nf 1 4 6\n");
  EXPECT_GT(counted(run("w.yaml", small_chip), "polymorph__triangles_clipped"), 0U);
  EXPECT_THAT(frame().pixels, Each(rgba(1, 1, 1, 1)));
}

TEST_F(DrawTest, NeitherSpeedNorBoardNorAnyLimitChangesThePicture) {
  write_workload("width: 75, height: 50",
                 "- draw: {mesh: world, camera: above, texture: cloth, filter: trilinear, target: frame, cull: none, "
                 "blend: alpha, color: "
                 "[255, 255, 255, 170]}",
                 "world: {generate: still_life, triangles: 600}");
  const std::string chip = small_chip;
  run("w.yaml", chip + " --functional");
  const Bitmap expected = frame();
  for (const std::string& options :
       {chip + " --check", chip + " --repeat 2 --set graphics.raster.z_cull=false --set graphics.rop.count=24",
        chip + " --set graphics.rop.cache_tiles=1 --set graphics.raster.blocks=1 --set "
               "graphics.distributor.batches_per_gpc=1"
               " --set graphics.distributor.batch_triangles=7 --set gigathread.concurrent_grids=1",
        std::string("--platform gtx580"), std::string("--platform a100 --set sms_per_gpc=1,1")}) {
    run("w.yaml", options);
    EXPECT_EQ(frame().pixels, expected.pixels) << options;
  }
}

TEST_F(DrawTest, ZCullSparesTheShaderAllButTheNearestLayerOnlyIfThatComesFirst) {
  constexpr u64 pixels = 64 * 48;
  write_workload("width: 64, height: 48", "- draw: {mesh: wall, camera: front, target: frame}");
  write_layers(5, -0.1);
  EXPECT_EQ(counted(run("w.yaml", small_chip), "rop__pixels"), pixels);
  const auto unculled = run("w.yaml", std::string(small_chip) + " --set graphics.raster.z_cull=false");
  EXPECT_EQ(counted(unculled, "rop__pixels"), 5 * pixels);
  EXPECT_EQ(counted(unculled, "rop__pixels_written"), pixels);
  write_layers(5, 0.1);
  EXPECT_EQ(counted(run("w.yaml", small_chip), "rop__pixels_written"), 5 * pixels);
}

TEST_F(DrawTest, FillRateIsThatOfTheRops) {
  write_workload("width: 256, height: 256",
                 "- draw: {mesh: wall, camera: front, target: frame, lighting: false, depth_test: off}");
  for (const auto& [platform, rops] :
       {std::pair{"rtx3090 --set sms_per_gpc=12", 16}, {"t4 --set sms_per_gpc=8,8", 24}}) {
    const std::string options = fmt::format("--platform {} --set graphics.rop.count={}", platform, rops);
    const auto cycles_of = [&](unsigned layers) {
      write_layers(layers, 0.01);
      return run("w.yaml", options)["launches"][0]["cycles"].get<double>();
    };
    // The difference leaves out the launch and the first misses, which would outweigh so short a draw.
    const double pixels_per_cycle = 5.0 * 256 * 256 / (cycles_of(6) - cycles_of(1));
    EXPECT_NEAR(pixels_per_cycle, rops, 0.1 * rops) << platform;
  }
}

TEST_F(DrawTest, OwnShadersGetTheirArgumentsAndThePixelsPlace) {
  write_workload("width: 37, height: 21",
                 "- draw: {mesh: wall, target: frame, module: own.ptx, vertex_shader: as_is, vertex_args: [0.2], "
                 "pixel_shader: places, pixel_args: [count], varyings: 1}\n"
                 "buffers: {count: {type: u32, count: 1}}\nexpect: {count: {constant: 777}}");
  run("w.yaml", small_chip);
  const Bitmap picture = frame();
  for (u32 i = 0; i < 37 * 21; ++i) ASSERT_EQ(picture.pixels[i], rgba(i % 37, i / 37, 51)) << i;
}

TEST_F(DrawTest, ImageThatOneDrawWritesIsTheTextureOfTheNext) {
  write_workload("width: 16, height: 16",
                 "- draw: {mesh: wall, camera: front, target: cloth, lighting: false, color: [10, 200, 30]}\n"
                 "- draw: {mesh: wall, camera: front, target: frame, lighting: false, texture: cloth}");
  run("w.yaml", small_chip);
  EXPECT_THAT(frame().pixels, Each(rgba(10, 200, 30)));
}

TEST_F(DrawTest, KernelOfAnotherStreamRunsBesideADraw) {
  std::filesystem::copy(HEDDLE_SOURCE_DIR "/yaml/workloads/saxpy.ptx", folder.path());
  write_layers(4, 0.1);
  write_workload(
      "width: 128, height: 128",
      "- draw: {mesh: wall, camera: front, target: frame, lighting: false, color: [1, 2, 3]}\n"
      "- {kernel: saxpy, module: saxpy.ptx, grid: 128, block: 256, args: [x, y, 2.0, 32768], stream: other}\n"
      "buffers: {x: {type: f32, count: 32768, constant: 1.5}, y: {type: f32, count: 32768}}\nexpect: {y: {constant: "
      "3.0}}");
  const auto launches = run("w.yaml", small_chip)["launches"];
  EXPECT_EQ(launches[0]["kernel"], "draw");
  EXPECT_EQ(launches[0]["overlapped"], true);
  EXPECT_THAT(frame().pixels, Each(rgba(1, 2, 3)));
}

TEST_F(DrawTest, FaultOrHangEndsTheRun) {
  const std::string draw = "- draw: {mesh: wall, camera: front, target: frame, module: own.ptx, ";
  const std::pair<std::string, std::string> cases[] = {
      {draw + "vertex_shader: faulty}", "faulty"},
      {draw + "pixel_shader: faulty}", "faulty"},
      {draw + "vertex_shader: endless}", "has not ended"},
      {draw + "pixel_shader: endless}", "has not ended"},
      {"- {kernel: scribble, module: own.ptx, grid: 1, block: 1, args: [wall.indices]}\n- draw: {mesh: wall, target: "
       "frame}",
       "triangle 1 names vertex 77, but there are 4"},
  };
  for (const auto& [steps, message] : cases) {
    for (const char* speed : {"--check", "--functional"}) {
      const Outcome outcome = attempt(steps, fmt::format("--max-cycles 5000 {}", speed));
      EXPECT_EQ(outcome.status, 1) << steps << outcome;
      EXPECT_THAT(outcome.error, HasSubstr(message));
    }
  }
}

TEST_F(DrawTest, ShaderWithOtherParametersIsRefused) {
  const Outcome outcome = attempt("- draw: {mesh: wall, target: frame, module: own.ptx, pixel_shader: scribble}");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.error, testing::AllOf(HasSubstr("w.yaml:9"), HasSubstr("argument 1 of kernel 'scribble'")));
}

TEST_F(DrawTest, BadKeysAreRefused) {
  const std::pair<std::string, std::string> cases[] = {
      {"cul: back", "did you mean 'cull'"},
      {"blend: alfa", "did you mean 'alpha'"},
      {"texture: frame", "both the 'texture' and the 'target'"},
      {"filter: point", "no effect without 'texture'"},
      {"pixel_args: [1]", "no effect without 'pixel_shader'"},
      {"module: own.ptx, vertex_shader: a, pixel_shader: b, varyings: 17", "16"},
  };
  for (const auto& [keys, message] : cases) {
    write_workload("width: 8, height: 8", "- draw: {mesh: wall, target: frame, " + keys + "}");
    EXPECT_THAT([&] { load_workload(folder.path() / "w.yaml"); }, is_refused_with("w.yaml:9", message));
  }
}

}  // namespace
}  // namespace heddle
