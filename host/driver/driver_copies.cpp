// The driver's copies, fills and timestamps.
#include <fmt/core.h>

#include <algorithm>

#include "host/driver/address_space.h"
#include "host/driver/driver.h"

namespace heddle {
namespace {

constexpr u64 short_reply_bytes = 500;

/// Each thread moves one element, which is a vector of words.
constexpr std::string_view copy_kernel_ptx = R"(.version 6.0
.target sm_50
.address_size 64
.entry copy(.param .u64 to, .param .u64 from, .param .u64 bytes) {{
  .reg .pred beyond;
  .reg .b32 block, thread, word<4>;
  .reg .b64 offset, end, source, destination;
  ld.param.u64 destination, [to];
  ld.param.u64 source, [from];
  ld.param.u64 end, [bytes];
  mov.u32 block, %ctaid.x;
  mov.u32 thread, %tid.x;
  mul.wide.u32 offset, block, {block_bytes};
  mad.wide.u32 offset, thread, {element_bytes}, offset;
  setp.ge.u64 beyond, offset, end;
  @beyond ret;
  add.u64 source, source, offset;
  add.u64 destination, destination, offset;
  ld.global.cg.{type} {element}, [source];
  st.global.{type} [destination], {element};
  ret;
}})";
constexpr u32 copy_kernel_threads = 256;

/// One command for each layer, made by `command_for` from the layer's number.
template <class Make>
auto for_each_layer(Extent extent, const Make& command_for) {
  std::vector<decltype(command_for(0))> commands;
  commands.reserve(extent.layers);
  for (u64 z = 0; z < extent.layers; ++z) commands.push_back(command_for(z));
  return commands;
}

}  // namespace

template <class Command>
void Driver::start_commands(const std::vector<Command>& commands, const Ended& ended) {
  const Ended part_ended = after_all(commands.size(), ended);
  for (const Command& command : commands) {
    const AddressRange place = heap_.allocate_private(short_reply_bytes);
    const auto end = [this, place, part_ended](const Reply& reply, const std::string& message) {
      heap_.free(place.start);
      part_ended({reply, message});
    };
    queue.submit(command, {.reply = place, .ended = end});
  }
}

// As in CUDA, copies from the host and to it have an engine each. The rest take the least busy of the others.
template <class Command>
void Driver::start_on_engine(std::vector<Command> commands, unsigned to, unsigned from, const Ended& ended) {
  constexpr unsigned host_engines = 2;
  engine_loads_.resize(queue.read_register(HostRegister::copy_engines));
  const auto others = engine_loads_.begin() + (engine_loads_.size() > host_engines ? host_engines : 0);
  u32 engine = std::min_element(others, engine_loads_.end()) - engine_loads_.begin();
  if (from == the_host) engine = 0;
  if (to == the_host) engine = 1 % engine_loads_.size();

  for (Command& command : commands) command.engine = engine;
  ++engine_loads_[engine];
  start_commands(commands, [this, engine, ended](const WorkOutcome& outcome) {
    --engine_loads_[engine];
    ended(outcome);
  });
}

void Driver::start(const CopyRequest& request, const Ended& ended) {
  const Pitched& to = request.to;
  const Pitched& from = request.from;
  const Extent& extent = request.extent;
  const bool is_local = device_at(to.address) == device_ && device_at(from.address) == device_;
  // A copy engine is built for the speed of a link. Within a GPU the SMs are many times faster.
  for (const unsigned element_bytes : {16, 4}) {
    if (is_local && extent.bytes() == extent.row_bytes &&
        (to.address | from.address | extent.row_bytes) % element_bytes == 0) {
      start_copy_kernel(request, element_bytes, ended);
      return;
    }
  }
  const auto command_for = [&](u64 z) {
    return CopyCommand{.destination = to.row(0, z),
                       .source = from.row(0, z),
                       .row_bytes = extent.row_bytes,
                       .rows = extent.rows,
                       .destination_pitch = to.row_pitch,
                       .source_pitch = from.row_pitch};
  };
  start_on_engine(for_each_layer(extent, command_for), device_at(to.address), device_at(from.address), ended);
}

void Driver::start(const FillRequest& request, const Ended& ended) {
  const auto command_for = [&](u64 z) {
    return FillCommand{.destination = request.to.row(0, z),
                       .pattern = request.pattern,
                       .row_bytes = request.extent.row_bytes,
                       .rows = request.extent.rows,
                       .destination_pitch = request.to.row_pitch};
  };
  start_on_engine(for_each_layer(request.extent, command_for), device_at(request.to.address), device_, ended);
}

void Driver::start_timestamp(const Ended& ended) {
  start_commands(std::vector{FenceCommand{.flags = FenceCommand::unordered}}, ended);
}

void Driver::start_copy_kernel(const CopyRequest& request, unsigned element_bytes, const Ended& ended) {
  const u64 block_bytes = u64{copy_kernel_threads} * element_bytes;
  if (!copy_kernels_.contains(element_bytes)) {
    const bool is_vector = element_bytes > sizeof(u32);
    const std::string ptx =
        fmt::format(copy_kernel_ptx, fmt::arg("block_bytes", block_bytes), fmt::arg("element_bytes", element_bytes),
                    fmt::arg("type", is_vector ? "v4.b32" : "b32"),
                    fmt::arg("element", is_vector ? "{word0, word1, word2, word3}" : "word0"));
    const DeviceKernel kernel = load_kernel(load_module(ptx, "the driver's copy"), "copy", 0);
    copy_kernels_[element_bytes] = kernel;
  }
  std::array arguments{request.to.address, request.from.address, request.extent.row_bytes};
  const std::span<u8> packed = bytes_of(arguments);
  start_grid({.kernel = copy_kernels_[element_bytes],
              .grid = {static_cast<u32>(divide_up(request.extent.row_bytes, block_bytes))},
              .block = {copy_kernel_threads},
              .arguments = {packed.begin(), packed.end()},
              .context = request.context},
             std::array{heap_.whole()}, {.ended = ended});
}

double Driver::copy(const CopyRequest& request) {
  const WorkOutcome outcome = complete([&](const Ended& ended) { start(request, ended); }, {});
  return outcome.end_seconds - outcome.start_seconds;
}

}  // namespace heddle
