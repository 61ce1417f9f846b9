#include "isa/lower/analysis/dominators.h"

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>

namespace heddle::lower {

Graph flow_graph(const Routine& routine) {
  Graph graph;
  for (const BasicBlock& block : routine.blocks) graph.push_back(block.successors);
  return graph;
}

std::vector<u32> reverse_postorder(const Graph& graph, u32 root) {
  std::vector<u32> order;
  std::vector<bool> seen(graph.size());
  std::vector<std::pair<u32, std::size_t>> path{{root, 0}};
  seen[root] = true;
  while (!path.empty()) {
    auto& [node, followed] = path.back();
    if (followed == graph[node].size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const u32 next = graph[node][followed++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

Dominators::Dominators(const Graph& graph, u32 root)
    : order_{reverse_postorder(graph, root)}, ranks_(graph.size()), parents_(graph.size(), nowhere) {
  Graph predecessors(graph.size());
  for (u32 rank = 0; rank < order_.size(); ++rank) {
    ranks_[order_[rank]] = rank;
    for (const u32 next : graph[order_[rank]]) predecessors[next].push_back(order_[rank]);
  }
  parents_[root] = root;
  for (bool changed = true; changed;) {
    changed = false;
    for (const u32 node : order_) {
      u32 parent = node == root ? root : nowhere;
      for (const u32 from : boost::adaptors::reverse(predecessors[node])) {
        if (parents_[from] != nowhere) parent = parent == nowhere ? from : common(parent, from);
      }
      changed |= parents_[node] != parent;
      parents_[node] = parent;
    }
  }
  number_subtrees();
}

void Dominators::number_subtrees() {
  sizes_.assign(parents_.size(), 1);
  first_.assign(parents_.size(), 0);
  for (std::size_t rank = order_.size() - 1; rank > 0; --rank) sizes_[parents_[order_[rank]]] += sizes_[order_[rank]];
  std::vector<u32> numbered(parents_.size(), 1);
  for (std::size_t rank = 1; rank < order_.size(); ++rank) {
    const u32 node = order_[rank];
    first_[node] = first_[parents_[node]] + numbered[parents_[node]];
    numbered[parents_[node]] += sizes_[node];
  }
}

u32 Dominators::common(u32 a, u32 b) const {
  while (a != b) {
    u32& deeper = ranks_[a] > ranks_[b] ? a : b;
    deeper = parents_[deeper];
  }
  return a;
}

bool Loop::contains(BlockId block) const { return std::ranges::binary_search(blocks, block); }

std::vector<Loop> find_loops(const Routine& routine, const Dominators& dominators) {
  constexpr unsigned max_loop_depth = 64;
  std::vector<Loop> loops;
  std::vector<unsigned> depths(routine.blocks.size());
  std::vector<BlockId> seen_for(routine.blocks.size(), nowhere);
  for (auto header = dominators.order().rbegin(); header != dominators.order().rend(); ++header) {
    Loop loop{.header = *header, .blocks = {*header}};
    for (const BlockId from : routine.blocks[*header].predecessors) {
      if (dominators.dominates(*header, from)) loop.latches.push_back(from);
    }
    if (loop.latches.empty()) continue;
    seen_for[*header] = *header;
    for (std::vector<BlockId> pending = loop.latches; !pending.empty();) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (seen_for[block] == *header) continue;
      seen_for[block] = *header;
      loop.blocks.push_back(block);
      if (++depths[block] > max_loop_depth)
        throw BeyondLimit{"has loops nested more than " + std::to_string(max_loop_depth) + " deep"};
      pending.insert(pending.end(), routine.blocks[block].predecessors.begin(),
                     routine.blocks[block].predecessors.end());
    }
    std::ranges::sort(loop.blocks);
    loops.push_back(std::move(loop));
  }
  return loops;
}

std::vector<double> block_weights(const Routine& routine) {
  constexpr double usual_trips = 8;
  constexpr double heaviest = 1e9;
  std::vector<double> weights;
  weights.reserve(routine.blocks.size());
  for (const BasicBlock& block : routine.blocks) weights.push_back(block.rare ? 1 / (usual_trips * usual_trips) : 1);
  for (const Loop& loop : find_loops(routine, Dominators{flow_graph(routine)})) {
    for (const BlockId block : loop.blocks) weights[block] = std::min(weights[block] * usual_trips, heaviest);
  }
  return weights;
}

}  // namespace heddle::lower
