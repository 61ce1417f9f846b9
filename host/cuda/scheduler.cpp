#include "host/cuda/scheduler.h"

#include <algorithm>
#include <utility>

#include "host/cuda/device.h"

namespace heddle::cuda {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""us;

/// After so long, a silent program or a host call is taken to be waiting for the GPU.
constexpr auto patience = 500ms;
/// As on a real GPU, a program that gets this far ahead has to wait.
constexpr u64 most_unfinished_tasks = 1024;

}  // namespace

Scheduler::~Scheduler() {
  if (!helper_.joinable()) return;
  closing_ = true;
  changed_.notify_all();
  lock_.unlock();
  helper_.join();
  lock_.lock();
}

TaskPointer Scheduler::submit(Work work, std::span<const TaskPointer> after) {
  auto task = std::make_shared<Task>(Task{std::move(work)});
  for (const TaskPointer& earlier : after) {
    if (!earlier || earlier->done) continue;
    earlier->successors.push_back(task);
    ++task->waits_for;
  }
  if (auto* launch = std::get_if<KernelLaunch>(&task->work)) launch->number = device_.number_launch();
  if (std::holds_alternative<HostCall>(task->work)) ++unfinished_calls_;
  if (task->waits_for == 0) ready_.push_back(task);
  ++unfinished_;
  return task;
}

void Scheduler::proceed() {
  if (!helper_.joinable()) helper_ = std::thread([this] { help(); });
  memory_.before_host();
  run_until([this] { return unfinished_ <= most_unfinished_tasks; });
}

void Scheduler::wait_for(const TaskPointer& task) {
  run_until([&] { return !task || task->done; });
  check_fault();
}

void Scheduler::drain() {
  run_until([this] { return is_idle(); });
}

void Scheduler::wait_for_all() {
  drain();
  check_fault();
}

void Scheduler::poll(const TaskPointer& task) {
  bool looked = false;
  run_until([&] { return !task || task->done || std::exchange(looked, true); });
  check_fault();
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
  if (device_.is_busy() && (ready_calls_.empty() || last_heard_ > call_began_ + patience)) {
    simulate();
  } else {
    changed_.wait_for(lock_, 1ms);
  }
}

void Scheduler::simulate() {
  device_.step();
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
    try {
      start(task);
    } catch (const Failure& failure) {
      fault_ = failure.status;
      finish(*task);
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
  if (fault_ != Status::success) {
    finish(*task);
    return;
  }
  if (auto* launch = std::get_if<KernelLaunch>(&task->work)) {
    memory_.before_kernel(launch->request.arguments);
    device_.start(*launch, [this, task](Status status) {
      if (fault_ == Status::success) fault_ = status;
      memory_.after_kernel();
      finish(*task);
    });
    return;
  }
  if (const auto* work = std::get_if<MemoryWork>(&task->work)) work->perform(memory_);
  finish(*task);
}

void Scheduler::finish(Task& task) {
  task.done = true;
  task.done_at_seconds = Device::seconds();
  task.work = Marker{};
  --unfinished_;
  for (TaskPointer& next : std::exchange(task.successors, {})) {
    if (--next->waits_for == 0) ready_.push_back(std::move(next));
  }
}

void Scheduler::help() {
  const std::scoped_lock hold(lock_);
  while (!closing_) {
    const bool could_be_awaited = unfinished_calls_ != 0 || memory_.is_shared();
    if (!ready_calls_.empty()) {
      call_back();
    } else if (could_be_awaited && device_.is_busy() && WallClock::now() > last_heard_ + patience) {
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
  const Status status = fault_;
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
