#include <algorithm>

#include "isa/lower/allocate/allocate.h"
#include "isa/lower/analysis/dominators.h"
#include "isa/lower/analysis/liveness.h"

namespace heddle::lower {
namespace {

/// Variables that need consecutive rows.
struct Group {
  std::vector<u32> members;
  unsigned rows = 1;
  u32 start = nowhere;
  double area = 0;
  double value = 0;  // uses for each point of its life
  bool is_reload = false;
};

class Assigner {
 public:
  Assigner(Routine& routine, const Target& target, RowBudget budget, Packing packing)
      : routine_{routine},
        packing_{packing},
        banks_{target.register_banks},
        budget_{budget},
        ranges_{live_ranges(routine, false)},
        uses_(ranges_.size()),
        read_with_(ranges_.size()),
        has_row_(ranges_.size()),
        predicates_(target.predicate_registers) {
    const std::vector<double> weights = block_weights(routine);
    for (BlockId id = 0; id < routine.blocks.size(); ++id) {
      const Op* previous = nullptr;
      for (const Op& op : routine.blocks[id].code) {
        for_each_use(op, [&](Value v) { uses_[v.id] += weights[id]; });
        for_each_def(op, [&](Value v) { uses_[v.id] += weights[id]; });
        if (op.role() == Role::compute) note_reads(op, previous, weights[id]);
        previous = &op;
      }
    }
  }

  std::vector<u32> run() {
    std::vector<Group> groups = collect_groups();
    std::ranges::stable_sort(groups, {}, [this](const Group& group) {
      return std::pair{-urgency(group), group.start};
    });
    std::vector<u32> homeless;
    for (const Group& group : groups) {
      if (!assign(group)) homeless.insert(homeless.end(), group.members.begin(), group.members.end());
    }
    return homeless;
  }

 private:
  using File = std::vector<LiveRange>;

  double urgency(const Group& group) const {
    switch (packing_) {
      case Packing::by_banks:
        return group.rows;
      case Packing::by_area:
        return group.area;
      case Packing::by_cost:
        return group.is_reload ? std::numeric_limits<double>::infinity() : group.value;
      default:
        return 0;
    }
  }

  /// Sources that one op reads from the register file want different banks.
  void note_reads(const Op& op, const Op* previous, double weight) {
    std::vector<u32> reads;
    for (std::size_t i = 0; i < op.sources.size(); ++i) {
      const Tuple& source = op.sources[i];
      const bool is_reused = previous != nullptr && i < previous->sources.size() && previous->sources[i] == source;
      if (source.size() == 1 && source[0].kind == Value::Kind::word && !routine_.variables[source[0].id].uniform &&
          !is_reused) {
        reads.push_back(source[0].id);
      }
    }
    for (const u32 a : reads) {
      for (const u32 b : reads) {
        if (a != b) read_with_[a].emplace_back(b, weight);
      }
    }
  }

  std::vector<Group> collect_groups() const {
    std::vector<Group> groups(ranges_.size());
    for (u32 id = 0; id < ranges_.size(); ++id) {
      if (ranges_[id].empty()) continue;
      const Variable& variable = routine_.variables[id];
      Group& group = groups[variable.group];
      group.members.push_back(id);
      group.rows = std::max(group.rows, variable.offset + 1U);
      group.start = std::min(group.start, ranges_[id].segments().front().start);
      group.value = std::max(group.value, uses_[id] / ranges_[id].length());
      group.area += ranges_[id].length();
      group.is_reload |= variable.is_reload;
    }
    std::erase_if(groups, [](const Group& group) { return group.members.empty(); });
    return groups;
  }

  unsigned best_bank(u32 variable) const {
    std::vector<double> clashes(banks_);
    for (const auto& [other, weight] : read_with_[variable]) {
      if (has_row_[other]) clashes[routine_.variables[other].row % banks_] += weight;
    }
    const auto [least, most] = std::ranges::minmax_element(clashes);
    return *least == *most ? nowhere : least - clashes.begin();
  }

  /// Takes the first free rows among `first`, `first + step` and so on.
  bool take(File& file, const Group& group, unsigned first, int step) {
    const unsigned least = step < 0 ? budget_.first : first;
    for (unsigned row = first; row >= least && u64{row} + group.rows <= file.size(); row += step) {
      const auto is_free = [&](u32 id) { return !file[row + routine_.variables[id].offset].conflicts(ranges_[id]); };
      if (!std::ranges::all_of(group.members, is_free)) continue;
      for (const u32 id : group.members) {
        routine_.variables[id].row = row + routine_.variables[id].offset;
        file[routine_.variables[id].row].add(ranges_[id]);
        has_row_[id] = true;
      }
      return true;
    }
    return false;
  }

  bool assign(const Group& group) {
    const Variable& leader = routine_.variables[group.members.front()];
    const unsigned alignment = std::min(std::bit_ceil(group.rows), 4U);
    if (leader.kind == Value::Kind::predicate) {
      return (leader.uniform && take(uniform_predicates_, group, predicates_.size(), 1)) ||
             take(predicates_, group, 0, 1);
    }
    if (leader.uniform && take(uniforms_, group, 0, alignment)) return true;
    for (const u32 id : group.members) routine_.variables[id].uniform = false;
    if (packing_ == Packing::tight && group.rows > 1) return take(rows_, group, budget_.end - group.rows, -1);
    if (const unsigned bank =
            group.rows == 1 && packing_ == Packing::by_banks ? best_bank(group.members.front()) : nowhere;
        bank != nowhere) {
      if (take(rows_, group, budget_.first + (bank + banks_ - budget_.first % banks_) % banks_, banks_)) return true;
    }
    return take(rows_, group, round_up(budget_.first, alignment), alignment) || take(rows_, group, budget_.first, 1);
  }

  Routine& routine_;
  Packing packing_;
  unsigned banks_;
  RowBudget budget_;
  std::vector<LiveRange> ranges_;
  std::vector<double> uses_;
  std::vector<std::vector<std::pair<u32, double>>> read_with_;
  std::vector<bool> has_row_;
  File rows_ = File(budget_.end);
  File uniforms_ = File(uniform_rows);
  File predicates_;
  File uniform_predicates_ = File(max_predicates);  // numbered after the others
};

}  // namespace

std::vector<u32> assign_registers(Routine& routine, const Target& target, RowBudget budget, Packing packing) {
  return Assigner{routine, target, budget, packing}.run();
}

}  // namespace heddle::lower
