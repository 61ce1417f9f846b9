#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace heddle {

/// Throws InputError if the file could not be written, without touching it.
void check_writable(const std::filesystem::path& file);

/// Writes a file under another name and then renames it, so that it is never seen half written. A device or a pipe is
/// written in place. Throws InputError.
void write_atomically(const std::filesystem::path& file, const std::function<void(std::ostream&)>& write);

}  // namespace heddle
