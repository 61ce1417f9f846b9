#include "host/launch_sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/results/estimate.h"

namespace heddle {

LaunchResult::Role LaunchSampler::role_of(const LaunchResult& described) {
  const u64 start = starts_++;
  Group& group = groups_[LaunchKind(described)];
  if (const auto expected = std::exchange(group.expected_start, std::nullopt)) expected_starts_.extract(*expected);

  const LaunchResult::Role role = choose_role(group, start);
  timed_in_a_row_ = role == LaunchResult::Role::estimated ? 0 : timed_in_a_row_ + 1;
  if (role == LaunchResult::Role::sample) {
    group.needs_sample = false;
    group.tries = group.since_sample = 0;
  } else if (++group.since_sample >= group.pause) {
    group.needs_sample = true;
  }
  if (const auto last_start = std::exchange(group.last_start, start); last_start && group.needs_sample) {
    expected_starts_.insert(group.expected_start.emplace(2 * start - *last_start));  // after the same gap again
  }
  return role;
}

LaunchResult::Role LaunchSampler::choose_role(Group& group, u64 start) const {
  using enum LaunchResult::Role;
  if (group.needs_sample) {
    if (++group.tries == most_tries || (group.last_start && timed_in_a_row_ >= warming_launches)) return sample;
  } else if (const auto next = expected_starts_.upper_bound(start);
             next == expected_starts_.end() || *next > start + warming_launches) {
    return estimated;
  }
  return timed_in_a_row_ == start ? itself : warm_up;
}

void LaunchSampler::take_note(const LaunchResult& ended) {
  Group& group = groups_.at(LaunchKind(ended));
  if (ended.role == LaunchResult::Role::sample) group.lengthen_pause(static_cast<double>(ended.cycles.value_or(0)));
  if (!ended.overlapped) group.watch_instructions(ended);  // otherwise its count includes the work of others
}

void LaunchSampler::Group::lengthen_pause(double cycles) {
  constexpr double least_growth = 1.25;
  constexpr double most_growth = 8;
  if (const double before = std::exchange(sampled_cycles, cycles); before != 0) {
    const double change = std::max(std::abs(cycles / before - 1), change_between_samples / most_growth);
    pause *= std::max(change_between_samples / change, least_growth);
  }
}

void LaunchSampler::Group::watch_instructions(const LaunchResult& ended) {
  constexpr unsigned strays_of_a_drift = 2;
  if (ended.role == LaunchResult::Role::sample) sampled_instructions.push_back(ended.warp_instructions());
  if (ended.role != LaunchResult::Role::estimated || sampled_instructions.empty()) return;

  const auto stands_for_it = [&](double sampled) { return does_like_work(ended, sampled); };
  strays = std::ranges::any_of(sampled_instructions, stands_for_it) ? 0 : strays + 1;
  if (strays < strays_of_a_drift) return;
  strays = 0;
  needs_sample = true;
}

}  // namespace heddle
