#pragma once

#include "isa/lower/builder.h"
#include "isa/lower/spelling.h"

namespace heddle::lower {

using Sources = std::vector<Tuple>;

/// Adds the instructions that the target runs for one operation of PTX, and returns its first result. It may start
/// new blocks, so it is for code that is built in order.
Tuple expand(Builder& builder, const Spelling& spelling, const Sources& sources);

/// The parts of `expand`. Each returns nothing for an operation that is not its own.
std::optional<Tuple> expand_division(Builder& builder, const Spelling& spelling, const Sources& sources);
std::optional<Tuple> expand_approximation(Builder& builder, const Spelling& spelling, const Sources& sources);
std::optional<Tuple> emulate_absent(Builder& builder, const Spelling& spelling, const Sources& sources);

}  // namespace heddle::lower
