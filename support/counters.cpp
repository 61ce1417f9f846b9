#include "support/counters.h"

#include <algorithm>
#include <unordered_map>

namespace heddle {

void CounterIndex::gather(const sc_core::sc_object& object) {
  if (const auto* set = dynamic_cast<const CounterSet*>(&object)) {
    entries_.insert(entries_.end(), set->entries().begin(), set->entries().end());
  }
  for (const sc_core::sc_object* child : object.get_child_objects()) gather(*child);
}

CounterIndex::Sample CounterIndex::sample() const {
  Sample values(entries_.size());
  std::ranges::transform(entries_, values.begin(), [](const auto& entry) { return entry.counter->value(); });
  return values;
}

CounterTotals CounterIndex::since(const Sample& earlier) const {
  CounterTotals totals;
  std::unordered_map<const char*, CounterTotal*> by_declaration;  // spares most of the string comparisons
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    CounterTotal*& total = by_declaration[entries_[i].name];
    if (total == nullptr) total = &totals[entries_[i].name];
    const u64 value = entries_[i].counter->value() - (earlier.empty() ? 0 : earlier[i]);
    *total = {total->sum + value, std::max(total->max, value), total->instances + 1, entries_[i].meaning};
  }
  return totals;
}

}  // namespace heddle
