#include "host/driver.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "interconnect/payload.h"
#include "platforms/input_file.h"

namespace heddle {
namespace {

constexpr u64 queue_entries = 16;
constexpr u64 reply_bytes = u64{1} << 20;
constexpr u64 launch_reply_bytes = u64{64} << 10;
constexpr u64 least_staging_bytes = 4096;
constexpr u64 grid_workspace_bytes = 256;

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
  access(tlm::TLM_WRITE_COMMAND, HostRegister::interrupt_enable, interrupt_completed | interrupt_started);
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

// Memory that has never been written costs the host nothing, so zeros are left alone.
void Driver::clear(AddressRange range) {
  const std::vector<u8> zeros(std::min(range.bytes, u64{1} << 16));
  std::vector<u8> piece;
  for (u64 done = 0; done < range.bytes; done += piece.size()) {
    piece.resize(std::min(zeros.size(), range.bytes - done));
    read(range.start + done, piece);
    if (!std::equal(piece.begin(), piece.end(), zeros.begin())) write(range.start + done, {zeros.data(), piece.size()});
  }
}

u64 Driver::allocate_zeroed(u64 bytes) {
  const u64 address = heap_.allocate(bytes);
  clear({address, bytes});
  return address;
}

AddressRange Driver::stage(AddressRange& area, std::span<const std::byte> bytes) {
  if (bytes.size() >= area.bytes) {
    heap_.free(std::exchange(area, {}).start);
    area = heap_.allocate_private(std::max(2 * bytes.size(), least_staging_bytes));
  }
  write(area.start, {reinterpret_cast<const u8*>(bytes.data()), bytes.size()});
  return {area.start, bytes.size()};
}

void Driver::on_interrupt() {
  interrupted_ = true;
  sc_core::sc_pause();
}

void Driver::step() {
  if (!sc_core::sc_pending_activity()) throw std::logic_error("the GPU fell idle without finishing its command");
  // A functional grid does as much in a nanosecond as a timed one in many microseconds.
  const bool functional = is_busy() && launches_.front().functional;
  sc_core::sc_start(sc_core::sc_time(functional ? 10 : 1000, sc_core::SC_NS));
  if (!std::exchange(interrupted_, false)) return;
  access(tlm::TLM_WRITE_COMMAND, HostRegister::interrupt_status,
         interrupt_completed | interrupt_failed | interrupt_started);
  started_ = access(tlm::TLM_READ_COMMAND, HostRegister::started);
  collect_launches();
}

template <class Command>
void Driver::enqueue(Command command, AddressRange reply) {
  while (submitted_ - started_ == queue_entries) step();
  command.header.reply = reply;
  clear({reply.start, sizeof(Reply)});
  write(queue_.start + submitted_ % queue_entries * command_slot_bytes, bytes_of(command));
  access(tlm::TLM_WRITE_COMMAND, HostRegister::doorbell, ++submitted_);
}

std::pair<Reply, std::string> Driver::read_reply(AddressRange place) {
  Reply reply;
  read(place.start, bytes_of(reply));
  std::string message(reply.message_bytes, '\0');
  if (!message.empty()) read(place.start + sizeof reply, {reinterpret_cast<u8*>(message.data()), message.size()});
  return {reply, message};
}

template <class Command>
Reply Driver::submit(Command command) {
  enqueue(command, reply_);
  while (started_ != submitted_) step();
  const auto [reply, message] = read_reply(reply_);
  if (reply.status != Reply::Status::done) throw InputError(message);
  return reply;
}

void Driver::load_segment(const Segment& segment, u64 address, u64 globals_address) {
  clear({address, segment.bytes});
  write(address, segment.initial);
  for (const u64 offset : segment.relocations) {
    u64 pointer = 0;
    read(address + offset, bytes_of(pointer));
    pointer += globals_address;
    write(address + offset, bytes_of(pointer));
  }
}

DeviceModule Driver::load_module(std::string_view text, const std::string& file) {
  const std::string ptx = Place{file}.blame([&] { return library_.link(text); });
  DeviceModule module{Program(ptx, file)};
  const Segment& globals = module.program.globals();
  const Segment& constants = module.program.constants();
  Place{file}.blame([&] {
    if (globals.bytes != 0) module.globals_address = heap_.allocate(globals.bytes);
    module.constants = heap_.allocate_private(constants.bytes);
  });
  load_segment(globals, module.globals_address, module.globals_address);
  load_segment(constants, module.constants.start, module.globals_address);
  module.handle = submit(LoadModuleCommand{.text = stage(text_, std::as_bytes(std::span(ptx))),
                                           .file_name = stage(name_, std::as_bytes(std::span(file)))})
                      .handle;
  return module;
}

void Driver::unload_module(const DeviceModule& module) {
  heap_.free(module.globals_address);
  heap_.free(module.constants.start);
}

u64 Driver::local_bytes(const KernelNeeds& needs) {
  return needs.local_bytes * access(tlm::TLM_READ_COMMAND, HostRegister::resident_threads);
}

DeviceKernel Driver::load_kernel(const DeviceModule& module, std::string_view name, unsigned registers) {
  const Reply reply = submit(LoadKernelCommand{
      .module = module.handle, .name = stage(name_, std::as_bytes(std::span(name))), .registers = registers});
  if (!is_busy()) {
    Place{fmt::format("the local memory of kernel '{}'", name)}.blame(
        [&] { heap_.free(heap_.allocate_private(local_bytes(reply.needs)).start); });
  }
  return {reply.handle, reply.needs, heap_.allocate_private(reply.needs.code_bytes).start, module.globals_address,
          module.constants};
}

LaunchCommand Driver::set_up(const LaunchRequest& request, QueuedLaunch& launch) {
  const auto take = [&](u64 bytes) { return launch.memory.emplace_back(heap_.allocate_private(bytes).start); };
  const auto place = [&](std::span<const std::byte> bytes) {
    const AddressRange range{take(bytes.size()), bytes.size()};
    write(range.start, {reinterpret_cast<const u8*>(bytes.data()), bytes.size()});
    return range;
  };
  const DeviceKernel& kernel = request.kernel;
  const u64 workspace = request.cooperative ? launch.memory.emplace_back(allocate_zeroed(grid_workspace_bytes)) : 0;
  const std::vector<AddressRange> mapped = heap_.mapped();
  launch.reply = {take(launch_reply_bytes), launch_reply_bytes};
  return {
      .kernel = kernel.handle,
      .grid = request.grid,
      .block = request.block,
      .dynamic_shared_bytes = request.dynamic_shared_bytes,
      .flags =
          (request.functional ? LaunchCommand::functional : 0) | (request.cold_caches ? LaunchCommand::cold_caches : 0),
      .max_cycles = request.max_cycles,
      .arguments = place(std::as_bytes(std::span(request.arguments))),
      .constants = kernel.constants,
      .mapped = place(std::as_bytes(std::span(mapped))),
      .globals_address = kernel.globals_address,
      .code_address = kernel.code_address,
      .local_address = take(local_bytes(kernel.needs)),
      .workspace_address = workspace,
  };
}

void Driver::release(const QueuedLaunch& launch) {
  for (const u64 start : launch.memory) heap_.free(start);
}

void Driver::start(const LaunchRequest& request, const LaunchWatcher& watcher) {
  while (true) {
    QueuedLaunch launch{watcher, request.functional};
    try {
      const LaunchCommand command = set_up(request, launch);
      enqueue(command, launch.reply);
      launch.number = submitted_ - 1;
      launches_.push_back(std::move(launch));
      return;
    } catch (const InputError&) {
      release(launch);
      if (!is_busy()) throw;
    }
    // The others will give their memory back.
    while (is_busy()) step();
  }
}

void Driver::collect_launches() {
  for (auto launch = launches_.begin(); launch != launches_.end() && launch->number < started_;) {
    if (launch->watcher.started) std::exchange(launch->watcher.started, nullptr)();
    auto [reply, message] = read_reply(launch->reply);
    if (reply.status == Reply::Status{}) {
      ++launch;
      continue;
    }
    release(*launch);
    const auto ended = std::move(launch->watcher.ended);
    launch = launches_.erase(launch);

    LaunchOutcome outcome{reply.status, reply.cycles, std::move(message)};
    if (!is_busy() || reply.status != Reply::Status::done) outcome.failed_assertion = library_.flush();
    if (outcome.failed_assertion) outcome.failure = "a kernel failed an assertion";
    ended(outcome);
  }
}

Cycle Driver::launch(const LaunchRequest& request, const Poll& poll) {
  std::optional<LaunchOutcome> outcome;
  start(request, {.ended = [&](const LaunchOutcome& ended) { outcome = ended; }});
  while (!outcome) {
    step();
    if (poll) poll();
  }
  if (outcome->status == Reply::Status::refused) throw InputError(outcome->failure);
  if (!outcome->failure.empty()) throw ProgramFault(outcome->failure);
  return outcome->cycles;
}

}  // namespace heddle
