// The data movement that access.h declares: between memory and the rows of a warp.
#include <cstring>

#include "isa/access.h"
#include "isa/host_vectors.h"

namespace heddle {
namespace {

u8* cell_at(MemoryView memory, u64 address) { return memory.bytes + (address - memory.address); }

/// Whether each lane's address is `stride` bytes above that of the lane before.
bool has_stride(const LaneAddresses& addresses, u64 stride) {
  u64 differences = 0;
  u64 expected = addresses[0];
  for (const u64 address : addresses) {
    differences |= address ^ expected;
    expected += stride;
  }
  return differences == 0;
}

/// What a whole warp moves, as it would lie in contiguous memory.
template <class Element, unsigned Count>
struct alignas(64) Packed : std::array<Element, std::size_t{warp_size} * Count> {};

/// Loads `Count` elements for each lane, one into each row.
template <class Element, unsigned Count>
void load_elements(LaneMask lanes, const LaneAddresses& addresses, MemoryView memory, Row* __restrict results) {
  constexpr unsigned bytes = Count * sizeof(Element);
  std::array<Element, Count> elements;
  if (lanes != all_lanes) {
    for (const unsigned lane : SetBits{lanes}) {
      std::memcpy(&elements, cell_at(memory, addresses[lane]), bytes);
      for (unsigned row = 0; row < Count; ++row) results[row][lane] = u32(elements[row]);
    }
    return;
  }
  const u64 reach = addresses.back() - addresses[0];
  if (reach == 0 && has_stride(addresses, 0)) {
    std::memcpy(&elements, cell_at(memory, addresses[0]), bytes);
    for (unsigned row = 0; row < Count; ++row) results[row].fill(u32(elements[row]));
    return;
  }
  Packed<Element, Count> packed;
  if (reach == u64{bytes} * (warp_size - 1) && has_stride(addresses, bytes)) {
    std::memcpy(&packed, cell_at(memory, addresses[0]), std::size_t{bytes} * warp_size);
  } else {
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      std::memcpy(&packed[lane * Count], cell_at(memory, addresses[lane]), bytes);
    }
  }
  for (unsigned lane = 0; lane < warp_size; ++lane) {
#pragma GCC unroll 4
    for (unsigned row = 0; row < Count; ++row) results[row][lane] = u32(packed[lane * Count + row]);
  }
}

template <class Element, unsigned Count>
void store_elements(LaneMask lanes, const LaneAddresses& addresses, MemoryView memory, const Row* data) {
  constexpr unsigned bytes = Count * sizeof(Element);
  Packed<Element, Count> packed;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
#pragma GCC unroll 4
    for (unsigned row = 0; row < Count; ++row) packed[lane * Count + row] = Element(data[row][lane]);
  }
  if (lanes == all_lanes && has_stride(addresses, bytes)) {
    std::memcpy(cell_at(memory, addresses[0]), &packed, std::size_t{bytes} * warp_size);
    return;
  }
  for (const unsigned lane : SetBits{lanes})
    std::memcpy(cell_at(memory, addresses[lane]), &packed[lane * Count], bytes);
}

// A matrix in a register is its rows one after another, four lanes to each.
void load_matrices(const MemoryOp& op, LaneMask lanes, const LaneAddresses& addresses, MemoryView memory,
                   Row* results) {
  const unsigned rows = std::popcount(lanes);
  for (unsigned row = 0; row < rows; ++row) {
    std::memcpy(&results[row / matrix_rows][row % matrix_rows * 4], cell_at(memory, addresses[row]), matrix_row_bytes);
  }
  for (unsigned matrix = 0; op.transpose && matrix < rows / matrix_rows; ++matrix) {
    results[matrix] = transposed(results[matrix]);
  }
}

void store_matrices(const MemoryOp& op, LaneMask lanes, const LaneAddresses& addresses, MemoryView memory,
                    const Row* data) {
  for (unsigned matrix = 0; matrix < std::popcount(lanes) / matrix_rows; ++matrix) {
    const Row values = op.transpose ? transposed(data[matrix]) : data[matrix];
    for (std::size_t row = 0; row < matrix_rows; ++row) {
      std::memcpy(cell_at(memory, addresses[matrix * matrix_rows + row]), &values[row * 4], matrix_row_bytes);
    }
  }
}

void load_any(const MemoryOp& op, LaneMask lanes, const LaneAddresses& addresses, MemoryView memory, Row* results) {
  if (op.action == MemoryOp::Action::load_matrix) return load_matrices(op, lanes, addresses, memory, results);
  if (op.bytes == 4) return load_elements<u32, 1>(lanes, addresses, memory, results);
  if (op.bytes == 16) return load_elements<u32, 4>(lanes, addresses, memory, results);
  if (op.bytes == 8) return load_elements<u32, 2>(lanes, addresses, memory, results);
  if (op.bytes == 2 && op.sign_extend) return load_elements<s16, 1>(lanes, addresses, memory, results);
  if (op.bytes == 2) return load_elements<u16, 1>(lanes, addresses, memory, results);
  if (op.sign_extend) return load_elements<s8, 1>(lanes, addresses, memory, results);
  load_elements<u8, 1>(lanes, addresses, memory, results);
}

void store_any(const MemoryOp& op, LaneMask lanes, const LaneAddresses& addresses, MemoryView memory, const Row* data) {
  if (op.action == MemoryOp::Action::store_matrix) return store_matrices(op, lanes, addresses, memory, data);
  if (op.bytes == 4) return store_elements<u32, 1>(lanes, addresses, memory, data);
  if (op.bytes == 16) return store_elements<u32, 4>(lanes, addresses, memory, data);
  if (op.bytes == 8) return store_elements<u32, 2>(lanes, addresses, memory, data);
  if (op.bytes == 2) return store_elements<u16, 1>(lanes, addresses, memory, data);
  store_elements<u8, 1>(lanes, addresses, memory, data);
}

}  // namespace

void load_lanes(const MemoryOp& op, LaneMask lanes, const LaneAddresses& addresses, MemoryView memory, Row* results) {
  Vectorised<load_any>::best(op, lanes, addresses, memory, results);
}

void store_lanes(const MemoryOp& op, LaneMask lanes, const LaneAddresses& addresses, MemoryView memory,
                 const Row* data) {
  Vectorised<store_any>::best(op, lanes, addresses, memory, data);
}

void update_lanes(const MemoryOp& op, LaneMask lanes, const LaneAddresses& addresses, MemoryView memory,
                  const Row* operands, const Row* compares, Row* results) {
  const bool wide = bytes_of(op.atomic.type) == 8;
  for (const unsigned lane : SetBits{lanes}) {
    const u64 old = apply_atomic(op.atomic, cell_at(memory, addresses[lane]), lane_value(operands, lane, wide),
                                 lane_value(compares, lane, wide));
    set_lane_value(results, lane, wide, old);
  }
}

}  // namespace heddle
