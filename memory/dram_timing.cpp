#include "memory/dram_timing.h"

namespace heddle {

std::vector<DramTiming::Constraint> DramTiming::constraints(const DramConfig& config) {
  using enum DramCommand;
  using enum Scope;
  const DramConfig::Timing& t = config.timing;
  const auto ck = [&](double nanoseconds) { return config.cycles(nanoseconds); };
  const unsigned burst = config.burst_cycles;
  const unsigned ccd_long = std::max(t.ccd_long_cycles, burst);
  const unsigned write_end = ck(t.cwl_ns) + burst;
  const unsigned read_to_write = ck(std::max(t.cl_ns - t.cwl_ns, 0.0)) + burst + t.turnaround_cycles;
  const unsigned rfc = ck(config.refresh == DramConfig::Refresh::per_bank ? t.rfc_bank_ns : t.rfc_ns);
  // clang-format off
  return {
      // within    after      before     at least (tCK)                  and for each further burst
      {bank,       activate,  read,      ck(t.rcd_read_ns)},
      {bank,       activate,  write,     ck(t.rcd_write_ns)},
      {bank,       activate,  precharge, ck(t.ras_ns)},
      {bank,       activate,  activate,  ck(t.rc_ns)},
      {bank_group, activate,  activate,  ck(t.rrd_long_ns)},
      {channel,    activate,  activate,  ck(t.rrd_short_ns)},
      {bank,       precharge, activate,  ck(t.rp_ns)},
      {bank,       read,      precharge, ck(t.rtp_ns),                   ccd_long},
      {bank_group, read,      read,      ccd_long,                       ccd_long},
      {channel,    read,      read,      burst,                          burst},
      {channel,    read,      write,     read_to_write,                  burst},
      {bank,       write,     precharge, write_end + ck(t.wr_ns),        ccd_long},
      {bank_group, write,     write,     ccd_long,                       ccd_long},
      {channel,    write,     write,     burst,                          burst},
      {bank_group, write,     read,      write_end + ck(t.wtr_long_ns),  ccd_long},
      {channel,    write,     read,      write_end + ck(t.wtr_short_ns), burst},
      {bank,       refresh,   activate,  rfc},
  };
  // clang-format on
}

DramTiming::DramTiming(const DramConfig& config)
    : groups_(config.bank_groups), banks_(config.banks()), four_activate_window_(config.cycles(config.timing.faw_ns)) {
  for (unsigned bank = 0; bank < banks_.size(); ++bank) banks_[bank].group = bank % config.bank_groups;
  for (const Constraint& rule : constraints(config)) rules_after_[index(rule.after)].push_back(rule);
}

void DramTiming::issue(DramCommand command, unsigned bank, Cycle cycle, unsigned bursts) {
  const std::array<Ready*, 3> scopes{&banks_[bank].ready, &groups_[banks_[bank].group], &channel_};
  for (const Constraint& rule : rules_after_[index(command)]) {
    Cycle& ready = (*scopes[static_cast<unsigned>(rule.within)])[index(rule.before)];
    ready = std::max(ready, cycle + rule.cycles + Cycle{bursts - 1} * rule.cycles_per_further_burst);
  }
  if (command == DramCommand::activate) {
    channel_[index(command)] = std::max(channel_[index(command)], window_ends_[0]);
    window_ends_ = {window_ends_[1], window_ends_[2], cycle + four_activate_window_};
  }
}

}  // namespace heddle
