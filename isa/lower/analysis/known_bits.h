#pragma once

#include "isa/lower/builder.h"

namespace heddle::lower {

/// The bits of each word that may ever be set, for a routine in SSA form.
class KnownBits {
 public:
  KnownBits(const Routine& routine, const Context& context);

  u32 possible(Value value) const;
  u32 possible(const Tuple& word) const;
  /// Takes note of an op that is new or has changed. Returns whether that allows more bits than before.
  bool update(const Op& op);

 private:
  u32 infer(const Op& op) const;

  std::vector<u32> possible_;
  u32 thread_bits_;
};

}  // namespace heddle::lower
