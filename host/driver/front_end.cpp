#include "host/driver/front_end.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "host/driver/cuda_tools.h"
#include "host/driver/driver.h"
#include "host/output_file.h"
#include "isa/sass/module.h"
#include "platforms/input_file.h"

namespace heddle {
namespace {

constexpr unsigned most_image_mib = 256;

std::filesystem::path sass_cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache == '/') return std::filesystem::path(cache) / "heddle";
  return std::filesystem::path(home != nullptr ? home : "/") / ".cache/heddle";
}

/// The packed sass::Image of `code`, which `make` gives with the tools that `recipe` names. The cache only saves time:
/// an entry that is missing, damaged or not writable is no error.
std::string cached_image(std::string_view code, const std::string& recipe, const std::function<std::string()>& make) {
  const std::hash<std::string_view> hash;
  const auto entry = sass_cache_folder() / fmt::format("{:016x}-{:016x}.sass", hash(code), hash(recipe));
  try {
    std::string packed = read_input(entry, most_image_mib);
    const sass::Image image = sass::Image::unpack(packed);
    if ((image.ptx.empty() ? image.cubin : image.ptx) == code) return packed;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is made anew
  }
  std::string packed = make();
  try {
    make_folders(entry.parent_path());
    write_atomically(entry, [&](std::ostream& out) { out << packed; });
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it will be made again
  }
  return packed;
}

CudaTool disassembler() { return {"nvdisasm", "cuda-nvdisasm"}; }

std::string disassembled(std::string_view cubin, std::string_view ptx, const std::string& file) {
  std::vector<std::string> options{"--print-code", "--no-dataflow"};
  if (!ptx.empty()) options.emplace_back("--print-line-info-ptx");
  return sass::Image{cubin, disassembler().run(options, cubin, file), ptx}.pack();
}

std::string image_of_ptx(const std::string& ptx, const std::string& file, unsigned architecture) {
  const CudaTool ptxas("ptxas", "cuda-nvcc-tools");
  const bool is_specific = ptx.find(fmt::format(".target sm_{}a", architecture)) != std::string::npos;
  const std::string target = fmt::format("--gpu-name=sm_{}{}", architecture, is_specific ? "a" : "");
  return cached_image(ptx, target + ptxas.identity() + disassembler().identity(), [&] {
    const Program checked(ptx, file);  // its errors name the nearest valid word
    std::string ascii = ptx;           // ptxas takes nothing else, even in comments
    std::ranges::replace_if(
        ascii, [](unsigned char byte) { return byte >= 0x80; }, ' ');
    return disassembled(ptxas.run({target, "--generate-line-info", "-o", CudaTool::output_file}, ascii, file), ptx,
                        file);
  });
}

}  // namespace

DeviceModule FrontEnd::load(Driver& driver, std::string_view code, const std::string& file) const {
  const Place place{file};
  if (sass::is_cubin(code)) {
    const unsigned architecture = place.blame([&] { return sass::read_cubin(code).architecture; });
    if (!runs_cubin(compute_capability, architecture)) {
      place.fail(fmt::format("the cubin is for sm_{}, but the platform is an sm_{}", architecture, compute_capability));
    }
    return driver.load_module(
        cached_image(code, disassembler().identity(), [&] { return disassembled(code, {}, file); }), file);
  }
  if (!uses_sass) return driver.load_module(code, file);
  if (compute_capability < sass::oldest_architecture || compute_capability > sass::newest_architecture) {
    throw InputError(fmt::format("--isa sass is for sm_{} to sm_{}, but the platform is an sm_{}; use --isa ptx",
                                 sass::oldest_architecture, sass::newest_architecture, compute_capability));
  }
  const std::string ptx = place.blame([&] { return driver.library().link(code); });
  return driver.load_module(image_of_ptx(ptx, file, compute_capability), file);
}

}  // namespace heddle
