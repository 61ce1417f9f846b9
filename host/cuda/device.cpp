#include "host/cuda/device.h"

#include <fmt/core.h>

#include "host/cuda/capture.h"
#include "host/cuda/host_window.h"
#include "host/exec_journal.h"
#include "host/machine.h"
#include "platforms/platform_file.h"
#include "support/error.h"

namespace heddle::cuda {

struct Device::Running {
  LaunchResult result;
  bool functional = false;
  CounterIndex::Sample counters_at_start;  // empty until then
};

Device::Device(const ExecSettings& settings) : Device(settings, load_platform(settings.platform, settings.overrides)) {}

Device::Device(const ExecSettings& settings, const GpuConfig& config)
    : settings_(settings), properties_(config), timed_(settings.timed), machine_(std::make_unique<Machine>(config)) {
  constexpr u64 page = DeviceHeap::page_bytes;
  for (const AddressRange in_use :
       reserve_host_addresses({page, properties_.memory_bytes / page * page - page}, page)) {
    driver().heap().withhold(in_use);
  }
}

Device::~Device() = default;

Driver& Device::driver() { return machine_->driver; }
double Device::seconds() { return sc_core::sc_time_stamp().to_seconds(); }
bool Device::is_busy() { return driver().is_busy(); }
void Device::step() { driver().step(); }

void Device::start(const KernelLaunch& launch, std::function<void(Status)> ended) {
  const std::string& name = launch.kernel->signature->name;
  const bool chosen = timed_.admits(name, launch.number);
  LaunchRequest request = launch.request;
  request.functional = settings_.functional || !chosen;
  request.max_cycles = settings_.max_cycles;

  const auto running =
      running_.insert(running_.end(), {describe_launch(name, request, launch.occupancy), request.functional});
  running->result.number = launch.number;
  const auto end = [this, running, ended = std::move(ended)](const LaunchOutcome& outcome) {
    const Status status = report(*running, outcome);
    running_.erase(running);
    ended(status);
  };
  try {
    if (chosen && !settings_.capture.empty()) capture_launch(driver(), launch, settings_.capture);
    driver().start(request, {[this, running] { begin_counting(*running); }, end});
  } catch (const InputError& error) {
    running_.erase(running);
    tell(fmt::format("launch {} ({}): {}", launch.number, name, error.what()));
    throw Failure(Status::out_of_resources);
  }
}

void Device::begin_counting(Running& launch) {
  for (Running& other : running_) {
    if (!other.counters_at_start.empty()) other.result.overlapped = launch.result.overlapped = true;
  }
  launch.counters_at_start = machine_->counters.sample();
}

Status Device::report(const Running& launch, const LaunchOutcome& outcome) {
  if (outcome.failure.empty()) {
    LaunchResult result = launch.result;
    if (!launch.functional) result.cycles = outcome.cycles;
    result.counters = machine_->counters.since(launch.counters_at_start);
    if (!settings_.journal.empty()) add_to_journal(settings_.journal, result);
    return Status::success;
  }
  if (outcome.failed_assertion) return Status::failed_assertion;
  // A fault ends every grid that runs, with one report.
  if (std::exchange(last_failure_, outcome.failure) != outcome.failure) tell(outcome.failure);
  return status_of_fault(outcome.failure);
}

}  // namespace heddle::cuda
