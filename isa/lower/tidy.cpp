#include <algorithm>

#include "isa/lower/analysis/dominators.h"
#include "isa/lower/passes.h"

namespace heddle::lower {
namespace {

constexpr u32 position_step = 8;

/// Where a jump to each block really leads. A cycle of empty blocks keeps one of them.
std::vector<BlockId> skip_empty_blocks(Routine& routine) {
  std::vector<BlockId> leads_to(routine.blocks.size(), nowhere);
  for (BlockId first = 0; first < leads_to.size(); ++first) {
    std::vector<BlockId> path;
    BlockId at = first;
    while (leads_to[at] == nowhere) {
      leads_to[at] = at;
      const BasicBlock& block = routine.blocks[at];
      if (!block.code.empty() || block.successors.size() != 1) break;
      path.push_back(at);
      at = block.successors[0];
      routine.blocks[at].rolled |= block.rolled;
    }
    for (const BlockId skipped : path) leads_to[skipped] = leads_to[at];
  }
  return leads_to;
}

bool fold_branch(BasicBlock& block) {
  if (block.successors.size() != 2) return false;
  const Value condition = block.code.back().guard;
  if (condition.is_variable() && block.successors[0] != block.successors[1]) return false;
  block.successors = {block.successors[condition.inverted ? 1 : 0]};
  block.code.pop_back();
  return true;
}

void thread_jumps(Routine& routine) {
  for (BasicBlock& block : routine.blocks) fold_branch(block);
  for (bool changed = true; changed;) {
    changed = false;
    const std::vector<BlockId> leads_to = skip_empty_blocks(routine);
    for (BasicBlock& block : routine.blocks) {
      for (BlockId& next : block.successors) next = leads_to[next];
      changed |= fold_branch(block);
    }
  }
}

void duplicate_exits(Routine& routine) {
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    for (BlockId& next : routine.blocks[id].successors) {
      const Code& code = routine.blocks[next].code;
      if (code.size() != 1 || code.front().role() != Role::leave || code.front().is("ret")) continue;
      next = routine.add_block(routine.blocks[id].position + 1);
      routine.blocks[next].code = code;
    }
  }
}

void join_runs(Routine& routine) {
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    BasicBlock& block = routine.blocks[id];
    while (block.successors.size() == 1 && block.successors[0] != id) {
      BasicBlock& next = routine.blocks[block.successors[0]];
      if (next.predecessors.size() != 1) break;
      block.code.splice(block.code.end(), next.code);
      block.rolled |= next.rolled;
      block.successors = std::move(next.successors);
      next.successors.clear();
    }
  }
}

}  // namespace

void renumber(Routine& routine) {
  std::vector<BlockId> order = reverse_postorder(flow_graph(routine), 0);
  std::sort(order.begin() + 1, order.end(), [&](BlockId a, BlockId b) {
    return std::pair{routine.blocks[a].position, a} < std::pair{routine.blocks[b].position, b};
  });
  std::vector<BlockId> numbers(routine.blocks.size());
  std::deque<BasicBlock> blocks;
  for (const BlockId old : order) {
    numbers[old] = blocks.size();
    blocks.push_back(std::move(routine.blocks[old]));
    blocks.back().position = numbers[old] * position_step;
    blocks.back().predecessors.clear();
  }
  for (BlockId id = 0; id < blocks.size(); ++id) {
    for (BlockId& next : blocks[id].successors) {
      next = numbers[next];
      blocks[next].predecessors.push_back(id);
    }
  }
  routine.blocks = std::move(blocks);
}

void tidy(Routine& routine) {
  thread_jumps(routine);
  duplicate_exits(routine);
  renumber(routine);
  join_runs(routine);
  renumber(routine);
}

void add_preheaders(Routine& routine) {
  for (const Loop& loop : find_loops(routine, Dominators{flow_graph(routine)})) {
    std::vector<BlockId> entries = routine.blocks[loop.header].predecessors;
    std::erase_if(entries, [&](BlockId from) { return loop.contains(from); });
    if (entries.size() == 1 && routine.blocks[entries[0]].successors.size() == 1) continue;
    const BlockId preheader = routine.add_block(routine.blocks[loop.blocks.front()].position - 1);
    routine.blocks[preheader].successors = {loop.header};
    for (const BlockId from : entries) std::ranges::replace(routine.blocks[from].successors, loop.header, preheader);
  }
  renumber(routine);
}

}  // namespace heddle::lower
