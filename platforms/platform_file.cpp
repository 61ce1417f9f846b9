#include "platforms/platform_file.h"

#include "platforms/parameter_loader.h"

namespace heddle {
namespace {

Catalogue shipped_platforms() { return {HEDDLE_YAML_DIR "/platforms", "platform"}; }
Catalogue shipped_dram_standards() { return {HEDDLE_YAML_DIR "/dram", "DRAM standard"}; }

}  // namespace

std::vector<std::string> platform_presets() { return shipped_platforms().names(); }

GpuConfig load_platform(const std::string& name_or_file, std::span<const std::string> overrides) {
  GpuConfig config;
  Parameters parameters;
  config.describe(parameters);

  const Catalogue platforms = shipped_platforms();
  const auto file = platforms.find(name_or_file);
  ParameterLoader loader(parameters, {"memory.dram.standard", shipped_dram_standards()});
  loader.apply_file(file, platforms);
  loader.apply_overrides(overrides);
  loader.check_requirements({file.string()});
  return config;
}

}  // namespace heddle
