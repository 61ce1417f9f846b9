#include <algorithm>
#include <set>

#include "isa/lower/allocate/allocate.h"
#include "isa/lower/analysis/liveness.h"

namespace heddle::lower {
namespace {

class Spiller {
 public:
  Spiller(Routine& routine, Context& context, const std::vector<u32>& variables)
      : routine_{routine}, builder_{routine, context} {
    std::set<u32> groups;
    for (const u32 id : variables) groups.insert(routine.variables[id].group);
    std::map<u32, std::vector<Value>> written;
    for (const BasicBlock& block : routine.blocks) {
      for (const Op& op : block.code) {
        const bool is_move = (op.role() == Role::copy || op.starts_with("mov.b")) && op.guard == always;
        for (const Tuple& result : op.results) {
          for (std::size_t i = 0; i < result.size(); ++i) {
            if (!result[i].is_variable() || !groups.contains(routine.variables[result[i].id].group)) continue;
            written[result[i].id].push_back(is_move && op.sources[0][i].is_constant() ? op.sources[0][i] : Value{});
          }
        }
      }
    }
    for (const auto& [id, values] : written)
      homes_[id] = values.size() == 1 && values[0].is_constant() ? values[0] : new_home(id);
  }

  void rewrite(BlockId id) {
    Code& code = routine_.blocks[id].code;
    for (auto next = code.begin(); next != code.end();) {
      const auto op = next++;
      if (op->results.size() == 1 && std::ranges::all_of(op->results[0], [this](Value v) {
            return is_spilled(v) && homes_[v.id].is_constant();
          })) {
        code.erase(op);
        continue;
      }
      builder_.move_to(id, op);
      for (Tuple& source : op->sources) source = reload(source, true);
      op->guard = reload(op->guard, true).front();
      const std::vector<Tuple> results = op->results;
      for (Tuple& result : op->results) result = reload(result, op->merges);
      builder_.move_to(id, next);
      builder_.set_line(op->line);
      for (std::size_t i = 0; i < results.size(); ++i) save(results[i], op->results[i]);
    }
  }

 private:
  /// A predicate's home is a word, and a word's is a slot of the frame, written as a fixed value.
  Value new_home(u32 id) {
    if (routine_.variables[id].kind == Value::Kind::predicate) return routine_.add_variable(Value::Kind::word);
    return fixed_row(routine_.reserve_local(4, 4));
  }

  bool is_spilled(Value value) const { return value.is_variable() && homes_.contains(value.id); }

  static MemoryOp slot(MemoryOp::Action action, Value home) {
    return {.action = action, .space = Space::local, .offset = static_cast<s32>(home.id)};
  }

  /// Short-lived variables that stand in for an operand, and that hold its value if `is_read`.
  Tuple reload(const Tuple& operand, bool is_read) {
    if (operand.empty() || !is_spilled(operand[0])) return operand;
    Tuple stand_in = operand[0].is_predicate() ? builder_.fresh_predicate() : routine_.add_group(operand.size());
    for (std::size_t i = 0; i < operand.size(); ++i) {
      routine_.variables[stand_in[i].id].is_reload = true;
      const Value home = homes_.at(operand[i].id);
      if (!is_read) continue;
      if (home.is_constant()) {
        builder_.copy(stand_in[i], home);
      } else if (home.is_variable()) {
        builder_.add("setp.ne.s32", {home, zero}).results = {stand_in[i]};
      } else {
        builder_.access(slot(MemoryOp::Action::load, home), {routine_.frame_base()}, 0).results = {stand_in[i]};
      }
    }
    stand_in[0].inverted = operand[0].inverted;
    stand_in.negate = operand.negate;
    stand_in.absolute = operand.absolute;
    return stand_in;
  }

  void save(const Tuple& result, const Tuple& stand_in) {
    for (std::size_t i = 0; i < result.size() && is_spilled(result[i]); ++i) {
      const Value home = homes_.at(result[i].id);
      if (home.is_variable()) {
        builder_.add("selp.b32", {immediate(1), zero, stand_in[i]}).results = {home};
      } else if (!home.is_constant()) {
        builder_.access(slot(MemoryOp::Action::store, home), {routine_.frame_base(), stand_in[i]}, 0);
      }
    }
  }

  Routine& routine_;
  Builder builder_;
  std::map<u32, Value> homes_;
};

}  // namespace

void spill(Routine& routine, Context& context, const std::vector<u32>& variables) {
  Spiller spiller{routine, context, variables};
  for (BlockId id = 0; id < routine.blocks.size(); ++id) spiller.rewrite(id);
}

std::vector<u32> live_across_calls(const Routine& routine) {
  LiveRange calls;
  u32 point = 0;
  for (const BasicBlock& block : routine.blocks) {
    for (const Op& op : block.code) {
      if (op.role() == Role::call) calls.add({point, point + 2, nowhere});
      point += 2;
    }
  }
  std::vector<u32> crossing;
  if (calls.empty()) return crossing;
  const std::vector<LiveRange> ranges = live_ranges(routine, false);
  for (u32 id = 0; id < ranges.size(); ++id) {
    if (ranges[id].conflicts(calls)) crossing.push_back(id);
  }
  return crossing;
}

}  // namespace heddle::lower
