extends: generations/fermi.yaml
description: NVIDIA GeForce GTX 580, 1.5 GB GDDR5
sm_clock_mhz: 772 # the core clock; the lanes run at twice this (Wikipedia's list of NVIDIA GPUs)
sms_per_gpc: [4, 4, 4, 4]
memory:
  capacity_mib: 1536
  channels: 12 # a bus of 384 bits
  slices_per_channel: 1 # estimate: two slices in each 64-bit partition
  partitions: 1
  interleave_bytes: 256 # estimate
  l2_clock_mhz: 772 # estimate: the core clock
  crossbar: # estimates
    request:
      latency_cycles: 1
      header_bytes: 8
      client_bytes_per_cycle: 32
      group_bytes_per_cycle: 128
      target_bytes_per_cycle: 32
    response:
      latency_cycles: 22 # set for the GTX 560 Ti's hit in 351 shader cycles (Mei and Chu 2017)
      header_bytes: 0
      client_bytes_per_cycle: 32
      group_bytes_per_cycle: 128
      target_bytes_per_cycle: 32
  l2:
    slice_kib: 64 # 768 KiB in all (NVIDIA Fermi whitepaper)
    ways: 16 # estimate
    bytes_per_cycle: 32 # estimate
    fill_bytes: 32
    atomic_cycles: 9 # estimate
    hit_cycles: 3 # the rest of a hit is in the crossbar's latency
  dram:
    standard: gddr5
    data_rate_mbps: 4008 # Wikipedia's list of NVIDIA GPUs
    controller_ns: 147 # set for the GTX 560 Ti's miss in 619 shader cycles (Mei and Chu 2017)
    read_entries: 16 # with the writes, set for 157 GB/s of mixed traffic (FluidX3D)
    write_entries: 16
