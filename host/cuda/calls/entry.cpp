#include "host/cuda/calls/entry.h"

namespace heddle::cuda {

Status enter(Api api, const std::function<void(Process&)>& call) {
  const Status status = Process::serve(call);
  if (api == Api::runtime && status != Status::success && status != Status::not_ready) {
    this_thread().last_error = status;
  }
  return status;
}

const void* primary_context(const Process& process) { return &process; }

Context& current_context(Api api, Process& process) {
  auto& current = this_thread().contexts;
  if (api == Api::runtime) {
    process.driver_initialized = true;
    process.primary_context_users = std::max(process.primary_context_users, 1U);
    if (current.empty()) current.push_back(primary_context(process));
  }
  require(process.driver_initialized, Status::not_initialized);
  require(!current.empty(), Status::invalid_context);
  Context& context = process.context();
  context.scheduler.check_fault();
  return context;
}

int refuse_call(const char* name) {
  return static_cast<int>(enter(api_of(name), [&](Process& process) { process.unsupported(name); }));
}

}  // namespace heddle::cuda
