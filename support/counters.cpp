#include "support/counters.h"

#include <algorithm>
#include <unordered_map>

#include "support/hierarchy.h"

namespace heddle {

CounterIndex::CounterIndex(const sc_core::sc_object& root) {
  std::unordered_map<std::string_view, unsigned> numbers;
  for (const auto* set : find_objects<const CounterSet>({const_cast<sc_core::sc_object*>(&root)})) {
    for (const auto& [name, meaning, counter] : set->entries()) {
      const auto [known, is_new] = numbers.try_emplace(name, names_.size());
      if (is_new) names_.push_back({name, meaning});
      instances_.push_back({counter, known->second});
    }
  }
}

CounterIndex::Sample CounterIndex::sample() const {
  Sample values(instances_.size());
  std::ranges::transform(instances_, values.begin(), [](Instance instance) { return instance.counter->value(); });
  return values;
}

CounterTotals CounterIndex::since(const Sample& earlier) const {
  std::vector<CounterTotal> by_number(names_.size());
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    const u64 value = instances_[i].counter->value() - (earlier.empty() ? 0 : earlier[i]);
    CounterTotal& total = by_number[instances_[i].name];
    total.sum += value;
    total.max = std::max(total.max, value);
    ++total.instances;
  }
  CounterTotals totals;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    by_number[i].meaning = names_[i].meaning;
    totals.emplace(names_[i].text, by_number[i]);
  }
  return totals;
}

}  // namespace heddle
