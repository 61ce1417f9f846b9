# 256 bins over 2 MiB of bytes, with atomics in shared memory and then in the L2.
module: histogram.ptx
caches: cold
buffers:
  bytes: {type: u8, count: 2097152, random: {seed: 1, low: 0, high: 255}}
  bins: {type: u32, count: 256}
launches:
  - kernel: histogram
    grid: [128]
    block: [256]
    registers: 14
    args: [bytes, bins, 524288]
outputs: [bins]
