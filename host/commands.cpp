#include "host/commands.h"

#include <fmt/core.h>

#include <iostream>

#include "host/json_report.h"
#include "host/output_file.h"
#include "host/progress_bar.h"
#include "host/runner.h"
#include "host/text_report.h"
#include "platforms/platform_file.h"

namespace heddle {
namespace {

constexpr std::string_view standard_output = "-";

void deliver_json(const std::string& file, const std::string& json, std::ostream& out) {
  if (file == standard_output) {
    out << json;
  } else {
    write_atomically(file, [&](std::ostream& stream) { stream << json; });
  }
}

std::filesystem::path dump_file(const std::filesystem::path& folder, const Buffer& buffer) {
  return folder / (buffer.name + ".npy");
}

/// A long run must not end in finding that its results have nowhere to go.
void prepare_outputs(const CommandLine& line, const Workload& workload) {
  if (line.dump) {
    if (workload.outputs.empty()) std::cerr << "heddle: the workload lists no 'outputs', so --dump writes nothing\n";
    std::error_code error;
    std::filesystem::create_directories(*line.dump, error);
    if (error) throw InputError(fmt::format("cannot make the folder '{}': {}", *line.dump, error.message()));
    for (const std::size_t output : workload.outputs) check_writable(dump_file(*line.dump, workload.buffers[output]));
  }
  if (line.json && *line.json != standard_output) check_writable(*line.json);
}

void run_workload(const CommandLine& line, std::ostream& out) {
  const GpuConfig gpu = load_platform(line.platform, line.settings);
  const Workload workload = load_workload(line.workload);
  // It is never destroyed, since SystemC takes quadratic time to unregister its ports.
  Runner& runner = *new Runner(gpu, workload);
  prepare_outputs(line, workload);

  std::ostream nowhere(nullptr);
  std::ostream& summary = line.json == standard_output ? nowhere : out;
  summary << platform_headline(line.platform, gpu) << '\n' << std::flush;

  ProgressBar progress;
  std::vector<LaunchResult> launches;
  const auto show_progress = [&](const KernelCall& call, const Runner::BlockCount& finished_blocks) {
    progress.update(call.kernel, call.grid.volume(), finished_blocks);
  };
  const auto record = [&](LaunchResult launch) {
    progress.clear();
    summary << launch_text(launch, gpu) << std::flush;
    launches.push_back(std::move(launch));
  };
  runner.run({line.functional, line.rounds, line.max_cycles}, {show_progress, record});

  if (line.dump) {
    for (const std::size_t output : workload.outputs) {
      write_atomically(dump_file(*line.dump, workload.buffers[output]),
                       [&](std::ostream& stream) { runner.dump(output, stream); });
    }
  }
  if (line.json) deliver_json(*line.json, run_json(line.workload, line.platform, gpu, launches), out);
  if (launches.size() > 1 && !line.functional) summary << total_text(launches, gpu);
}

void describe_platform(const CommandLine& line, std::ostream& out) {
  const GpuConfig config = load_platform(line.platform, line.settings);
  const Gpu gpu("gpu", config);
  const CounterTotals counters = CounterIndex(gpu).since();
  if (line.json) {
    deliver_json(*line.json, platform_json(line.platform, config, counters), out);
  } else {
    out << platform_text(line.platform, config, counters);
  }
}

}  // namespace

void execute(const CommandLine& line, std::ostream& out) {
  switch (line.command) {
    case CommandLine::Command::run:
      run_workload(line, out);
      break;
    case CommandLine::Command::platforms:
      for (const std::string& name : platform_presets()) out << platform_headline(name, load_platform(name)) << '\n';
      break;
    case CommandLine::Command::describe:
      describe_platform(line, out);
      break;
    case CommandLine::Command::print:
      out << line.text;
      break;
  }
}

}  // namespace heddle
