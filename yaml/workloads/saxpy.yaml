# y = 2.5 x + y over two million floats: a stream from DRAM.
module: saxpy.ptx
caches: cold
buffers:
  x: {type: f32, count: 2000000, random: {seed: 1, low: -1, high: 1}}
  y: {type: f32, count: 2000000, ramp: {start: 0, step: 1, modulo: 1000}}
launches:
  - kernel: saxpy
    grid: [7813]
    block: [256]
    registers: 10
    args: [x, y, 2.5, 2000000]
outputs: [y]
