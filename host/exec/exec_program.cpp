#include "host/exec/exec_program.h"

#include <elf.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "host/child_process.h"
#include "support/error.h"
#include "support/installation.h"
#include "support/types.h"

namespace heddle {
namespace {

std::filesystem::path locate_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (is_runnable(name)) return name;
    const char* cause = access(name.c_str(), F_OK) == 0 ? "it is not an executable file" : "there is no such file";
    throw InputError(fmt::format("cannot run '{}': {}", name, cause));
  }
  if (const auto found = find_on_path(name)) return *found;
  throw InputError(fmt::format("cannot run '{}': it is not on the PATH{}", name,
                               is_runnable(name) ? fmt::format("; did you mean './{}'?", name) : ""));
}

/// Reads what there is of an ELF file. The rest reads as zeros.
class ElfReader {
 public:
  explicit ElfReader(const std::filesystem::path& file) : in_(file, std::ios::binary) {}

  template <class T>
  T at(u64 offset) {
    T value{};
    in_.clear();
    in_.seekg(static_cast<std::streamoff>(offset)).read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string name_at(u64 offset) {
    const auto text = at<std::array<char, 64>>(offset);
    return {text.data(), strnlen(text.data(), text.size())};
  }

 private:
  std::ifstream in_;
};

}  // namespace

ProgramFile inspect_program(const std::string& name) {
  ProgramFile program{locate_program(name)};
  ElfReader elf(program.path);
  const auto header = elf.at<Elf64_Ehdr>(0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return program;

  const auto section = [&](u64 index) { return elf.at<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr)); };
  const u64 section_names = section(header.e_shstrndx).sh_offset;
  for (unsigned i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr current = section(i);
    if (elf.name_at(section_names + current.sh_name) == ".nvFatBinSegment") program.has_device_code = true;
    for (u64 at = 0; current.sh_type == SHT_DYNAMIC && at < current.sh_size; at += sizeof(Elf64_Dyn)) {
      const auto entry = elf.at<Elf64_Dyn>(current.sh_offset + at);
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag == DT_RPATH) program.has_rpath = true;
      const std::string needed = elf.name_at(section(current.sh_link).sh_offset + entry.d_un.d_val);
      if (entry.d_tag == DT_NEEDED && needed.starts_with("libcudart.so")) program.runtime = needed;
    }
  }
  return program;
}

std::filesystem::path cuda_libraries_folder() {
  auto folder = installation_folder() / "lib/heddle";
  if (!std::filesystem::exists(folder / "libcuda.so.1")) {
    throw InputError(fmt::format("Heddle's CUDA libraries are not in '{}'", folder.string()));
  }
  return folder;
}

void check_runtime(const ProgramFile& program, const std::string& name) {
  if (program.has_device_code && program.runtime.empty())
    throw InputError(fmt::format("'{}' {}", name, static_runtime_advice));
  if (!program.runtime.empty() && !std::filesystem::exists(cuda_libraries_folder() / program.runtime)) {
    throw InputError(
        fmt::format("'{}' needs {}, but Heddle has the runtimes of CUDA 12 and 13. Rebuild it with one of those", name,
                    program.runtime));
  }
}

}  // namespace heddle
