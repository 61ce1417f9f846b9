#pragma once

#include <memory>
#include <string>
#include <systemc>
#include <tlm>

#include "modules/command_processor.h"
#include "modules/gigathread_engine.h"
#include "modules/request_coalescer.h"
#include "modules/sm/sm_config.h"
#include "platforms/memory_system.h"

namespace heddle {

struct GpuConfig {
  std::string description;
  unsigned compute_capability = 90;
  double sm_clock_mhz = 1000;
  std::vector<unsigned> sms_per_gpc{1};
  CommandProcessorConfig command_processor;
  GigaThreadConfig gigathread;
  SmConfig sm;
  RequestCoalescerConfig request_coalescer;
  MemorySystemConfig memory;

  unsigned sm_count() const;
  void describe(Parameters& p);
};

/// A whole GPU.
class Gpu : public sc_core::sc_module {
 public:
  tlm::tlm_target_socket<> host{"host"};  // registers and the memory aperture
  sc_core::sc_out<bool> interrupt{"interrupt"};

  Gpu(const sc_core::sc_module_name& name, const GpuConfig& config);
  ~Gpu() override;

 private:
  struct Blocks;
  std::unique_ptr<Blocks> blocks_;
};

}  // namespace heddle
