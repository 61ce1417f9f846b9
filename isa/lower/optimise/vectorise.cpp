#include <algorithm>

#include "isa/lower/analysis/known_bits.h"
#include "isa/lower/passes.h"

namespace heddle::lower {
namespace {

/// The accesses of one kind to shared memory between two ops that may conflict with them, by base and offset.
class Neighbours {
 public:
  Neighbours(Code& code, const KnownBits& known) : code_{code}, known_{known} {}

  void add(Code::iterator op) { by_base_[op->sources[0][0]].emplace(op->memory.offset, Access{op, count_++}); }

  /// Whether `op` may touch a word that one of them does.
  bool may_overlap(const Op& op) const {
    if (by_base_.empty()) return false;
    if (by_base_.size() > 1 || by_base_.begin()->first != op.sources[0][0]) return true;
    const Offsets& offsets = by_base_.begin()->second;
    const auto next = offsets.lower_bound(op.memory.offset + op.memory.bytes);
    return next != offsets.begin() &&
           std::prev(next)->first + std::prev(next)->second.op->memory.bytes > op.memory.offset;
  }

  void merge() {
    for (auto& [base, offsets] : by_base_) {
      for (auto first = offsets.begin(); first != offsets.end();) {
        auto end = merge_run(base, offsets, first, 16);
        if (end == first) end = merge_run(base, offsets, first, 8);
        first = end == first ? std::next(first) : end;
      }
    }
    by_base_.clear();
  }

 private:
  struct Access {
    Code::iterator op;
    u32 rank;
  };
  using Offsets = std::map<s32, Access>;

  /// A merged load stands where the earliest did, and a merged store where the latest did.
  Offsets::iterator merge_run(Value base, Offsets& offsets, Offsets::iterator first, s32 bytes) {
    const s32 start = first->first;
    if (((known_.possible(base) | start) & (bytes - 1)) != 0) return first;
    auto end = first;
    s32 reached = start;
    for (; end != offsets.end() && end->first == reached && reached < start + bytes; ++end)
      reached += end->second.op->memory.bytes;
    if (reached != start + bytes) return first;

    const bool loads = first->second.op->is_load();
    const auto data_of = [loads](Op& op) -> Tuple& { return loads ? op.results[0] : op.sources[1]; };
    Tuple words;
    Access kept = first->second;
    for (auto part = first; part != end; ++part) {
      words.append(data_of(*part->second.op));
      if ((part->second.rank < kept.rank) == loads) kept = part->second;
    }
    for (auto part = first; part != end; ++part) {
      if (part->second.op != kept.op) code_.erase(part->second.op);
    }
    data_of(*kept.op) = words;
    kept.op->memory.offset = start;
    kept.op->memory.bytes = bytes;
    return end;
  }

  Code& code_;
  const KnownBits& known_;
  std::map<Value, Offsets> by_base_;
  u32 count_ = 0;
};

bool may_touch_shared(const Op& op) {
  if (op.role() != Role::memory) return op.has_effects();
  return op.memory.space == Space::shared || op.memory.space == Space::generic ||
         op.memory.action == MemoryOp::Action::async_copy;
}

}  // namespace

void vectorise(Routine& routine, Context& context) {
  const KnownBits known{routine, context};
  for (BasicBlock& block : routine.blocks) {
    Neighbours loads{block.code, known};
    Neighbours stores{block.code, known};
    for (auto op = block.code.begin(); op != block.code.end(); ++op) {
      if (!may_touch_shared(*op)) continue;
      const bool is_plain =
          op->role() == Role::memory && op->memory.space == Space::shared && !op->ordered && op->memory.bytes >= 4;
      const bool is_store = is_plain && op->memory.action == MemoryOp::Action::store;
      if (!op->is_load() || op->ordered) loads.merge();
      if (!is_store || stores.may_overlap(*op)) stores.merge();
      if (is_store) stores.add(op);
      if (is_plain && op->memory.action == MemoryOp::Action::load) loads.add(op);
    }
    loads.merge();
    stores.merge();
  }
}

}  // namespace heddle::lower
