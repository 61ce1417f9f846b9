#include "isa/operations/lanewise.h"

namespace heddle {
namespace {

constexpr std::array<Row, 2> zero_rows{};

void negate_integer(const Row* from, unsigned rows, Row* __restrict to) {
  for (unsigned lane = 0; lane < warp_size; ++lane) to[0][lane] = -from[0][lane];
  if (rows == 1) return;
  for (unsigned lane = 0; lane < warp_size; ++lane) to[1][lane] = ~from[1][lane] + u32{from[0][lane] == 0};
}

void modify_floats(const Row* from, Operand source, OperandType type, Row* __restrict to) {
  using enum OperandType::Class;
  const u32 signs = type.type == f32 || type.type == f64 ? f32_sign : 0x80008000;
  const u32 keep = source.absolute ? ~signs : ~0U;
  const u32 flip = source.negate ? signs : 0;
  const unsigned top = type.rows - 1;
  if (top != 0) copy_row(to[0], from[0]);
  for (unsigned lane = 0; lane < warp_size; ++lane) to[top][lane] = (from[top][lane] & keep) ^ flip;
}

void blend(Row* __restrict to, const Row* from, unsigned rows, LaneMask lanes) {
  for (unsigned row = 0; row < rows; ++row) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      to[row][lane] = choose((lanes & lane_bits[lane]) == 0, to[row][lane], from[row][lane]);
    }
  }
}

}  // namespace

const Row* modified_rows(const Warp& warp, Operand source, OperandType type, Row* scratch) {
  if (source.kind == Operand::Kind::none) return zero_rows.data();
  if (type.type == OperandType::Class::integer || type.type == OperandType::Class::bits) {
    Vectorised<negate_integer>::best(warp.rows(source), type.rows, scratch);
  } else {
    Vectorised<modify_floats>::best(warp.rows(source), source, type, scratch);
  }
  return scratch;
}

void blend_rows(Row* to, const Row* from, unsigned rows, LaneMask lanes) {
  Vectorised<blend>::best(to, from, rows, lanes);
}

}  // namespace heddle
