#include "isa/lower/analysis/liveness.h"

#include <algorithm>
#include <numeric>

#include "isa/lower/analysis/dominators.h"

namespace heddle::lower {
namespace {

bool copies_a_variable(const Op& op) {
  return op.role() == Role::copy && op.guard == always && op.sources[0][0].is_variable() && !op.sources[0][0].inverted;
}

/// What each variable holds. One that is written in several places stands for no other.
class Contents {
 public:
  Contents(const Routine& routine, bool follow_copies)
      : originals_(routine.variables.size()), writes_(originals_.size()) {
    std::iota(originals_.begin(), originals_.end(), 0);
    if (!follow_copies) return;
    for (const BasicBlock& block : routine.blocks) {
      for (const Op& op : block.code) for_each_def(op, [&](Value v) { ++writes_[v.id]; });
    }
    for (const BlockId block : reverse_postorder(flow_graph(routine), 0)) {
      for (const Op& op : routine.blocks[block].code) {
        if (copies_a_variable(op) && writes_[op.result().id] == 1)
          originals_[op.result().id] = written_by(op, op.result());
      }
    }
  }

  u32 on_entry(u32 variable) const { return originals_[variable]; }
  u32 written_by(const Op& op, Value result) const {
    return copies_a_variable(op) && writes_[op.sources[0][0].id] == 1 ? originals_[op.sources[0][0].id] : result.id;
  }

 private:
  std::vector<u32> originals_;
  std::vector<u32> writes_;
};

}  // namespace

Liveness::Liveness(const Routine& routine) : live_(routine.blocks.size()) {
  std::vector<std::vector<BlockId>> reading(routine.variables.size());
  std::vector<std::vector<BlockId>> writing(routine.variables.size());
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    const auto is_noted = [id](const std::vector<BlockId>& blocks) { return !blocks.empty() && blocks.back() == id; };
    for (const Op& op : routine.blocks[id].code) {
      for_each_use(op, [&](Value v) {
        if (!is_noted(writing[v.id]) && !is_noted(reading[v.id])) reading[v.id].push_back(id);
      });
      for_each_def(op, [&](Value v) {
        if (!is_noted(writing[v.id])) writing[v.id].push_back(id);
      });
    }
  }
  for (u32 variable = 0; variable < reading.size(); ++variable) {
    for (std::vector<BlockId>& pending = reading[variable]; !pending.empty();) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (!live_[block].empty() && live_[block].back() == variable) continue;
      live_[block].push_back(variable);
      for (const BlockId from : routine.blocks[block].predecessors) {
        if (!std::ranges::binary_search(writing[variable], from)) pending.push_back(from);
      }
    }
  }
}

bool Liveness::is_live(BlockId block, u32 variable) const { return std::ranges::binary_search(live_[block], variable); }

std::vector<u32> Liveness::on_exit(const BasicBlock& block) const {
  std::vector<u32> live;
  for (const BlockId next : block.successors) {
    std::vector<u32> both;
    std::ranges::set_union(live, live_[next], std::back_inserter(both));
    live = std::move(both);
  }
  return live;
}

u32 LiveRange::length() const {
  return std::accumulate(segments_.begin(), segments_.end(), 0U,
                         [](u32 sum, const Segment& s) { return sum + s.end - s.start; });
}

bool LiveRange::conflicts(const LiveRange& other) const {
  if (other.segments_.size() > segments_.size()) return other.conflicts(*this);
  for (const Segment& theirs : other.segments_) {
    auto mine = std::ranges::upper_bound(segments_, theirs.start, {}, &Segment::end);
    for (; mine != segments_.end() && mine->start < theirs.end; ++mine) {
      if (mine->content != theirs.content) return true;
    }
  }
  return false;
}

void LiveRange::add(Segment segment) {
  auto first = std::ranges::upper_bound(segments_, segment.start, {}, &Segment::end);
  if (first != segments_.begin() && first[-1].end == segment.start && first[-1].content == segment.content) --first;
  auto last = first;
  for (; last != segments_.end() && last->start < segment.end; ++last) {
    segment.start = std::min(segment.start, last->start);
    segment.end = std::max(segment.end, last->end);
  }
  segments_.insert(segments_.erase(first, last), segment);
}

void LiveRange::add(const LiveRange& other) {
  for (const Segment& segment : other.segments_) add(segment);
}

std::vector<LiveRange> live_ranges(const Routine& routine, bool follow_copies) {
  const Liveness liveness{routine};
  const Contents contents{routine, follow_copies};
  std::vector<LiveRange> ranges(routine.variables.size());
  std::vector<LiveRange::Segment> open(routine.variables.size());
  const auto reopen = [&](u32 variable, LiveRange::Segment segment) {
    if (open[variable].end > open[variable].start) ranges[variable].add(open[variable]);
    open[variable] = segment;
  };
  u32 point = 0;
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    for (const u32 variable : liveness.on_entry(id)) reopen(variable, {point, point, contents.on_entry(variable)});
    for (const Op& op : routine.blocks[id].code) {
      for_each_use(op, [&](Value v) { open[v.id].end = point + 1; });
      for_each_def(op, [&](Value v) { reopen(v.id, {point + 1, point + 2, contents.written_by(op, v)}); });
      point += 2;
    }
    for (const u32 variable : liveness.on_exit(routine.blocks[id])) open[variable].end = point;
  }
  for (u32 variable = 0; variable < open.size(); ++variable) reopen(variable, {});
  return ranges;
}

}  // namespace heddle::lower
