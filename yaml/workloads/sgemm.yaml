# C (768 x 768) = A (768 x 128) B (128 x 768) in single precision, tiled through shared memory.
# Each .ptx here is made by: nvcc -arch=sm_75 -ptx NAME.cu
module: sgemm.ptx
caches: cold
buffers:
  a: {type: f32, count: 98304, random: {seed: 1, low: -1, high: 1}}
  b: {type: f32, count: 98304, random: {seed: 2, low: -1, high: 1}}
  c: {type: f32, count: 589824}
launches:
  - kernel: sgemm
    grid: [12, 12]
    block: [16, 16]
    registers: 64
    args: [a, b, c, 768, 128]
outputs: [c]
