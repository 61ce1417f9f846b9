#include <algorithm>

#include "isa/lower/analysis/liveness.h"
#include "isa/lower/passes.h"

namespace heddle::lower {
namespace {

/// Counts the writes of each variable. One that may be read before any write starts as zero.
std::vector<u32> count_writes(Routine& routine, Builder& builder, const Liveness& liveness) {
  builder.move_to(0, routine.blocks[0].code.begin());
  for (const u32 id : liveness.on_entry(0)) {
    const Value variable{.kind = routine.variables[id].kind, .id = id};
    builder.copy(variable, variable.is_predicate() ? !always : zero);
  }
  std::vector<u32> writes(routine.variables.size());
  for (const BasicBlock& block : routine.blocks) {
    for (const Op& op : block.code) for_each_def(op, [&](Value v) { ++writes[v.id]; });
  }
  return writes;
}

}  // namespace

// Every block gets a phi for each variable that is live there and written more than once, so that blocks can be
// renamed in any order. `simplify` removes the phis that choose nothing.
void enter_ssa(Routine& routine, Context& context) {
  Builder builder{routine, context};
  const Liveness liveness{routine};
  const std::vector<u32> writes = count_writes(routine, builder, liveness);
  std::vector<std::vector<std::pair<u32, Op*>>> phis(routine.blocks.size());
  for (BlockId id = 1; id < routine.blocks.size(); ++id) {
    builder.move_to(id, routine.blocks[id].code.begin());
    for (const u32 variable : liveness.on_entry(id)) {
      if (writes[variable] < 2) continue;
      Op& phi = builder.add("phi");
      phi.results = {Value{.kind = routine.variables[variable].kind, .id = variable}};
      phis[id].emplace_back(variable, &phi);
    }
  }
  std::vector<Value> current(writes.size());
  for (BasicBlock& block : routine.blocks) {
    for (Op& op : block.code) {
      if (op.role() != Role::phi) {
        for_each_use(op, [&](Value& v) { v.id = writes[v.id] < 2 ? v.id : current[v.id].id; });
      }
      for_each_def(op, [&](Value& v) {
        if (writes[v.id] >= 2) v = current[v.id] = routine.add_variable(v.kind);
      });
    }
    for (const BlockId next : block.successors) {  // a block's predecessors are listed in this same order
      for (const auto& [variable, phi] : phis[next]) phi->sources.emplace_back(current[variable]);
    }
  }
}

void leave_ssa(Routine& routine, Context& context) {
  Builder builder{routine, context};
  for (BasicBlock& block : routine.blocks) {
    for (Op& phi : block.code) {
      if (phi.role() != Role::phi) continue;
      const Value carrier = routine.add_variable(phi.result().kind);
      for (std::size_t i = 0; i < phi.sources.size(); ++i) {
        builder.move_to_tail(block.predecessors[i]);
        builder.copy(carrier, phi.sources[i]);
      }
      phi.code = context.opcodes["copy"];
      phi.sources = {carrier};
    }
  }
}

void remove_dead_code(Routine& routine) {
  std::vector<const Op*> definitions(routine.variables.size());
  std::vector<const Op*> pending;
  for (const BasicBlock& block : routine.blocks) {
    for (const Op& op : block.code) {
      for_each_def(op, [&](Value v) { definitions[v.id] = &op; });
      if (op.has_effects()) pending.push_back(&op);
    }
  }
  std::vector<bool> needed(routine.variables.size());
  while (!pending.empty()) {
    const Op& op = *pending.back();
    pending.pop_back();
    for_each_use(op, [&](Value v) {
      if (!needed[v.id]) pending.push_back(definitions[v.id]);
      needed[v.id] = true;
    });
  }
  const auto is_unused = [&](const Tuple& result) {
    return std::ranges::none_of(result, [&](Value v) { return !v.is_variable() || needed[v.id]; });
  };
  for (BasicBlock& block : routine.blocks) {
    block.code.remove_if([&](const Op& op) { return !op.has_effects() && std::ranges::all_of(op.results, is_unused); });
    for (Op& op : block.code) {
      // An atomic without its result is a reduction, unless something is to be ordered after it.
      const bool may_reduce = op.role() == Role::memory && op.memory.action == MemoryOp::Action::atomic && !op.ordered;
      if (op.results.size() == (may_reduce ? 1 : 2) && is_unused(op.results.back())) op.results.pop_back();
    }
  }
}

}  // namespace heddle::lower
