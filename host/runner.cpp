#include "host/runner.h"

#include <fmt/core.h>

#include <map>

#include "modules/firmware.h"

namespace heddle {

Runner::Runner(const GpuConfig& config, const Workload& workload) : workload_(workload), machine_(config) {
  allocate_buffers();
  prepare_launches(config.sm.resources, config.sm_count());
  for (std::size_t i = 0; i < workload.buffers.size(); ++i) {
    generate_contents(workload.buffers[i], [&](u64 offset, std::span<const u8> piece) {
      driver_.write(buffer_addresses_[i] + offset, piece);
    });
  }
}

// Nothing has been freed yet, so the memory holds zeros.
void Runner::allocate_buffers() {
  DeviceHeap& heap = driver_.heap();
  for (const Buffer& buffer : workload_.buffers) {
    if (buffer.address != 0) buffer.place.blame([&] { heap.allocate_at({buffer.address, buffer.bytes()}); });
  }
  for (const Buffer& buffer : workload_.buffers) {
    buffer_addresses_.push_back(
        buffer.address != 0 ? buffer.address : buffer.place.blame([&] { return heap.allocate(buffer.bytes()); }));
  }
}

DeviceModule Runner::load_module() {
  DeviceModule module = driver_.load_module(workload_.module_text, workload_.module_file);
  const auto stand_in = [&](std::size_t index, const Segment& segment) {
    const Buffer& buffer = workload_.buffers[index];
    if (buffer.bytes() != segment.bytes) {
      buffer.place.fail(fmt::format("buffer '{}' has {} bytes, but the module's variables that it stands for have {}",
                                    buffer.name, buffer.bytes(), segment.bytes));
    }
    return buffer_addresses_[index];
  };
  if (workload_.globals) module.globals_address = stand_in(*workload_.globals, module.program.globals());
  if (workload_.constants) module.constants.start = stand_in(*workload_.constants, module.program.constants());
  return module;
}

void Runner::prepare_launches(const SmResources& sm, unsigned sm_count) {
  const DeviceModule module = load_module();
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
    if (const u64 room = u64{occupancy.blocks} * sm_count; call.cooperative && call.grid.volume() > room) {
      call.kernel_place.fail(
          fmt::format("a cooperative grid must be resident at once, but it has {} blocks and the GPU holds {}",
                      call.grid.volume(), room));
    }
    prepared_.push_back({{kernel, call.grid, call.block, call.shared_bytes, std::move(arguments), call.cooperative},
                         std::move(occupancy)});
  }
}

void Runner::run(const RunOptions& options, const Observer& observer) {
  driver_.library().printer = observer.printed;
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

  const auto before = machine_.counters.sample();
  const BlockCount finished_blocks = [&] { return machine_.counters.since(before)["gigathread__blocks_finished"].sum; };
  const Cycle cycles = driver_.launch(request, [&] { observer.running(call, finished_blocks); });
  LaunchResult result = describe_launch(call.kernel, request, std::move(occupancy));
  result.number = index;
  result.round = round;
  if (!options.functional) result.cycles = cycles;
  result.counters = machine_.counters.since(before);
  return result;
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
