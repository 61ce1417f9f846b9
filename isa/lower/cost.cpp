#include "isa/lower/cost.h"

namespace heddle::lower {

Timing timing_of(const Op& op, const Target& target) {
  if (op.on_multiplier) return pipe_timing(target, Pipe::imad);
  if (op.uniform && op.operation().pipe != Pipe::special) return pipe_timing(target, Pipe::uniform);
  if (op.role() == Role::compute) return operation_timing(target, op.code->spelling, op.operation());
  return pipe_timing(target, op.operation().pipe);
}

bool fits_either_integer_pipe(const Op& op) {
  if (op.uniform || op.results.size() != 1 || op.result().is_predicate()) return false;
  return op.role() == Role::copy || op.is("mov.b32") || op.is("add.s32") ||
         (op.is("shl.b32") && op.sources[1].literal());
}

}  // namespace heddle::lower
