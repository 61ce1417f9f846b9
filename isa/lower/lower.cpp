#include "isa/lower/lower.h"

#include "support/error.h"

namespace heddle::lower {

Kernel lower_kernel(const ptx::Module& module, const ptx::Function& entry, const Target& /*target*/,
                    unsigned /*registers*/) {
  throw InputError(module.file, entry.line, "kernels cannot be lowered yet");
}

}  // namespace heddle::lower
