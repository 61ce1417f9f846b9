#pragma once

#include "isa/lower/analysis/dominators.h"

namespace heddle::lower {

/// Post-dominators that take no account of lanes which leave early. Each block belongs to the main way out that it can
/// reach, and an edge to a block that belongs to another does not count: those lanes will never be waited for.
class Joins {
 public:
  explicit Joins(const Routine& routine);

  /// The first block that every path from `block` comes to, or `nowhere`.
  BlockId after(BlockId block) const;
  BlockId common(BlockId a, BlockId b) const;
  bool counts(BlockId from, BlockId to) const { return ways_out_[from] == ways_out_[to]; }
  bool is_on_main_way(BlockId block) const { return ways_out_[block] == ways_out_[0]; }
  /// The blocks on the paths from `head` to `join`, sorted; `head` only if a path comes back to it.
  std::vector<BlockId> between(BlockId head, BlockId join) const;

 private:
  Graph reverse_graph();

  const Routine& routine_;
  std::vector<BlockId> ways_out_;
  Dominators post_dominators_;
};

/// Which variables may differ between the lanes of a warp, and where some of its lanes may be elsewhere.
class Divergence {
 public:
  Divergence(const Routine& routine, const Joins& joins);

  bool varies(Value value) const { return value.is_variable() && varies_[value.id]; }
  bool is_partial(BlockId block) const { return is_partial_[block]; }
  /// The blocks whose branch may split the warp into parts that meet again.
  const std::vector<BlockId>& forks() const { return forks_; }

 private:
  void add_fork(BlockId block, const Joins& joins);
  void mark_results(const Op& op);
  void mark_partial(BlockId block);

  const Routine& routine_;
  std::vector<bool> varies_;
  std::vector<bool> is_partial_;
  std::vector<BlockId> forks_;
  std::vector<u32> pending_;
};

}  // namespace heddle::lower
