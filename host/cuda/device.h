#pragma once

#include <list>
#include <memory>

#include "host/cuda/properties.h"
#include "host/cuda/work.h"
#include "host/exec_settings.h"

namespace heddle {
struct Machine;
}

namespace heddle::cuda {

/// The modelled GPU of this process. It decides how each launch runs, and reports it to `heddle exec`.
class Device {
 public:
  /// Throws InputError.
  explicit Device(const ExecSettings& settings);
  ~Device();

  const Properties& properties() const { return properties_; }
  Driver& driver();
  static double seconds();

  u64 number_launch() { return launches_++; }
  /// Returns once the GPU has the launch. `ended` is called from a later call.
  void start(const KernelLaunch& launch, std::function<void(Status)> ended);
  bool is_busy();
  /// Simulates a short while.
  void step();

 private:
  struct Running;

  Device(const ExecSettings& settings, const GpuConfig& config);
  void begin_counting(Running& launch);
  Status report(const Running& launch, const LaunchOutcome& outcome);

  const ExecSettings& settings_;
  const Properties properties_;
  const LaunchFilter timed_;
  std::unique_ptr<Machine> machine_;
  std::list<Running> running_;
  u64 launches_ = 0;
  std::string last_failure_;
};

}  // namespace heddle::cuda
