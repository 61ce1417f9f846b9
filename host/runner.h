#pragma once

#include <functional>
#include <ostream>
#include <vector>

#include "host/machine.h"
#include "host/workload.h"

namespace heddle {

struct RunOptions {
  bool functional = false;
  unsigned rounds = 1;   // the rounds after the first keep the caches, whatever the workload says
  Cycle max_cycles = 0;  // for each launch; 0 for no limit
};

/// A GPU with a driver, and a workload in its memory. The workload must outlive it.
class Runner {
 public:
  /// Tells how many blocks of the running launch have finished.
  using BlockCount = std::function<u64()>;

  struct Observer {
    std::function<void(const KernelCall&, const BlockCount&)> running;  // called often, between steps of a launch
    std::function<void(LaunchResult)> finished;
    DeviceLibrary::Printer printed;
  };

  /// Checks every launch, so that bad input shows before any has run. Throws InputError.
  Runner(const GpuConfig& config, const Workload& workload);

  /// Throws ProgramFault.
  void run(const RunOptions& options, const Observer& observer);

  /// Writes what one of the workload's buffers now holds as a .npy file.
  void dump(std::size_t buffer, std::ostream& out);

 private:
  struct Prepared {
    LaunchRequest request;
    Occupancy occupancy;
  };

  void allocate_buffers();
  DeviceModule load_module();
  void prepare_launches(const SmResources& sm, unsigned sm_count);
  LaunchResult launch(std::size_t index, unsigned round, const RunOptions& options, const Observer& observer);

  const Workload& workload_;
  Machine machine_;
  Driver& driver_ = machine_.driver;
  std::vector<u64> buffer_addresses_;
  std::vector<Prepared> prepared_;
};

}  // namespace heddle
