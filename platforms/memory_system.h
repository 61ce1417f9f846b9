#pragma once

#include <memory>
#include <span>
#include <systemc>
#include <tlm>

#include "interconnect/crossbar.h"
#include "memory/dram_config.h"
#include "memory/l2_config.h"
#include "support/clock.h"
#include "support/parameters.h"

namespace heddle {

struct MemorySystemConfig {
  unsigned capacity_mib = 1024;
  unsigned channels = 4;
  unsigned slices_per_channel = 1;
  unsigned partitions = 1;
  unsigned interleave_bytes = 512;
  double l2_clock_mhz = 1000;
  CrossbarConfig crossbar;
  L2SliceConfig l2;
  DramConfig dram;

  unsigned slices() const { return channels * slices_per_channel; }
  double dram_clock_mhz() const { return dram.clock_mhz(); }
  u64 capacity_bytes() const { return u64{capacity_mib} << 20; }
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
