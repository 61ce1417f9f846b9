#include "host/launch_meter.h"

#include <algorithm>

#include "support/error.h"

namespace heddle {

void LaunchMeter::start(LaunchRequest request, LaunchResult described, Report report) {
  if (sampler_) {
    described.role = sampler_->role_of(described);
    request.functional = described.role == LaunchResult::Role::estimated;
  }
  const auto running = running_.insert(running_.end(), {std::move(described)});
  if (!board_.driver.is_busy()) begin_counting(*running);
  const auto end = [this, running, timed = !request.functional,
                    report = std::move(report)](const WorkOutcome& absolute) {
    const WorkOutcome outcome = absolute.since(origin_seconds_);
    LaunchResult result = std::move(running->result);
    if (timed) result.cycles = outcome.cycles;
    result.slot.start_seconds = outcome.start_seconds;
    result.slot.end_seconds = outcome.end_seconds;
    result.counters = board_.counters.since(running->counters_at_start);
    running_.erase(running);
    if (sampler_) sampler_->take_note(result);
    report(result, outcome);
  };
  try {
    board_.driver.start(request, {[this, running] { begin_counting(*running); }, end});
  } catch (const InputError&) {
    running_.erase(running);
    throw;
  }
}

void LaunchMeter::begin_counting(Running& launch) {
  if (launch.counters_at_start.empty()) launch.counters_at_start = board_.counters.sample();
  mark_overlap();
}

void LaunchMeter::mark_overlap() {
  const auto is_counting = [](const Running& launch) { return !launch.counters_at_start.empty(); };
  if (std::ranges::count_if(running_, is_counting) + transfers_ < 2) return;
  for (Running& launch : running_) launch.result.overlapped |= is_counting(launch);
}

u64 LaunchMeter::blocks_since_oldest() const {
  const CounterIndex::Sample& start = running_.front().counters_at_start;
  return start.empty() ? 0 : board_.counters.since(start)["gigathread__blocks_finished"].sum;
}

}  // namespace heddle
