// Moves, logic, shifts and bit fields.
#include <algorithm>

#include "isa/operations/lanewise.h"

namespace heddle {
namespace {

template <class T>
constexpr u32 width_of = 8 * sizeof(T);

/// Bit 4a + 2b + c of `table` is the result for the bits a, b and c.
u32 look_up_bits(u32 a, u32 b, u32 c, Uniform table) {
  const auto pick = [](u32 selector, u32 set, u32 clear) { return clear ^ ((set ^ clear) & selector); };
  const auto by_c = [&](unsigned at) { return pick(c, -(table.bits >> (at + 1) & 1), -(table.bits >> at & 1)); };
  return pick(a, pick(b, by_c(6), by_c(4)), pick(b, by_c(2), by_c(0)));
}

Flagged<u32> look_up_and_test(u32 a, u32 b, u32 c, Uniform table) {
  const u32 bits = look_up_bits(a, b, c, table);
  return {bits, bits != 0};
}

Flagged<u32> look_up_and_combine(Modifiers m, u32 a, u32 b, u32 c, Uniform table, bool other) {
  const auto [bits, any] = look_up_and_test(a, b, c, table);
  return {bits, combine(m, u32{any}, u32{other}) != 0};
}

/// Predicate logic works on all lanes at once. `Table` is as for lop3.
template <int Table = -1>
void predicate_logic(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const auto mask = [&](unsigned index) { return Source<bool>::mask_of(warp, instruction.sources[index]); };
  const u32 table = Table < 0 ? (*warp.rows(instruction.sources[3]))[0] : Table;
  warp.set_predicate(instruction.results[0], lanes, look_up_bits(mask(0), mask(1), mask(2), {table}));
}

template <int Table, class... Sources>
constexpr Implementation on_predicates{predicate_logic<Table>, predicate_logic<Table>, operand_types<bool>,
                                       operand_types<Sources...>};

template <class T>
T shift_left(T a, u32 count) {
  return count < width_of<T> ? T(a << (count % width_of<T>)) : T{0};
}

template <class T>
T shift_right(T a, u32 count) {
  const T shifted = a >> std::min(count, width_of<T> - 1);
  return std::is_signed_v<T> || count < width_of<T> ? shifted : T{0};
}

u32 funnel_count(Modifiers m, u32 count) { return std::min(count & (m.wrap != 0 ? 31U : ~0U), 32U); }
u32 funnel_left(Modifiers m, u32 low, u32 high, u32 count) {
  return shift_left(high, funnel_count(m, count)) | shift_right(low, 32 - funnel_count(m, count));
}
u32 funnel_right(Modifiers m, u32 low, u32 high, u32 count) {
  return shift_right(low, funnel_count(m, count)) | shift_left(high, 32 - funnel_count(m, count));
}

template <class T>
T low_ones(u32 count) {
  return ~shift_left(T(~T{0}), count);
}

/// The manual takes positions and lengths modulo 256. An H100 does so at 32 bits only.
template <class T>
u32 field_number(u32 number) {
  return sizeof(T) == 4 ? number & 0xff : std::min(number, 0xffU);
}

template <class T>
T extract_field(Modifiers m, T a, u32 position, u32 length) {
  position = field_number<T>(position);
  length = field_number<T>(length);
  const T inside = low_ones<T>(length) & shift_right(T(~T{0}), position);
  const T top_bit = a >> std::min(position + length - 1, width_of<T> - 1) & T{is_signed(m.first)} & T{length != 0};
  return (shift_right(a, position) & inside) | (-top_bit & ~inside);
}

template <class T>
T insert_field(T field, T base, u32 position, u32 length) {
  const T mask = shift_left(low_ones<T>(field_number<T>(length)), field_number<T>(position));
  return (shift_left(field, field_number<T>(position)) & mask) | (base & ~mask);
}

/// Swaps ever smaller halves.
template <class T>
T reversed(T a) {
  T mask = ~T{0};
#pragma GCC unroll 6
  for (u32 half = width_of<T> / 2; half != 0; half /= 2) {
    mask ^= mask << half;
    a = (a >> half & mask) | (a << half & ~mask);
  }
  return a;
}

/// The highest bit that is not a sign; with the choice, its distance from the top.
template <class T>
u32 find_highest(Modifiers m, T a) {
  const T bits = is_signed(m.first) && a >> (width_of<T> - 1) != 0 ? ~a : a;
  if (bits == 0) return ~0U;
  return m.choice != 0 ? std::countl_zero(bits) : std::bit_width(bits) - 1;
}

u32 find_nth_set(u32 mask, u32 base, s32 offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~0U;
  const s32 step = offset > 0 ? 1 : -1;
  for (u32 position = base; position < 32; position += step) {
    if ((mask >> position & 1) != 0) offset -= step;
    if (offset == 0) return position;
  }
  return ~0U;
}

u32 bit_mask(Modifiers m, u32 position, u32 length) {
  return shift_left(low_ones<u32>(funnel_count(m, length)), funnel_count(m, position));
}

u32 extend_from(Modifiers m, u32 a, u32 count) {
  const u32 bits = funnel_count(m, count);
  return bits == 0 ? 0 : u32(extend(a, bits, is_signed(m.first)));
}

/// Each nibble of `selectors` names a byte of {b, a}; its top bit asks for that byte's sign instead.
u32 permute(u32 a, u32 b, u32 selectors) {
  const auto byte = [=](unsigned index) {
    const u32 selector = selectors >> 4 * index;
    const u32 value = choose((selector & 4) != 0, b, a) >> (selector & 3) * 8;
    return (choose((selector & 8) != 0, -(value >> 7 & 1), value) & 0xff) << 8 * index;
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

u32 permute_in_mode(Modifiers m, u32 a, u32 b, u32 selector) {
  constexpr u32 selectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543},  // f4e
      {0x5670, 0x6701, 0x7012, 0x0123},  // b4e
      {0x0000, 0x1111, 0x2222, 0x3333},  // rc8
      {0x3210, 0x3211, 0x3222, 0x3333},  // ecl
      {0x0000, 0x1110, 0x2210, 0x3210},  // ecr
      {0x1010, 0x3232, 0x1010, 0x3232},  // rc16
  };
  return permute(a, b, selectors[m.choice - 1][selector & 3]);
}

// clang-format off
constexpr Form bit_table[] = {
    {"mov ANY32|f16x2|bf16x2", Pipe::alu, lanewise<[](u32 a) { return a; }>},
    {"mov ANY64", Pipe::alu, lanewise<[](u64 a) { return a; }>},
    {"mov b16|u16|f16|bf16", Pipe::alu, lanewise<[](u16 a) { return a; }>},
    {"mov s16", Pipe::alu, scalar<[](s16 a) { return a; }>},

    {"mov pred", Pipe::alu, on_predicates<0xf0, bool>},
    {"not pred", Pipe::alu, on_predicates<0x0f, bool>},
    {"and pred", Pipe::alu, on_predicates<0xc0, bool, bool>},
    {"or pred", Pipe::alu, on_predicates<0xfc, bool, bool>},
    {"xor pred", Pipe::alu, on_predicates<0x3c, bool, bool>},
    {"plop3 pred", Pipe::alu, on_predicates<-1, bool, bool, bool, Uniform>},

    {"and b16", Pipe::alu, scalar<[](u32 a, u32 b) { return u16(a & b); }>},
    {"and b32", Pipe::alu, lanewise<[](u32 a, u32 b) { return a & b; }>},
    {"and b64", Pipe::alu, scalar<[](u64 a, u64 b) { return a & b; }>},
    {"or b16", Pipe::alu, scalar<[](u32 a, u32 b) { return u16(a | b); }>},
    {"or b32", Pipe::alu, lanewise<[](u32 a, u32 b) { return a | b; }>},
    {"or b64", Pipe::alu, scalar<[](u64 a, u64 b) { return a | b; }>},
    {"xor b16", Pipe::alu, scalar<[](u32 a, u32 b) { return u16(a ^ b); }>},
    {"xor b32", Pipe::alu, lanewise<[](u32 a, u32 b) { return a ^ b; }>},
    {"xor b64", Pipe::alu, scalar<[](u64 a, u64 b) { return a ^ b; }>},
    {"not b16", Pipe::alu, scalar<[](u32 a) { return u16(~a); }>},
    {"not b32", Pipe::alu, lanewise<[](u32 a) { return ~a; }>},
    {"not b64", Pipe::alu, scalar<[](u64 a) { return ~a; }>},
    {"cnot b16", Pipe::alu, scalar<[](u16 a) { return u16{a == 0}; }>},
    {"cnot b32", Pipe::alu, scalar<[](u32 a) { return u32{a == 0}; }>},
    {"cnot b64", Pipe::alu, scalar<[](u64 a) { return u64{a == 0}; }>},
    {"lop3 b32", Pipe::alu, lanewise<look_up_bits>},
    {"lop3 test b32", Pipe::alu, lanewise<look_up_and_test>},
    {"lop3 and|or b32", Pipe::alu, scalar<look_up_and_combine>},

    {"shl b16", Pipe::alu, scalar<shift_left<u16>>},
    {"shl b32", Pipe::alu, lanewise<shift_left<u32>>},
    {"shl b64", Pipe::alu, lanewise<shift_left<u64>>},
    {"shr b16|u16", Pipe::alu, scalar<shift_right<u16>>},   {"shr s16", Pipe::alu, scalar<shift_right<s16>>},
    {"shr b32|u32", Pipe::alu, lanewise<shift_right<u32>>}, {"shr s32", Pipe::alu, lanewise<shift_right<s32>>},
    {"shr b64|u64", Pipe::alu, scalar<shift_right<u64>>},   {"shr s64", Pipe::alu, scalar<shift_right<s64>>},
    {"shf l clamp|wrap b32", Pipe::alu, lanewise<funnel_left>},
    {"shf r clamp|wrap b32", Pipe::alu, lanewise<funnel_right>},

    {"bfe I32", Pipe::alu, lanewise<extract_field<u32>>}, {"bfe I64", Pipe::alu, scalar<extract_field<u64>>},
    {"bfi b32", Pipe::alu, lanewise<insert_field<u32>>},  {"bfi b64", Pipe::alu, scalar<insert_field<u64>>},
    {"bmsk clamp|wrap b32", Pipe::alu, scalar<bit_mask>},
    {"szext clamp|wrap I32", Pipe::alu, scalar<extend_from>},
    {"prmt b32", Pipe::alu, lanewise<permute>},
    {"prmt b32 #f4e|b4e|rc8|ecl|ecr|rc16", Pipe::alu, scalar<permute_in_mode>},

    {"popc b32", Pipe::xu, lanewise<[](u32 a) { return std::popcount(a); }>},
    {"popc b64", Pipe::xu, lanewise<[](u64 a) { return std::popcount(a); }>},
    {"clz b32", Pipe::xu, scalar<[](u32 a) { return std::countl_zero(a); }>},
    {"clz b64", Pipe::xu, scalar<[](u64 a) { return std::countl_zero(a); }>},
    {"brev b32", Pipe::xu, lanewise<reversed<u32>>},
    {"brev b64", Pipe::xu, scalar<reversed<u64>>},
    {"bfind #shiftamt? I32", Pipe::xu, scalar<find_highest<u32>>},
    {"bfind #shiftamt? I64", Pipe::xu, scalar<find_highest<u64>>},
    {"fns b32", Pipe::xu, scalar<find_nth_set>},
};
// clang-format on

}  // namespace

std::span<const Form> bit_forms() { return bit_table; }

}  // namespace heddle
