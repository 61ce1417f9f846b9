#include "host/cuda/scheduler.h"

#include <algorithm>
#include <utility>

#include "host/driver/driver.h"
#include "support/error.h"

namespace heddle::cuda {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""us;

/// After so long, a silent program or a host call is taken to be waiting for the GPU.
constexpr auto patience = 500ms;
/// As on a real GPU, a program that gets this far ahead has to wait.
constexpr u64 most_unfinished_tasks = 1024;

ContextId context_of(const Task& task) { return {task.slot.device, task.slot.context}; }

}  // namespace

TaskPointer Scheduler::submit(Work work, const Slot& slot, std::span<const TaskPointer> after) {
  auto task = std::make_shared<Task>(Task{std::move(work), slot});
  for (const TaskPointer& earlier : after) {
    if (!earlier || earlier->done) continue;
    earlier->successors.push_back(task);
    ++task->waits_for;
  }
  if (auto* launch = std::get_if<KernelLaunch>(&task->work)) launch->number = launches_++;
  if (std::holds_alternative<HostCall>(task->work)) ++unfinished_calls_;
  if (task->waits_for == 0) ready_.push_back(task);
  ++unfinished_;
  ++unfinished_of_[context_of(*task)];
  return task;
}

void Scheduler::proceed() {
  if (!helper_.joinable()) helper_ = std::thread([this] { help(); });
  memory_.before_host();
  run_until([this] { return unfinished_ <= most_unfinished_tasks; });
}

void Scheduler::wait_for(const TaskPointer& task) {
  run_until([&] { return !task || task->done; });
  check_fault_of(task);
}

void Scheduler::drain() {
  run_until([this] { return is_idle(); });
}

void Scheduler::wait_for_all_of(ContextId context) {
  run_until([&] { return unfinished_of_[context] == 0; });
  devices_.at(context.device).check_fault();
}

void Scheduler::check_fault_of(const TaskPointer& task) {
  if (task) devices_.at(task->slot.device).check_fault();
}

void Scheduler::poll(const TaskPointer& task) {
  bool looked = false;
  run_until([&] { return !task || task->done || std::exchange(looked, true); });
  check_fault_of(task);
  require(!task || task->done, Status::not_ready);
}

void Scheduler::run_until(const std::function<bool()>& satisfied) {
  for (dispatch(); !satisfied(); dispatch()) advance();
  memory_.before_host();
  last_heard_ = WallClock::now();
}

// A host call takes no simulated time, unless it seems to be waiting for a kernel.
void Scheduler::advance() {
  last_heard_ = WallClock::now();
  if (devices_.is_busy() && (ready_calls_.empty() || last_heard_ > call_began_ + patience)) {
    simulate();
  } else {
    changed_.wait_for(lock_, 1ms);
  }
}

void Scheduler::simulate() {
  devices_.step();
  const auto now = WallClock::now();
  if (now < next_pause_) return;

  // A kernel may be spinning on something that the host or another of its threads has yet to give.
  memory_.merge_now();
  next_pause_ = now + std::max<WallClock::duration>(100ms, 20 * (WallClock::now() - now));
  changed_.wait_for(lock_, 200us);
}

void Scheduler::dispatch() {
  while (!ready_.empty()) {
    const TaskPointer task = std::move(ready_.front());
    ready_.pop_front();
    const auto give_up = [&](Status status) {
      devices_.at(task->slot.device).fault = status;
      finish(*task);
    };
    try {
      start(task);
    } catch (const Failure& failure) {
      give_up(failure.status);
    } catch (const InputError& error) {
      tell(error.what());
      give_up(Status::out_of_resources);
    }
  }
}

void Scheduler::start(const TaskPointer& task) {
  if (std::holds_alternative<HostCall>(task->work)) {
    ready_calls_.push_back(task);
    call_began_ = WallClock::now();
    changed_.notify_all();
    return;
  }
  Device& device = devices_.at(task->slot.device);
  device.check_fault();
  const Done done = [this, task] { finish(*task); };
  // It may end at once, which clears the task's own.
  const Work work = task->work;
  if (const auto* launch = std::get_if<KernelLaunch>(&work)) {
    start_launch(*launch, task->slot, done);
  } else if (const auto* copy = std::get_if<CopyWork>(&work)) {
    copier_.start(*copy, task->slot, done);
  } else if (const auto* fill = std::get_if<FillWork>(&work)) {
    copier_.start(*fill, task->slot, done);
  } else if (std::holds_alternative<Timestamp>(work) && devices_.times_everything()) {
    device.driver().start_timestamp([done](const WorkOutcome& /*outcome*/) { done(); });
  } else {
    if (const auto* release = std::get_if<Release>(&work)) memory_.release(release->address);
    done();
  }
}

// The launches of a graph stay where they were made, whichever stream it is given to.
void Scheduler::start_launch(KernelLaunch launch, Slot slot, const Done& done) {
  slot.device = launch.device;
  slot.context = launch.request.context;
  launch.request.also_mapped = memory_.managed_ranges();
  memory_.before_kernel(launch.request.arguments);
  devices_.at(slot.device).start(std::move(launch), slot, [this, done] {
    memory_.after_kernel();
    done();
  });
}

void Scheduler::finish(Task& task) {
  task.done = true;
  task.done_at_seconds = Devices::seconds();
  task.work = Marker{};
  --unfinished_;
  --unfinished_of_[context_of(task)];
  for (TaskPointer& next : std::exchange(task.successors, {})) {
    if (--next->waits_for == 0) ready_.push_back(std::move(next));
  }
}

// Pinned memory is mostly a staging area, which a program does not watch.
bool Scheduler::seems_to_wait_for_gpu() const {
  const auto silence = WallClock::now() - last_heard_;
  if (unfinished_calls_ != 0 || memory_.is_shared()) return silence > patience;
  return memory_.has_pinned() && silence > 10 * patience;
}

void Scheduler::help() {
  const std::scoped_lock hold(lock_);
  while (true) {
    if (!ready_calls_.empty()) {
      call_back();
    } else if (devices_.is_busy() && seems_to_wait_for_gpu()) {
      simulate();
      dispatch();
      memory_.before_host();
    } else {
      changed_.wait_for(lock_, patience);
    }
  }
}

void Scheduler::call_back() {
  const TaskPointer task = ready_calls_.front();
  const Status status = devices_.at(task->slot.device).fault;
  memory_.before_host();
  lock_.unlock();
  std::get<HostCall>(task->work).call(status);
  lock_.lock();
  memory_.before_host();
  ready_calls_.pop_front();
  --unfinished_calls_;
  finish(*task);
  dispatch();
  changed_.notify_all();
}

}  // namespace heddle::cuda
