#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "isa/launch.h"
#include "isa/warp.h"

namespace heddle {

/// The architectural state of one resident thread block: warps, registers, shared memory and barriers.
class Block {
 public:
  /// Starts block number `index` of the grid, reusing this object's storage. `slots` holds Warp::slot for each warp.
  void start(const Launch& launch, u64 index, unsigned sm, std::span<const u16> slots);

  const Launch& launch() const { return *launch_; }
  Dim3 coordinates() const { return coordinates_; }
  unsigned sm() const { return sm_; }
  std::span<Warp> warps() { return warps_; }
  std::span<u8> shared_memory() { return shared_; }

  /// The warps, a bit for each Warp::index, that went from blocked to running since the last call.
  u32 take_released() { return std::exchange(released_, 0); }
  bool finished() const;
  /// Some warps have not exited, and all of those are blocked.
  bool deadlocked() const;
  /// Names the block, and describes each warp that has not exited on a line of its own.
  std::string describe() const;

 private:
  const Launch* launch_ = nullptr;
  Dim3 coordinates_;
  unsigned sm_ = 0;
  u32 released_ = 0;
  std::vector<Warp> warps_;
  std::vector<Row> registers_;
  std::vector<u8> shared_;
};

}  // namespace heddle
