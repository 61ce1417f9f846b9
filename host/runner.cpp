#include "host/runner.h"

#include <map>

#include "modules/firmware.h"

namespace heddle {

Runner::Runner(const GpuConfig& config, const Workload& workload)
    : workload_(workload), gpu_("gpu", config), driver_("driver", config.memory.capacity_bytes()) {
  driver_.to_gpu.bind(gpu_.host);
  gpu_.interrupt.bind(interrupt_);
  driver_.interrupt.bind(interrupt_);
  driver_.open();

  for (const Buffer& buffer : workload.buffers) {
    buffer_addresses_.push_back(buffer.place.blame([&] { return driver_.allocate(buffer.bytes()); }));
  }
  prepare_launches(config.sm.resources);
  for (std::size_t i = 0; i < workload.buffers.size(); ++i) {
    generate_contents(workload.buffers[i], [&](u64 offset, std::span<const u8> piece) {
      driver_.write(buffer_addresses_[i] + offset, piece);
    });
  }
}

void Runner::prepare_launches(const SmResources& sm) {
  const DeviceModule module = driver_.load_module(workload_.module_text, workload_.module_file);
  std::map<std::pair<std::string, unsigned>, DeviceKernel> kernels;
  for (const KernelCall& call : workload_.launches) {
    const Signature& signature =
        call.kernel_place.blame([&]() -> const Signature& { return module.program.signature(call.kernel); });
    auto arguments = pack_arguments(signature, call.arguments, buffer_addresses_, call.arguments_place);

    const auto [entry, is_new] = kernels.try_emplace({call.kernel, call.registers});
    DeviceKernel& kernel = entry->second;
    if (is_new) kernel = driver_.load_kernel(module, call.kernel, call.registers);

    auto occupancy = call.block_place.blame(
        [&] { return check_launch_shape(sm, signature, kernel.needs, call.grid, call.block, call.shared_bytes); });
    prepared_.push_back(
        {{kernel, call.grid, call.block, call.shared_bytes, std::move(arguments)}, std::move(occupancy)});
  }
}

void Runner::run(const RunOptions& options, const Observer& observer) {
  for (unsigned round = 0; round < options.rounds; ++round) {
    for (std::size_t i = 0; i < prepared_.size(); ++i) observer.finished(launch(i, round, options, observer));
  }
}

LaunchResult Runner::launch(std::size_t index, unsigned round, const RunOptions& options, const Observer& observer) {
  const KernelCall& call = workload_.launches[index];
  auto [request, occupancy] = prepared_[index];
  request.functional = options.functional;
  request.cold_caches = workload_.cold_caches && round == 0;
  request.max_cycles = options.max_cycles;

  const auto before = counters_.sample();
  const BlockCount finished_blocks = [&] { return counters_.since(before)["gigathread__blocks_finished"].sum; };
  const Cycle cycles = driver_.launch(request, [&] { observer.running(call, finished_blocks); });
  return {.kernel = call.kernel,
          .round = round,
          .grid = call.grid,
          .block = call.block,
          .dynamic_shared_bytes = call.shared_bytes,
          .needs = request.kernel.needs,
          .occupancy = std::move(occupancy),
          .cycles = options.functional ? std::nullopt : std::optional(cycles),
          .counters = counters_.since(before)};
}

void Runner::dump(std::size_t buffer, std::ostream& out) {
  const Buffer& dumped = workload_.buffers[buffer];
  out << npy_header(*dumped.type, dumped.count);
  std::vector<u8> piece;
  for (u64 offset = 0; offset < dumped.bytes() && out; offset += piece.size()) {
    piece.resize(std::min(buffer_piece_bytes, dumped.bytes() - offset));
    driver_.read(buffer_addresses_[buffer] + offset, piece);
    out.write(reinterpret_cast<const char*>(piece.data()), std::ssize(piece));
  }
}

}  // namespace heddle
