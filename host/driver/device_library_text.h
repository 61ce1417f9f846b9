#pragma once

#include <string_view>

// The PTX of DeviceLibrary. In the texts with doubled braces, fmt fills in the named numbers.

namespace heddle {

/// Adds a record to the console, and returns the count of arguments. A record is the format, with each conversion
/// followed by its value in 8 bytes or by its string. The first pass measures it and the second writes it.
constexpr std::string_view record_ptx = R"(
.func (.param .b32 count) __heddle_record(.param .b64 format, .param .b64 values, .param .b32 kind) {{
  .reg .pred writing, converting, long, is, is_star, is_string, wide;
  .reg .b32 c, taken, left, word;
  .reg .b64 from, letter, value_at, value, record, to, size;
  setp.eq.u32 writing, 0, 1;
  mov.b64 record, 0;
pass:
  ld.param.b64 from, [format];
  ld.param.b64 value_at, [values];
  add.u64 to, record, 8;
  mov.b32 taken, 0;
  setp.eq.u32 converting, 0, 1;
  mov.pred long, converting;
next:
  ld.u8 c, [from];
  add.u64 from, from, 1;
  @writing st.global.u8 [to], c;
  add.u64 to, to, 1;
  setp.eq.u32 is, c, 0;
  @is bra passed;
  setp.eq.u32 is, c, 37;                  // %
  xor.pred converting, converting, is;
  and.pred long, long, converting;
  @!converting bra next;
  setp.eq.u32 is_star, c, 42;
  setp.eq.u32 is_string, c, 115;
  setp.eq.or.u32 long, c, 108, long;      // l
  sub.u32 word, c, 64;
  shl.b64 letter, 1, word;                // one bit for each character from '@' on
  and.b64 value, letter, 0xffffeeffffffffff;  // any but h and l ends a conversion
  setp.eq.u64 converting, value, 0;
  and.b64 value, letter, 0x900e2000000a2;  // aAeEfgGps
  setp.ne.or.u64 wide, value, 0, long;
  and.pred long, long, converting;
  and.b64 value, letter, 0x12982fa010000a2;  // those and cdiouxX
  setp.ne.or.u64 is, value, 0, is_star;
  @!is bra next;
  add.u32 taken, taken, 1;
  @wide add.u64 value_at, value_at, 7;
  @wide and.b64 value_at, value_at, -8;
  @wide ld.b64 value, [value_at];
  @!wide ld.s32 value, [value_at];
  selp.b64 size, 8, 4, wide;
  add.u64 value_at, value_at, size;
  setp.eq.and.u64 is, value, 0, is_string;
  @is mov.b64 value, {null_text};
  mov.b32 left, 8;
copy:
  .pragma "nounroll";
  cvt.u32.u64 c, value;
  @is_string ld.u8 c, [value];
  @writing st.global.u8 [to], c;
  add.u64 to, to, 1;
  @is_string add.u64 value, value, 1;
  @!is_string shr.u64 value, value, 8;
  sub.u32 left, left, 1;
  selp.b32 word, c, left, is_string;
  setp.ne.u32 is, word, 0;
  @is bra copy;
  bra next;
passed:
  @writing bra finish;
  add.u64 size, to, 7;
  and.b64 size, size, -8;
  mov.b64 record, {claimed};
  atom.global.add.u64 record, [record], size;
  add.u64 to, record, size;
  setp.gt.u64 is, to, {capacity};
  @is bra done;
  add.u64 record, record, {records};
  st.global.u32 [record], size;
  not.pred writing, writing;
  bra pass;
finish:
  ld.param.b32 word, [kind];
  st.global.u32 [record+4], word;
done:
  st.param.b32 [count], taken;
  ret;
}}
)";

constexpr std::string_view vprintf_ptx = R"(
.func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values) {
  .reg .pred is_null;
  .reg .b32 taken;
  .reg .b64 text, list;
  ld.param.b64 text, [format];
  ld.param.b64 list, [values];
  mov.b32 taken, -1;
  setp.eq.u64 is_null, text, 0;
  @!is_null call (taken), __heddle_record, (text, list, 1);
  st.param.b32 [count], taken;
  ret;
}
)";

constexpr std::string_view assert_ptx = R"(
.func __assertfail(.param .b64 message, .param .b64 file, .param .b32 line, .param .b64 function, .param .b64 width) {{
  .local .align 8 .b8 values[56];
  .reg .b32 word;
  .reg .b64 pointer;
  ld.param.b64 pointer, [file];     st.local.b64 [values], pointer;
  ld.param.b32 word, [line];        st.local.b32 [values+8], word;
  ld.param.b64 pointer, [function]; st.local.b64 [values+16], pointer;
  mov.u32 word, %ctaid.x;           st.local.b32 [values+24], word;
  mov.u32 word, %ctaid.y;           st.local.b32 [values+28], word;
  mov.u32 word, %ctaid.z;           st.local.b32 [values+32], word;
  mov.u32 word, %tid.x;             st.local.b32 [values+36], word;
  mov.u32 word, %tid.y;             st.local.b32 [values+40], word;
  mov.u32 word, %tid.z;             st.local.b32 [values+44], word;
  ld.param.b64 pointer, [message];  st.local.b64 [values+48], pointer;
  cvta.local.u64 pointer, values;
  call (word), __heddle_record, ({format}, pointer, 2);
  membar.gl;
  trap;
}}
)";

/// Blocks come in powers of two from 32 bytes, and start with 16 that hold the size class and the charged size. The
/// counters are the bytes in use and the bytes cut from the arena, then for each class its free blocks, and the head
/// and tail of the ring that holds them. No step is retried, so thousands of threads can allocate at once.
constexpr std::string_view heap_ptx = R"(
.func (.reg .b64 slot) __heddle_ring_slot(.reg .b32 class, .reg .b64 end) {{
  .reg .b64 slots, turn;
  shr.u64 slots, {arena_bytes}, class;
  atom.global.add.u64 turn, [end], 1;
  sub.u64 slot, slots, 1;
  and.b64 slot, slot, turn;
  add.u64 slot, slot, slots;
  mad.lo.u64 slot, slot, 8, {rings};
  ret;
}}

.func (.reg .b64 pointer) __heddle_allocate(.reg .b64 bytes) {{
  .reg .pred is;
  .reg .b32 class;
  .reg .b64 counters, charged, refund, seen, ring, slot, block, size;
  mov.b64 pointer, 0;
  sub.u64 seen, bytes, 1;
  setp.ge.u64 is, seen, {limit};
  @is ret;
  mov.b64 counters, {counters};
  add.u64 charged, bytes, 31;
  and.b64 charged, charged, -16;
  atom.global.add.u64 seen, [counters], charged;
  add.u64 seen, seen, charged;
  setp.gt.u64 is, seen, {limit};
  @is bra refuse;
  sub.u64 size, charged, 1;
  clz.b64 class, size;
  sub.u32 class, 64, class;
  mad.wide.u32 ring, class, 32, counters;
  atom.global.add.u64 seen, [ring], -1;
  setp.gt.s64 is, seen, 0;
  @is bra reuse;
  red.global.add.u64 [ring], 1;
  shl.b64 size, 1, class;
  atom.global.add.u64 block, [counters+8], size;
  add.u64 seen, block, size;
  add.u64 block, block, {arena};
  setp.le.u64 is, seen, {arena_bytes};
  @is bra give;
refuse:
  neg.s64 refund, charged;
  red.global.add.u64 [counters], refund;
  ret;
reuse:
  add.u64 ring, ring, 8;
  call (slot), __heddle_ring_slot, (class, ring);
await:
  atom.global.exch.b64 block, [slot], 0;
  setp.eq.u64 is, block, 0;
  @is bra await;
  membar.gl;
give:
  st.global.u32 [block], class;
  st.global.u64 [block+8], charged;
  add.u64 pointer, block, 16;
  ret;
}}

.func __heddle_release(.reg .b64 pointer) {{
  .reg .pred is;
  .reg .b32 class;
  .reg .b64 counters, charged, ring, tail, slot, block;
  setp.eq.u64 is, pointer, 0;
  @is ret;
  mov.b64 counters, {counters};
  sub.u64 block, pointer, 16;
  ld.volatile.global.u32 class, [block];
  ld.volatile.global.u64 charged, [block+8];
  mad.wide.u32 ring, class, 32, counters;
  add.u64 tail, ring, 16;
  membar.gl;
  call (slot), __heddle_ring_slot, (class, tail);
  st.volatile.global.u64 [slot], block;
  red.global.add.u64 [ring], 1;
  neg.s64 charged, charged;
  red.global.add.u64 [counters], charged;
  ret;
}}
)";

constexpr std::string_view malloc_ptx = R"(
.func (.param .b64 result) malloc(.param .b64 size) {
  .reg .b64 bytes, pointer;
  ld.param.b64 bytes, [size];
  call (pointer), __heddle_allocate, (bytes);
  st.param.b64 [result], pointer;
  ret;
}
)";

constexpr std::string_view free_ptx = R"(
.func free(.param .b64 memory) {
  .reg .b64 pointer;
  ld.param.b64 pointer, [memory];
  call __heddle_release, (pointer);
  ret;
}
)";

}  // namespace heddle
