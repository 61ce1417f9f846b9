# The sum of a million integers in two launches: one sum for each block, and then the sum of those.
module: reduce.ptx
buffers:
  values: {type: s32, count: 1000000, random: {seed: 1, low: -1000, high: 1000}}
  sums: {type: s32, count: 256}
  total: {type: s32, count: 1}
launches:
  - kernel: reduce
    grid: [256]
    block: [256]
    shared_bytes: 1024
    args: [values, sums, 1000000]
  - kernel: reduce
    grid: [1]
    block: [256]
    shared_bytes: 1024
    args: [sums, total, 256]
outputs: [total]
