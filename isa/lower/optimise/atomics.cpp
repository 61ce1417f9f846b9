#include <algorithm>
#include <utility>

#include "isa/lower/passes.h"

namespace heddle::lower {
namespace {

bool can_aggregate(const Op& op, const InstructionSet& has) {
  const MemoryOp& memory = op.memory;
  if (op.role() != Role::memory || memory.action != MemoryOp::Action::atomic || op.ordered) return false;
  const bool adds_words = memory.atomic.function == AtomicFunction::add &&
                          (memory.atomic.type == AtomicType::u32 || memory.atomic.type == AtomicType::s32);
  return adds_words && memory.space == Space::global && std::ranges::all_of(op.sources[0], &Value::is_constant) &&
         (op.sources[1][0].is_constant() ? has.shuffle : has.warp_reduction && op.results.empty());
}

/// The last active lane adds the sum. Each lane's old value is then as if they had gone in order.
void aggregate(Builder& b, Code::iterator atomic) {
  const Tuple addend = atomic->sources[1];
  const Tuple lanes = b("activemask.b32", {});
  const Tuple leader = b("bfind.u32", {lanes});
  atomic->guard = b.word("setp.eq.s32", {leader, b("sreg.laneid", {})});
  atomic->sources[1] = addend[0].is_constant() ? b("mul.lo.s32", {b("popc.b32", {lanes}), addend})
                                               : b("redux.sync.add.u32", {addend, lanes});
  if (atomic->results.empty()) return;
  const Tuple result = std::exchange(atomic->results[0], b.fresh(1));
  b.move_to(b.block(), std::next(atomic));
  b.set_line(atomic->line);
  const Tuple first = b("shfl.sync.idx.b32", {atomic->results[0], leader, immediate(warp_size - 1), lanes});
  const Tuple rank = b("popc.b32", {b("and.b32", {lanes, b("sreg.lanemask_lt", {})})});
  b.copy(result, b("mad.lo.s32", {rank, addend, first}));
}

}  // namespace

void aggregate_atomics(Routine& routine, Context& context) {
  Builder builder{routine, context};
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    Code& code = routine.blocks[id].code;
    for (auto op = code.begin(); op != code.end(); ++op) {
      if (!can_aggregate(*op, context.target.instructions)) continue;
      builder.move_to(id, op);
      aggregate(builder, op);
    }
  }
}

}  // namespace heddle::lower
