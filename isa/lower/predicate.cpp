#include <algorithm>

#include "isa/lower/analysis/liveness.h"
#include "isa/lower/passes.h"

namespace heddle::lower {
namespace {

constexpr std::size_t max_predicated_ops = 12;
constexpr unsigned max_nested_guards = 4;

bool can_be_guarded(const Op& op, Value condition) {
  bool overwrites_guard = false;
  for_each_def(op, [&](Value v) { overwrites_guard |= v.id == condition.id; });
  const bool is_by_lane =
      op.memory.action != MemoryOp::Action::load_matrix && op.memory.action != MemoryOp::Action::store_matrix;
  return op.role() <= Role::memory && !op.operation().crosses_lanes && is_by_lane && !overwrites_guard;
}

class Predicator {
 public:
  Predicator(Routine& routine, Context& context) : routine_{routine}, builder_{routine, context}, liveness_{routine} {}

  bool convert(BlockId head) {
    BasicBlock& block = routine_.blocks[head];
    if (block.successors.size() != 2) return false;
    const Value condition = block.code.back().guard;
    const BlockId taken = block.successors[0];
    const BlockId other = block.successors[1];
    const BlockId after_taken = end_of_arm(taken, condition);
    const BlockId after_other = end_of_arm(other, condition);
    const bool has_two_arms = after_taken == after_other && after_taken != nowhere;
    if (after_taken != other && after_other != taken && !has_two_arms) return false;

    block.code.pop_back();
    builder_.move_to_tail(head);
    if (after_taken != other) absorb(other, !condition, taken);
    if (after_other != taken) absorb(taken, condition, after_taken);
    block.successors = {after_other == taken ? taken : after_taken};
    return true;
  }

 private:
  /// Where a block leads, if it is short and simple enough to be guarded.
  BlockId end_of_arm(BlockId id, Value condition) const {
    const BasicBlock& arm = routine_.blocks[id];
    const bool is_fit = arm.predecessors.size() == 1 && arm.successors.size() == 1 && !arm.rare &&
                        arm.code.size() <= max_predicated_ops &&
                        std::ranges::all_of(arm.code, [&](const Op& op) { return can_be_guarded(op, condition); });
    return is_fit ? arm.successors[0] : nowhere;
  }

  /// The lanes that fail `condition` are on their way to `bypass`.
  void absorb(BlockId arm, Value condition, BlockId bypass) {
    std::map<Value, Value> combined{{always, condition}};
    for (Op& op : routine_.blocks[arm].code) {
      for_each_def(op, [&](Value v) { op.merges |= liveness_.is_live(bypass, v.id); });
      // What the other lanes never read may be computed by them too, without waiting for the guard.
      if (op.merges || !op.is_pure()) {
        if (!combined.contains(op.guard)) combined[op.guard] = builder_.word("and.pred", {condition, op.guard});
        op.guard = combined[op.guard];
      }
      for_each_def(op, [&](Value v) {
        combined.erase(v);
        combined.erase(!v);
      });
      builder_.add(std::move(op));
    }
    routine_.blocks[arm].code.clear();
    routine_.blocks[arm].successors.clear();
  }

  Routine& routine_;
  Builder builder_;
  Liveness liveness_;
};

/// Whether `update` computes a word from `old`, and could do so in place.
bool updates(const Op& update, const Tuple& old) {
  return update.is_pure() && update.role() == Role::compute && update.guard == always && update.results.size() == 1 &&
         update.results[0].size() == 1 && old[0].is_variable() &&
         std::ranges::any_of(update.sources, [&](const Tuple& source) { return std::ranges::equal(source, old); });
}

}  // namespace

void predicate(Routine& routine, Context& context) {
  bool changed = true;
  for (unsigned round = 0; changed && round < max_nested_guards; ++round) {
    changed = false;
    Predicator predicator{routine, context};
    for (BlockId id = 0; id < routine.blocks.size(); ++id) changed |= predicator.convert(id);
    tidy(routine);
  }
}

void guard_updates(Routine& routine, Context& context) {
  std::vector<u32> uses(routine.variables.size());
  for (const BasicBlock& block : routine.blocks) {
    for (const Op& op : block.code) for_each_use(op, [&](Value v) { ++uses[v.id]; });
  }
  Builder builder{routine, context};
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    Code& code = routine.blocks[id].code;
    std::map<Value, Code::iterator> used_once;
    for (auto op = code.begin(); op != code.end(); ++op) {
      for (unsigned side = 0; side < 2 && op->is("selp.b32"); ++side) {
        const auto update = used_once.find(op->sources[side][0]);
        if (update == used_once.end() || !updates(*update->second, op->sources[1 - side])) continue;
        Op guarded = std::move(*update->second);
        code.erase(update->second);
        guarded.guard = side == 0 ? op->sources[2][0] : !op->sources[2][0];
        guarded.merges = true;
        builder.move_to(id, op);
        builder.copy(guarded.results[0], op->sources[1 - side]);
        // Reading the copy ends the old value's life there, so that the two can be coalesced.
        for_each_use(guarded, [&](Value& v) { v = v == op->sources[1 - side][0] ? guarded.result() : v; });
        op->code = context.opcodes["copy"];
        op->sources = builder.add(std::move(guarded)).results;
      }
      if (op->role() == Role::compute && !op->results.empty() && op->result().is_variable() &&
          uses[op->result().id] == 1) {
        used_once[op->result()] = op;
      }
    }
  }
}

}  // namespace heddle::lower
