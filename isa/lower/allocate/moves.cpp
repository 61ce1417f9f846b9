#include <utility>

#include "isa/lower/passes.h"

namespace heddle::lower {
namespace {

bool sets_constant(const Op& op) {
  return op.role() == Role::copy && op.guard == always && op.sources[0][0].is_constant();
}

/// One instruction clears a pair of rows.
void pair_clearings(Routine& routine, Context& context, Code& code) {
  std::map<std::pair<u32, unsigned>, Code::iterator> halves;
  for (auto op = code.begin(); op != code.end(); ++op) {
    if (!sets_constant(*op)) halves.clear();
    if (!sets_constant(*op) || !op->sources[0].is(zero)) continue;
    const Variable& variable = routine.variables[op->result().id];
    const auto [other, is_first] = halves.emplace(std::pair{variable.group, variable.offset / 2U}, op);
    if (is_first) continue;
    const Value partner = other->second->result();
    op->code = context.opcodes["mov.b64"];
    op->results = {variable.offset % 2 == 0 ? Tuple{op->result(), partner} : Tuple{partner, op->result()}};
    op->sources = {immediate64(0)};
    code.erase(other->second);
    halves.erase(other);
  }
}

}  // namespace

void prune_moves(Routine& routine, Context& context) {
  std::vector<std::map<u32, Value>> constants(routine.blocks.size());  // that variables hold where each block ends
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    BasicBlock& block = routine.blocks[id];
    std::map<u32, Value>& held = constants[id];
    if (block.predecessors.size() == 1) held = constants[block.predecessors[0]];
    if (held.size() > context.target.max_registers_per_thread) held.clear();
    block.code.remove_if([&](const Op& op) {
      if (sets_constant(op)) return std::exchange(held[op.result().id], op.sources[0][0]) == op.sources[0][0];
      for_each_def(op, [&](Value v) { held.erase(v.id); });
      return false;
    });
    pair_clearings(routine, context, block.code);
  }
}

}  // namespace heddle::lower
