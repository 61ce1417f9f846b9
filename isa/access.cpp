// Where the lanes of a memory instruction go, and whether they may.
#include "isa/access.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/block.h"
#include "isa/host_vectors.h"

namespace heddle {
namespace {

using Action = MemoryOp::Action;

constexpr Row no_address{};
constexpr std::array space_names{"generic", "global", "shared", "local", "constant"};
constexpr std::array action_names{"load", "store", "atomic", "matrix load", "matrix store", "async copy", "prefetch"};

bool is_matrix_access(const MemoryOp& op) {
  return op.action == Action::load_matrix || op.action == Action::store_matrix;
}

unsigned access_bytes(const MemoryOp& op) {
  if (op.action == Action::prefetch) return 1;
  if (op.action == Action::atomic) return bytes_of(op.atomic.type);
  return is_matrix_access(op) ? matrix_row_bytes : op.bytes;
}

bool covers(AddressRange range, u64 address, u64 bytes) {
  return address - range.start < range.bytes && range.bytes - (address - range.start) >= bytes;
}

/// The part of a space that `address` belongs to if it is valid. For one that is not, the nearest part below it.
AddressRange range_around(const Launch& launch, Space space, u64 address) {
  if (space == Space::shared) return {0, launch.shared_bytes()};
  if (space == Space::local) return {0, launch.kernel->local_bytes};
  if (space == Space::constant) {
    if (address < parameters_in_constant_space) return {0, launch.constant_segment.size()};
    return {parameters_in_constant_space, launch.arguments.size()};
  }
  const auto above = std::ranges::upper_bound(launch.mapped, address, {}, &AddressRange::start);
  return above == launch.mapped.begin() ? AddressRange{} : above[-1];
}

std::string out_of_bounds(Space space, AddressRange range, u64 address) {
  if (space != Space::global) {
    return fmt::format("is out of bounds: the {} has {} bytes there", space == Space::shared ? "block" : "thread",
                       range.bytes);
  }
  if (range.bytes == 0) return "is out of bounds: it lies below every allocation";
  return fmt::format("is out of bounds: it is byte {} of the {}-byte allocation at {:#x}", address - range.start,
                     range.bytes, range.start);
}

/// One lane's access, for the cases that are checked lane by lane.
struct LaneAccess {
  unsigned lane;
  Space space;
  u64 address;
  unsigned alignment;
  unsigned bytes;
};

/// Throws unless the access is valid or a prefetch; returns whether it is valid.
bool check_lane(const Warp& warp, const Instruction& instruction, const LaneAccess& access) {
  const Action action = instruction.memory.action;
  const AddressRange range = range_around(warp.block->launch(), access.space, access.address);
  const bool aligned = access.address % access.alignment == 0;
  if (aligned && covers(range, access.address, access.bytes)) return true;
  if (action == Action::prefetch) return false;
  raise_fault(warp, instruction, access.lane,
              fmt::format("{}-byte {} at {} address {:#x} {}", access.alignment, action_names[unsigned(action)],
                          space_names[unsigned(access.space)], access.address,
                          aligned ? out_of_bounds(access.space, range, access.address) : "is misaligned"));
}

/// The slow path: for lanes in several allocations, and to find the lane at fault. Returns the valid lanes.
[[gnu::noinline]] LaneMask check_each_lane(const Warp& warp, const Instruction& instruction, Space space,
                                           LaneMask lanes, const LaneAddresses& addresses) {
  const unsigned bytes = access_bytes(instruction.memory);
  for (const unsigned lane : SetBits{lanes}) {
    if (!check_lane(warp, instruction, {lane, space, addresses[lane], bytes, bytes})) lanes &= ~lane_bits[lane];
  }
  return lanes;
}

/// An address as the two rows of its words. Checks on words take half the vector instructions of those on u64.
struct SplitAddresses {
  Row low;
  Row high;
};

/// Whether all `lanes` are aligned and lie in the range of the first, and that less than 4 GiB from its start.
bool all_in_one_range(const Launch& launch, Space space, LaneMask lanes, const SplitAddresses& split, unsigned bytes) {
  const unsigned first = std::countr_zero(lanes);
  const u64 address = u64{split.high[first]} << 32 | split.low[first];
  const AddressRange range = range_around(launch, space, address);
  if (!covers(range, address, bytes)) return false;
  // Clip the range to the 4 GiB that share the first lane's upper word.
  const u32 least = u32(std::max(range.start, address >> 32 << 32));
  const u32 span = u32(std::min(range.start + range.bytes - bytes, address | ~u32{0})) - least;
  const LaneMask good = lanes_where([&](unsigned lane) {
    const u32 stray_bits = (split.high[lane] ^ split.high[first]) | (split.low[lane] & (bytes - 1));
    return (stray_bits | u32{split.low[lane] - least > span}) == 0;
  });
  return (lanes & ~good) == 0;
}

void form_addresses(const Warp& warp, const Instruction& instruction, SplitAddresses& split) {
  const Operand base = instruction.sources[0];
  const Row* low = base.kind == Operand::Kind::none ? &no_address : warp.rows(base);
  const u32 offset = instruction.memory.offset;
  for (unsigned lane = 0; lane < warp_size; ++lane) split.low[lane] = (*low)[lane] + offset;
  if (instruction.memory.space > Space::global) {
    split.high = {};
    return;
  }
  const Row* high = base.rows == 2 ? low + 1 : &no_address;
  const u32 sign = instruction.memory.offset >> 31;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    split.high[lane] = (*high)[lane] + sign + u32{split.low[lane] < offset};
  }
}

/// Takes the lanes whose generic address lies in a window out of it.
LaneMask leave_window(u64 window, LaneMask lanes, SplitAddresses& split) {
  const LaneMask inside = lanes & lanes_where([&](unsigned lane) { return split.high[lane] == u32(window >> 32); });
  for (const unsigned lane : SetBits{inside}) split.high[lane] = 0;
  return inside;
}

/// Sorts generic addresses by their space, and faults where the instruction does not apply to that space.
void sort_into_spaces(const Warp& warp, const Instruction& instruction, LaneMask lanes, SplitAddresses& split,
                      Access& access) {
  access.shared = leave_window(shared_window, lanes, split);
  access.local = leave_window(local_window, lanes, split);
  access.constant = leave_window(constant_window, lanes, split);
  access.global = lanes & ~(access.shared | access.local | access.constant);

  const Action action = instruction.memory.action;
  LaneMask refused = action == Action::load || action == Action::prefetch ? 0 : access.constant;
  if (action != Action::load && action != Action::store && action != Action::prefetch) refused |= access.local;
  if (is_matrix_access(instruction.memory)) refused |= access.global;
  if (refused == 0) return;
  const unsigned lane = std::countr_zero(refused);
  raise_fault(warp, instruction, lane,
              fmt::format("{} at address {:#x} of a space that does not allow it", action_names[unsigned(action)],
                          u64{split.high[lane]} << 32 | split.low[lane]));
}

void resolve_lanes(const Warp& warp, const Instruction& instruction, LaneMask lanes, Access& access) {
  SplitAddresses split;
  form_addresses(warp, instruction, split);
  const Space named = instruction.memory.space;
  access.global = named == Space::global ? lanes : 0;
  access.shared = named == Space::shared ? lanes : 0;
  access.local = named == Space::local ? lanes : 0;
  access.constant = named == Space::constant ? lanes : 0;
  if (named == Space::generic) sort_into_spaces(warp, instruction, lanes, split, access);
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    access.addresses[lane] = u64{split.high[lane]} << 32 | split.low[lane];
  }

  const unsigned bytes = access_bytes(instruction.memory);
  const auto check = [&](Space space, LaneMask& there) {
    if (there == 0 || all_in_one_range(warp.block->launch(), space, there, split, bytes)) return;
    there = check_each_lane(warp, instruction, space, there, access.addresses);
  };
  check(Space::global, access.global);
  check(Space::shared, access.shared);
  check(Space::local, access.local);
  check(Space::constant, access.constant);
}

/// A cp.async reads only as many bytes as its last source says, and its address matters only if that is any.
[[gnu::noinline]] void resolve_partial_copy(const Warp& warp, const Instruction& instruction, LaneMask lanes,
                                            Access& access) {
  Vectorised<resolve_lanes>::best(warp, instruction, 0, access);
  const Row& counts = *warp.rows(instruction.sources[2]);
  const unsigned bytes = instruction.memory.bytes;
  for (const unsigned lane : SetBits{lanes}) {
    if (counts[lane] == 0) continue;
    check_lane(warp, instruction, {lane, Space::global, access.addresses[lane], bytes, std::min(counts[lane], bytes)});
    access.global |= lane_bits[lane];
  }
}

}  // namespace

void resolve(const Warp& warp, const Instruction& instruction, LaneMask lanes, Access& access) {
  const MemoryOp& op = instruction.memory;
  if (op.action == Action::async_copy && instruction.sources[2].kind != Operand::Kind::none) {
    resolve_partial_copy(warp, instruction, lanes, access);
    return;
  }
  if (is_matrix_access(op) && lanes != 0) {
    const unsigned matrices = (op.action == Action::load_matrix ? instruction.results[0] : instruction.sources[1]).rows;
    lanes = LaneMask((u64{1} << matrices * matrix_rows) - 1);
  }
  Vectorised<resolve_lanes>::best(warp, instruction, lanes, access);
}

void resolve_copy(const Warp& warp, const Instruction& instruction, LaneMask lanes, CopyDestination& destination) {
  const unsigned bytes = instruction.memory.bytes;
  const Operand base = instruction.sources[1];
  const Operand counts = instruction.sources[2];
  const Row& addresses = base.kind == Operand::Kind::none ? no_address : *warp.rows(base);
  const AddressRange shared{0, warp.block->launch().shared_bytes()};
  for (const unsigned lane : SetBits{lanes}) {
    const u32 address = addresses[lane] + instruction.memory.shared_offset;
    if ((address & (bytes - 1)) != 0 || !covers(shared, address, bytes)) {
      check_lane(warp, instruction, {lane, Space::shared, address, bytes, bytes});
    }
    destination.addresses[lane] = address;
    destination.read_bytes[lane] =
        counts.kind == Operand::Kind::none ? bytes : std::min((*warp.rows(counts))[lane], bytes);
  }
}

}  // namespace heddle
