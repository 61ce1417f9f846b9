#include "host/workload/workload_modules.h"

#include <algorithm>

#include "support/installation.h"

namespace heddle {
namespace {

constexpr unsigned max_module_mib = 64;

}  // namespace

std::size_t ModuleTable::named_by(const YamlNode& step) {
  const YamlNode& module = (step.find("module") != nullptr ? step : root_).at("module");
  return index_of(beside(module.place().source, module.text()), module.place());
}

std::size_t ModuleTable::shipped(const std::string& name, const YamlNode& step) {
  return index_of(presets_folder() / "workloads" / name, step.place());
}

std::optional<std::size_t> ModuleTable::main() {
  return root_.find("module") != nullptr ? std::optional(named_by(root_)) : std::nullopt;
}

std::size_t ModuleTable::index_of(const std::filesystem::path& file, const Place& place) {
  const std::size_t index = std::ranges::find(entries_, file, &Entry::file) - entries_.begin();
  if (index == entries_.size()) entries_.push_back({file, place});
  return index;
}

std::vector<ModuleFile> ModuleTable::read() const {
  std::vector<ModuleFile> modules;
  modules.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    modules.push_back({entry.file, entry.place.blame([&] { return read_input(entry.file, max_module_mib); })});
  }
  return modules;
}

}  // namespace heddle
