#pragma once

#include <memory>
#include <span>
#include <systemc>
#include <tlm>

#include "support/clock.h"
#include "support/parameters.h"

namespace heddle {

struct MemorySystemConfig {
  double l2_clock_mhz = 1000;

  double dram_clock_mhz() const;
  u64 capacity_bytes() const;
  u64 l2_bytes() const;
  double peak_dram_bytes_per_second() const;
  double peak_l2_bytes_per_second() const;
  void describe(Parameters& p);
};

/// Everything behind the SMs: crossbar, L2 slices, DRAM controllers and the bytes that they hold.
class MemorySystem : public sc_core::sc_module {
 public:
  MemorySystem(const sc_core::sc_module_name& name, const MemorySystemConfig& config, Clock& sm_clock,
               std::span<const unsigned> sms_per_gpc);
  ~MemorySystem() override;

  /// SMs are numbered GPC by GPC.
  tlm::tlm_target_socket<>& from_sm(unsigned index);
  tlm::tlm_target_socket<>& from_host();

 private:
  struct Blocks;
  std::unique_ptr<Blocks> blocks_;
};

}  // namespace heddle
