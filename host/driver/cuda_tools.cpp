#include "host/driver/cuda_tools.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cstring>

#include "host/child_process.h"
#include "host/output_file.h"
#include "platforms/input_file.h"
#include "support/installation.h"
#include "support/temporary_folder.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr unsigned most_output_mib = 1024;
constexpr const char* tool_input = "heddle-input";

/// Runs a command in a folder, with its two streams in the files "out" and "errors" there. Tells whether it succeeded.
/// This may be a user's process, whose signals and fork handlers start_child() would disturb.
bool run_in_folder(const fs::path& folder, std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "out", O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "errors", O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw InputError(fmt::format("cannot run '{}': {}", command[0], std::strerror(error)));
  int status = -1;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status == 0;
}

}  // namespace

CudaTool::CudaTool(std::string name, std::string_view package) : name_(std::move(name)) {
  const fs::path own = installation_folder() / "cuda";
  if (const auto found = find_on_path(name_, own / "bin")) {
    path_ = fs::absolute(*found);
    return;
  }
  throw InputError(fmt::format(
      "running SASS needs NVIDIA's {}, which is not on the PATH. It is part of the CUDA toolkit, and of conda-forge's "
      "package {}. To install it where Heddle looks:\n  micromamba create --prefix '{}' --channel conda-forge "
      "cuda-nvcc-tools cuda-nvdisasm",
      name_, package, own.string()));
}

std::string CudaTool::identity() const {
  return fmt::format("{} {}", fs::file_size(path_), fs::last_write_time(path_).time_since_epoch().count());
}

std::string CudaTool::run(std::vector<std::string> arguments, std::string_view input,
                          const std::string& shown_as) const {
  const TemporaryFolder folder;
  write_atomically(folder.path() / tool_input, [&](std::ostream& out) { out << input; });
  const bool names_output = std::ranges::count(arguments, output_file) != 0;
  arguments.insert(arguments.begin(), path_);
  arguments.emplace_back(tool_input);
  if (!run_in_folder(folder.path(), std::move(arguments))) {
    const std::string errors = boost::trim_copy(read_input(folder.path() / "errors", most_output_mib));
    throw InputError(
        fmt::format("{}: {} has failed:\n{}", shown_as, name_, boost::replace_all_copy(errors, tool_input, shown_as)));
  }
  return read_input(folder.path() / (names_output ? output_file : "out"), most_output_mib);
}

}  // namespace heddle
