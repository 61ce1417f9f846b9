#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "memory/dram_config.h"

namespace heddle {

enum class DramCommand : u8 { activate, precharge, read, write, refresh };

/// When each command may next go to each bank of one pseudo-channel.
class DramTiming {
 public:
  explicit DramTiming(const DramConfig& config);

  /// A refresh may go whenever an activate may.
  Cycle earliest(DramCommand command, unsigned bank) const {
    const Bank& state = banks_[bank];
    return std::max({state.ready[index(command)], groups_[state.group][index(command)], earliest(command)});
  }
  /// The same for the most favourable bank.
  Cycle earliest(DramCommand command) const { return channel_[index(command)]; }

  /// Notes a command. A read or write stands for `bursts` of them, which are scheduled together.
  void issue(DramCommand command, unsigned bank, Cycle cycle, unsigned bursts = 1);

 private:
  enum class Scope : u8 { bank, bank_group, channel };
  struct Constraint {
    Scope within;
    DramCommand after;
    DramCommand before;
    unsigned cycles;
    unsigned cycles_per_further_burst = 0;
  };
  using Ready = std::array<Cycle, 4>;
  struct Bank {
    Ready ready{};
    unsigned group = 0;
  };

  static constexpr unsigned index(DramCommand command) { return static_cast<unsigned>(command); }
  static std::vector<Constraint> constraints(const DramConfig& config);

  Ready channel_{};
  std::vector<Ready> groups_;
  std::vector<Bank> banks_;
  std::array<std::vector<Constraint>, 5> rules_after_;
  unsigned four_activate_window_;
  std::array<Cycle, 3> window_ends_{};  // of the last three activates, oldest first
};

}  // namespace heddle
