#include "host/cuda/process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "host/driver.h"
#include "host/exec_journal.h"
#include "support/error.h"

// libsystemc refers to sc_main, which only its own main would call.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

namespace heddle::cuda {
namespace {

/// Runs the work that a program leaves behind. The main thread's own objects go first at exit, while the simulator's
/// tables are still there.
struct FinishAtExit {
  ~FinishAtExit() {
    Process::serve([](Process& process) {
      if (process.has_context()) process.context().scheduler.drain();
    });
  }
};

}  // namespace

ThreadState& this_thread() {
  // Never destroyed on the main thread, whose static destructors may still call CUDA.
  static auto* const main_thread = new ThreadState;
  thread_local const bool is_main = gettid() == getpid();
  if (is_main) return *main_thread;
  static thread_local ThreadState state;
  return state;
}

Process::Process() {
  if (gettid() == getpid()) {
    thread_local const FinishAtExit finish;
  }
}

Status Process::serve(const std::function<void(Process&)>& call) {
  // Never destroyed, for the same reason.
  static auto* const process = new Process;
  const std::scoped_lock hold(process->lock_);
  return process->run(call);
}

Status Process::run(const std::function<void(Process&)>& call) {
  if (broken_) return Status::unknown;
  if (context_ && context_->scheduler.is_calling_back()) return Status::not_permitted;
  try {
    call(*this);
    return Status::success;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const MissingPtx& error) {
    refuse_program(error.what());
    return Status::no_image_for_device;
  } catch (const InputError& error) {
    tell(error.what());
    return Status::invalid_value;
  } catch (const std::bad_alloc&) {
    return Status::out_of_memory;
  } catch (const std::exception& error) {
    refuse_program(fmt::format("the simulator itself failed: {}", error.what()));
    broken_ = true;
    return Status::unknown;
  }
}

Device& Process::device() {
  if (device_) return *device_;
  try {
    settings_ = ExecSettings::from_environment();
    device_ = std::make_unique<Device>(*settings_);
  } catch (const InputError& error) {
    refuse_program(error.what());
    throw Failure(Status::no_device);
  }
  return *device_;
}

Context& Process::context() {
  if (!context_) context_ = std::make_unique<Context>(device(), lock_);
  return *context_;
}

void Process::reset() {
  if (!context_) return;
  context_->scheduler.drain();
  modules.for_each([&](Module& module) { module.unload(context_->site()); });
  std::exchange(context_, nullptr).reset();
  device().driver().library().release();
  for (const auto& [host, symbol] : symbols) {
    if (symbol.is_bound) bind_managed_variables(*symbol.module);
  }
}

Function& Process::function(const void* handle) const {
  const auto found = functions.find(handle);
  require(found != functions.end(), handle != nullptr ? Status::invalid_handle : Status::invalid_function);
  return *found->second;
}

void Process::bind_managed_variables(Module& module) {
  for (auto& [host, symbol] : symbols) {
    if (symbol.module != &module || !symbol.is_managed) continue;
    const auto range = module.variable(context().site(), symbol.name);
    if (!range) throw Failure(Status::invalid_symbol);
    context().memory.manage_variables(range->start);
    *static_cast<void**>(host) = pointer_to(range->start);
    symbol.is_bound = true;
  }
}

void Process::remove_module(Module* module) {
  if (context_) {
    context_->scheduler.drain();
    modules.at(module).unload(context_->site());
  }
  std::erase_if(functions, [&](const auto& entry) { return entry.second->module == module; });
  std::erase_if(symbols, [&](const auto& entry) { return entry.second.module == module; });
  modules.remove(module);
}

void Process::tell_once(const std::string& message) {
  if (told_.insert(message).second) tell(message);
}

void Process::unsupported(std::string_view what) {
  tell_once(fmt::format("{} is not supported", what));
  throw Failure(Status::not_supported);
}

void Process::refuse_program(const std::string& reason) {
  if (told_.contains(reason)) return;
  tell_once(reason);
  try {
    const std::string journal = ExecSettings::from_environment().journal;
    if (!journal.empty()) add_refusal_to_journal(journal, reason);
  } catch (const InputError&) {
    return;  // nobody is there to be told but the user
  }
}

}  // namespace heddle::cuda
