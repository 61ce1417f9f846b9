#include "host/launch_sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heddle {

LaunchResult::Role LaunchSampler::role_of(const LaunchResult& described) {
  using enum LaunchResult::Role;
  const u64 start = starts_++;
  Group& group = groups_[LaunchKind(described)];
  const std::optional<u64> last_start = std::exchange(group.last_start, start);
  if (const auto expected = std::exchange(group.expected_start, std::nullopt)) expected_starts_.extract(*expected);
  const auto next_expected = expected_starts_.upper_bound(start);
  const bool warms_another = next_expected != expected_starts_.end() && *next_expected <= start + warming_launches;
  if (!group.needs_sample && !warms_another) {
    timed_in_a_row_ = 0;
    return estimated;
  }

  const u64 timed_before = timed_in_a_row_++;
  if (group.needs_sample) {
    if (++group.tries == most_tries || (last_start && timed_before >= warming_launches)) {
      group.needs_sample = false;
      group.tries = 0;
      return sample;
    }
    if (last_start) expected_starts_.insert(group.expected_start.emplace(2 * start - *last_start));  // the same gap
  }
  return timed_before == start ? itself : warm_up;
}

void LaunchSampler::take_note(const LaunchResult& ended) {
  constexpr unsigned strays_of_a_drift = 2;
  if (ended.overlapped) return;  // its count includes the work of others
  Group& group = groups_.at(LaunchKind(ended));
  const double instructions = ended.warp_instructions();
  if (ended.role == LaunchResult::Role::sample) group.sampled_instructions.push_back(instructions);
  if (ended.role != LaunchResult::Role::estimated || group.sampled_instructions.empty()) return;

  const auto stands_for_it = [&](double sampled) { return std::abs(instructions - sampled) <= tolerance * sampled; };
  group.strays = std::ranges::any_of(group.sampled_instructions, stands_for_it) ? 0 : group.strays + 1;
  if (group.strays < strays_of_a_drift) return;
  group.strays = 0;
  group.needs_sample = true;
}

}  // namespace heddle
