#pragma once

#include <string>

#include "support/parameters.h"

namespace heddle {

/// One DRAM channel and its controller. A file in yaml/dram/ sets the values that a standard fixes.
struct DramConfig {
  static constexpr unsigned most_bank_groups = 16;
  static constexpr unsigned most_banks = 64;
  enum class Refresh : u8 { all_bank, per_bank, none };

  /// Delays of the array, which do not change with the data rate.
  struct Timing {
    double cl_ns = 14;
    double cwl_ns = 5;
    double rcd_read_ns = 14;
    double rcd_write_ns = 12;
    double rp_ns = 14;
    double ras_ns = 34;
    double rc_ns = 48;
    double rtp_ns = 5;
    double wr_ns = 16;
    double wtr_short_ns = 6;
    double wtr_long_ns = 8;
    double rrd_short_ns = 4;
    double rrd_long_ns = 4;
    double faw_ns = 15;
    double refi_ns = 3900;
    double rfc_ns = 260;
    double rfc_bank_ns = 160;
    unsigned ccd_long_cycles = 4;
    unsigned turnaround_cycles = 2;

    void describe(Parameters& p);
  };

  std::string standard;
  double data_rate_mbps = 2000;
  unsigned transfers_per_cycle = 2;
  unsigned burst_cycles = 2;
  unsigned pseudo_channels = 1;
  unsigned width_bits = 64;
  unsigned bank_groups = 4;
  unsigned banks_per_group = 4;
  unsigned row_bytes = 1024;
  Timing timing;
  Refresh refresh = Refresh::all_bank;

  double controller_ns = 0;
  unsigned request_cycles = 1;
  unsigned request_entries = 4;
  unsigned read_entries = 64;
  unsigned write_entries = 64;
  double drain_start_fraction = 0.75;
  double drain_stop_fraction = 0.25;
  double patience_ns = 500;

  double clock_mhz() const { return data_rate_mbps / transfers_per_cycle; }
  unsigned banks() const { return bank_groups * banks_per_group; }
  unsigned burst_bytes() const { return burst_cycles * transfers_per_cycle * width_bits / 8; }
  double peak_bytes_per_second() const { return data_rate_mbps * 1e6 * pseudo_channels * width_bits / 8; }
  /// Whole cycles that last at least so long.
  unsigned cycles(double nanoseconds) const;
  void describe(Parameters& p);
};

}  // namespace heddle
