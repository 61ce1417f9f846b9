#include "host/exec/exec_journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "host/report/profile_json.h"

namespace heddle {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dim3, x, y, z)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelNeeds, registers, shared_bytes, local_bytes, code_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Occupancy, blocks, limited_by, carveout_kib)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CounterTotal, sum, max, instances)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Slot, device, context, stream, start_seconds, end_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CopyResult, number, from, to, bytes, functional, slot)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LinkResult, from, to, kind, peak_bytes_per_second, counters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchResult, kernel, number, grid, block, dynamic_shared_bytes, needs, occupancy,
                                   slot, role, overlapped, counters)

namespace {

/// One write, so that the lines of several processes do not mix. If the file is gone, so is its reader.
void append_line(const std::string& file, const nlohmann::json& entry) {
  const std::string line = entry.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  const int descriptor = open(file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor < 0) return;
  const bool written = write(descriptor, line.data(), line.size()) == std::ssize(line);
  close(descriptor);
  if (!written) throw std::runtime_error("cannot add a result to " + file);
}

/// Each process of the program has a system of its own, with the same links.
void add_links(std::vector<LinkResult>& totals, const std::vector<LinkResult>& links) {
  if (totals.size() != links.size()) {
    totals = links;
    return;
  }
  for (std::size_t i = 0; i < links.size(); ++i) {
    for (const auto& [name, count] : links[i].counters) totals[i].counters[name] += count;
  }
}

void add_process(Journal& journal, const std::vector<CounterTotals>& counted, Profile profile) {
  journal.result.counted.resize(counted.size());
  for (std::size_t i = 0; i < counted.size(); ++i) {
    for (const auto& [name, total] : counted[i]) journal.result.counted[i][name].sum += total.sum;
  }
  const auto size = [](const Profile& of) { return std::pair(of.grids.size(), of.history.ends.size()); };
  if (size(profile) > size(journal.profile)) journal.profile = std::move(profile);
}

}  // namespace

void add_to_journal(const std::string& file, const LaunchResult& launch) {
  LaunchResult brief = launch;
  if (!launch.cycles) std::erase_if(brief.counters, [](const auto& counter) { return counter.second.sum == 0; });
  nlohmann::json entry = brief;
  if (launch.cycles) entry["cycles"] = *launch.cycles;
  append_line(file, entry);
}

void add_to_journal(const std::string& file, const CopyResult& copy) { append_line(file, copy); }
void add_to_journal(const std::string& file, const std::vector<LinkResult>& links) { append_line(file, links); }
void add_to_journal(const std::string& file, const std::vector<CounterTotals>& counted, const Profile& profile) {
  append_line(file, {{"counted", counted}, {"profile", profile}});
}
void add_refusal_to_journal(const std::string& file, const std::string& reason) { append_line(file, reason); }
void add_fault_to_journal(const std::string& file) { append_line(file, true); }

Journal read_journal(const std::string& file, bool keeps_details) {
  Journal journal;
  std::set<u64> first_timed;
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    const auto entry = nlohmann::json::parse(line, nullptr, false);
    if (entry.is_string()) journal.refusals.push_back(entry);
    if (entry.is_boolean()) journal.has_fault = true;
    if (entry.is_array()) add_links(journal.result.links, entry.get<std::vector<LinkResult>>());
    if (entry.contains("bytes")) journal.result.copies.push_back(entry.get<CopyResult>());
    if (entry.contains("profile"))
      add_process(journal, entry["counted"].get<std::vector<CounterTotals>>(), entry["profile"].get<Profile>());
    if (!entry.contains("kernel")) continue;
    LaunchResult& launch = journal.result.launches.emplace_back(entry.get<LaunchResult>());
    if (entry.contains("cycles")) launch.cycles = entry["cycles"].get<Cycle>();
    if (launch.cycles) first_timed.insert(launch.number);
    if (first_timed.size() > Journal::always_detailed) first_timed.erase(*first_timed.rbegin());
    if (!keeps_details && !(launch.cycles && first_timed.contains(launch.number))) launch.drop_details();
  }
  journal.result.sort();
  return journal;
}

}  // namespace heddle
