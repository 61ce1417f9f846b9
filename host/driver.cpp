#include "host/driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "interconnect/payload.h"
#include "platforms/input_file.h"

namespace heddle {
namespace {

constexpr u64 queue_entries = 16;
constexpr u64 reply_bytes = u64{1} << 20;
constexpr u64 least_staging_bytes = 4096;

template <class T>
std::span<u8> bytes_of(T& object) {
  return {reinterpret_cast<u8*>(&object), sizeof object};
}

}  // namespace

Driver::Driver(const sc_core::sc_module_name& name, u64 memory_bytes)
    : sc_module(name),
      heap_(memory_bytes),
      queue_(heap_.allocate_private(queue_entries * command_slot_bytes)),
      reply_(heap_.allocate_private(reply_bytes)) {
  SC_METHOD(on_interrupt);
  sensitive << interrupt.pos();
  dont_initialize();
}

void Driver::open() {
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  if (access(tlm::TLM_READ_COMMAND, HostRegister::identity) != device_identity) {
    throw std::logic_error("the driver is not bound to a GPU that it knows");
  }
  access(tlm::TLM_WRITE_COMMAND, HostRegister::queue_address, queue_.start);
  access(tlm::TLM_WRITE_COMMAND, HostRegister::queue_entries, queue_entries);
  access(tlm::TLM_WRITE_COMMAND, HostRegister::interrupt_enable, interrupt_completed);
}

u64 Driver::access(tlm::tlm_command command, HostRegister which, u64 value) {
  Transaction transaction;
  transaction.set_command(command);
  transaction.set_address(address_of(which));
  transaction.set_data_ptr(bytes_of(value).data());
  transaction.set_data_length(sizeof value);
  transaction.set_streaming_width(sizeof value);
  sc_core::sc_time delay;
  to_gpu->b_transport(transaction, delay);
  if (transaction.is_response_error()) throw std::logic_error("a register gave " + transaction.get_response_string());
  return value;
}

void Driver::transfer(tlm::tlm_command command, u64 address, std::span<u8> bytes) {
  if (!debug_access(*to_gpu.operator->(), command, aperture_base + address, bytes)) {
    throw InputError(fmt::format("{} bytes at {:#x} lie outside device memory", bytes.size(), address));
  }
}

void Driver::write(u64 address, std::span<const u8> bytes) {
  transfer(tlm::TLM_WRITE_COMMAND, address, {const_cast<u8*>(bytes.data()), bytes.size()});
}

void Driver::read(u64 address, std::span<u8> bytes) { transfer(tlm::TLM_READ_COMMAND, address, bytes); }

AddressRange Driver::stage(AddressRange& area, std::span<const std::byte> bytes) {
  if (bytes.size() >= area.bytes) area = heap_.allocate_private(std::max(2 * bytes.size(), least_staging_bytes));
  write(area.start, {reinterpret_cast<const u8*>(bytes.data()), bytes.size()});
  return {area.start, bytes.size()};
}

void Driver::on_interrupt() {
  interrupted_ = true;
  sc_core::sc_pause();
}

void Driver::wait_for_interrupt(const Poll& poll) {
  const sc_core::sc_time slice(1, sc_core::SC_US);
  while (!std::exchange(interrupted_, false)) {
    if (!sc_core::sc_pending_activity()) throw std::logic_error("the GPU fell idle without finishing its command");
    sc_core::sc_start(slice);
    if (poll) poll();
  }
  access(tlm::TLM_WRITE_COMMAND, HostRegister::interrupt_status, interrupt_completed | interrupt_failed);
}

template <class Command>
Reply Driver::submit(Command command, const Poll& poll) {
  command.header.reply = reply_;
  write(queue_.start + submitted_ % queue_entries * command_slot_bytes, bytes_of(command));
  access(tlm::TLM_WRITE_COMMAND, HostRegister::doorbell, ++submitted_);
  wait_for_interrupt(poll);

  Reply reply;
  read(reply_.start, bytes_of(reply));
  if (reply.status == Reply::Status::done) return reply;
  std::string message(reply.message_bytes, '\0');
  read(reply_.start + sizeof reply, {reinterpret_cast<u8*>(message.data()), message.size()});
  if (reply.status == Reply::Status::faulted) throw ProgramFault(message);
  throw InputError(message);
}

void Driver::load_segment(const Segment& segment, u64 address, u64 globals_address) {
  write(address, segment.initial);
  for (const u64 offset : segment.relocations) {
    u64 pointer = 0;
    read(address + offset, bytes_of(pointer));
    pointer += globals_address;
    write(address + offset, bytes_of(pointer));
  }
}

DeviceModule Driver::load_module(std::string_view ptx, const std::string& file) {
  DeviceModule module{Program(ptx, file)};
  const Segment& globals = module.program.globals();
  const Segment& constants = module.program.constants();
  Place{file}.blame([&] {
    if (globals.bytes != 0) module.globals_address = allocate(globals.bytes);
    module.constants = heap_.allocate_private(constants.bytes);
  });
  load_segment(globals, module.globals_address, module.globals_address);
  load_segment(constants, module.constants.start, module.globals_address);
  module.handle = submit(LoadModuleCommand{.text = stage(text_, std::as_bytes(std::span(ptx))),
                                           .file_name = stage(name_, std::as_bytes(std::span(file)))})
                      .handle;
  return module;
}

DeviceKernel Driver::load_kernel(const DeviceModule& module, std::string_view name, unsigned registers) {
  const Reply reply = submit(LoadKernelCommand{
      .module = module.handle, .name = stage(name_, std::as_bytes(std::span(name))), .registers = registers});
  const u64 local_bytes = reply.needs.local_bytes * access(tlm::TLM_READ_COMMAND, HostRegister::resident_threads);
  if (local_bytes > local_memory_.bytes) {
    local_memory_ = Place{fmt::format("the local memory of kernel '{}'", name)}.blame(
        [&] { return heap_.allocate_private(local_bytes); });
  }
  return {reply.handle, reply.needs, heap_.allocate_private(reply.needs.code_bytes).start, module.globals_address,
          module.constants};
}

Cycle Driver::launch(const LaunchRequest& request, const Poll& poll) {
  const DeviceKernel& kernel = request.kernel;
  const LaunchCommand command{
      .kernel = kernel.handle,
      .grid = request.grid,
      .block = request.block,
      .dynamic_shared_bytes = request.dynamic_shared_bytes,
      .flags =
          (request.functional ? LaunchCommand::functional : 0) | (request.cold_caches ? LaunchCommand::cold_caches : 0),
      .max_cycles = request.max_cycles,
      .arguments = stage(arguments_, std::as_bytes(std::span(request.arguments))),
      .constants = kernel.constants,
      .mapped = stage(mapped_, std::as_bytes(std::span(heap_.mapped()))),
      .globals_address = kernel.globals_address,
      .code_address = kernel.code_address,
      .local_address = local_memory_.start,
  };
  return submit(command, poll).cycles;
}

}  // namespace heddle
