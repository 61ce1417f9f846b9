#include "modules/sm/work.h"

#include <fmt/core.h>

namespace heddle {

std::string deadlock_report(const Block& block) {
  return fmt::format("kernel '{}' is deadlocked:\n{}", block.launch().kernel->name, block.describe());
}

}  // namespace heddle
