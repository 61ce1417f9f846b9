#include "modules/command_processor.h"

#include <fmt/core.h>

#include <cstring>

#include "modules/firmware.h"
#include "support/error.h"

namespace heddle {

void CommandProcessorConfig::describe(Parameters& p) {
  p.add("launch_cycles", launch_cycles, {0, 1'000'000}, "the fixed cost of a launch, before its first block is issued");
  p.add("host_access_cycles", host_access_cycles, {1, 100'000}, "a host's access to a register or to device memory");
}

CommandProcessor::CommandProcessor(const sc_core::sc_module_name& name, const CommandProcessorConfig& config,
                                   ClockDomain& sm_clock, const Target& target, const SmResources& resources,
                                   unsigned sm_count)
    : sc_module(name),
      tick_(sm_clock, [this] { tick(); }),
      from_host_("host", tick_, {.entries = 16, .latency_cycles = config.host_access_cycles}, *this),
      config_(config),
      firmware_(std::make_unique<Firmware>(
          Firmware::Chip{target, resources, sm_count, sm_clock.megahertz()}, [this](u64 address, std::span<u8> bytes) {
            return debug_access(to_memory.target(), tlm::TLM_READ_COMMAND, address, bytes);
          })) {
  value_of(HostRegister::identity) = device_identity;
  value_of(HostRegister::resident_threads) = u64{sm_count} * resources.warps * warp_size;
  SC_METHOD(drive_interrupt);
  sensitive << interrupt_changed_;
}

CommandProcessor::~CommandProcessor() = default;

// A signal takes one writer, and the registers change in the host's processes as well as in ours.
void CommandProcessor::drive_interrupt() {
  interrupt.write((value_of(HostRegister::interrupt_status) & value_of(HostRegister::interrupt_enable)) != 0);
}

void CommandProcessor::blocking(Transaction& transaction, sc_core::sc_time& delay) {
  transaction.set_response_status(access(transaction));
  delay += tick_.clock().duration(config_.host_access_cycles);
}

unsigned CommandProcessor::debug(Transaction& transaction) {
  const u64 address = transaction.get_address();
  if (address < aperture_base) {
    return transaction.is_read() && access_register(transaction) == tlm::TLM_OK_RESPONSE ? host_register_bytes : 0;
  }
  transaction.set_address(address - aperture_base);
  const unsigned moved = to_memory.target().transport_dbg(transaction);
  transaction.set_address(address);
  return moved;
}

tlm::tlm_response_status CommandProcessor::access(Transaction& transaction) {
  if (!transaction.is_read() && !transaction.is_write()) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  if (transaction.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (transaction.get_streaming_width() < transaction.get_data_length()) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (transaction.get_address() < aperture_base) return access_register(transaction);
  const bool moved =
      debug_access(to_memory.target(), transaction.get_command(), transaction.get_address() - aperture_base,
                   {transaction.get_data_ptr(), transaction.get_data_length()});
  return moved ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE;
}

tlm::tlm_response_status CommandProcessor::access_register(Transaction& transaction) {
  const u64 index = transaction.get_address() / host_register_bytes;
  if (index >= registers_.size() || transaction.get_address() % host_register_bytes != 0) {
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  }
  if (transaction.get_data_length() != host_register_bytes) return tlm::TLM_BURST_ERROR_RESPONSE;
  u64& value = registers_.at(index);
  if (transaction.is_read()) {
    std::memcpy(transaction.get_data_ptr(), &value, sizeof value);
    return tlm::TLM_OK_RESPONSE;
  }

  using enum HostRegisterInfo::Access;
  const auto kind = host_registers.at(index).access;
  if (kind == read_only) return tlm::TLM_COMMAND_ERROR_RESPONSE;
  u64 written = 0;
  std::memcpy(&written, transaction.get_data_ptr(), sizeof written);
  value = kind == write_one_to_clear ? value & ~written : written;
  interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
  tick_.wake_next();
  return tlm::TLM_OK_RESPONSE;
}

void CommandProcessor::tick() {
  serve_host();
  take_ended_grid();
  const bool submitted = value_of(HostRegister::started) < value_of(HostRegister::doorbell);
  if (starting_ == nullptr && submitted && value_of(HostRegister::queue_entries) != 0 && start_command()) {
    ++value_of(HostRegister::started);
  }
  if (starting_ != nullptr) send_grid();
}

void CommandProcessor::serve_host() {
  if (from_host_.peek() == nullptr || !from_host_.can_send()) return;
  Transaction& request = from_host_.take();
  request.set_response_status(access(request));
  from_host_.send(request);
  tick_.wake_at(from_host_.next_arrival());
}

bool CommandProcessor::start_command() {
  const u64 slot = value_of(HostRegister::queue_address) +
                   value_of(HostRegister::started) % value_of(HostRegister::queue_entries) * command_slot_bytes;
  CommandHeader header;
  try {
    header = firmware_->fetch<CommandHeader>(slot);
    switch (header.opcode) {
      case CommandHeader::Opcode::load_module:
        complete(header.reply, firmware_->load(firmware_->fetch<LoadModuleCommand>(slot)));
        break;
      case CommandHeader::Opcode::load_kernel:
        complete(header.reply, firmware_->load(firmware_->fetch<LoadKernelCommand>(slot)));
        break;
      case CommandHeader::Opcode::launch:
        start_launch(firmware_->fetch<LaunchCommand>(slot));
        return false;
      default:
        throw InputError(fmt::format("no command has the opcode {}", static_cast<u64>(header.opcode)));
    }
  } catch (const InputError& error) {
    complete(header.reply, {.status = Reply::Status::refused}, error.what());
  }
  return true;
}

void CommandProcessor::start_launch(const LaunchCommand& command) {
  const bool functional = (command.flags & LaunchCommand::functional) != 0;
  const bool cold = (command.flags & LaunchCommand::cold_caches) != 0;
  if (running_grids_ != 0 && (cold || functional != running_functional_)) return;

  auto launch = firmware_->prepare(command);
  starting_ = &grids_.take();
  starting_->set_command(tlm::TLM_IGNORE_COMMAND);
  starting_->set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  starting_->reply = command.header.reply;
  starting_->fetched_at = tick_.now();
  GridWork& work = starting_->extension = {};
  work.launch = std::move(launch);
  work.functional = running_functional_ = functional;
  work.cold = cold;
  work.max_cycles = command.max_cycles;

  // A functional grid reaches memory directly, behind the caches' backs.
  if (running_grids_ == 0 && (cold || functional)) maintain_caches(to_memory.target(), true);
  // Such grids have no timing. The short wait lets most end before the next begins, which keeps their counts apart.
  constexpr unsigned functional_launch_cycles = 64;
  starting_->send_at = tick_.now() + (functional ? functional_launch_cycles : config_.launch_cycles);
  tick_.wake_at(starting_->send_at);
}

void CommandProcessor::send_grid() {
  if (tick_.now() < starting_->send_at || !to_gigathread.can_send()) return;
  to_gigathread.send(*std::exchange(starting_, nullptr));
  ++running_grids_;
  ++value_of(HostRegister::started);
  raise(interrupt_started);
}

void CommandProcessor::take_ended_grid() {
  if (to_gigathread.peek() == nullptr) return;
  auto& grid = static_cast<Grid&>(to_gigathread.take());
  const std::string& failure = grid.extension.failure;
  const auto status = failure.empty() ? Reply::Status::done : Reply::Status::faulted;
  complete(grid.reply, {.status = status, .cycles = tick_.now() - grid.fetched_at}, failure);
  --running_grids_;
  grid.release();
}

void CommandProcessor::raise(u64 causes) {
  value_of(HostRegister::interrupt_status) |= causes;
  interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
  tick_.wake_next();
}

void CommandProcessor::complete(AddressRange destination, Reply reply, std::string_view message) {
  bool delivered = false;
  if (destination.bytes >= sizeof reply) {
    message = message.substr(0, destination.bytes - sizeof reply);
    reply.message_bytes = message.size();
    std::vector<u8> record(sizeof reply + message.size());
    std::memcpy(record.data(), &reply, sizeof reply);
    std::ranges::copy(message, record.begin() + sizeof reply);
    delivered = debug_access(to_memory.target(), tlm::TLM_WRITE_COMMAND, destination.start, record);
  }
  const bool succeeded = delivered && reply.status == Reply::Status::done;
  ++value_of(HostRegister::completed);
  raise(interrupt_completed | (succeeded ? 0 : interrupt_failed));
}

}  // namespace heddle
