#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "host/cuda/mirror.h"
#include "host/driver/launch_request.h"

namespace heddle {
class Machine;
}

namespace heddle::cuda {

/// A context, as its GPU numbers it.
struct ContextId {
  unsigned device = 0;
  unsigned context = 0;

  auto operator<=>(const ContextId&) const = default;
};

struct Allocation {
  enum class Kind : u8 {
    device,
    pinned,
    managed,
    registered,  // the program's own memory, at its host address
    shadow,      // the GPUs' address for registered memory
    variables,   // a module's segment, which the module owns
  };

  Kind kind = Kind::device;
  AddressRange range;
  ContextId owner;
  unsigned flags = 0;
  u64 host_address = 0;  // 0 if the host cannot reach it
  u64 device_address = 0;
  std::unique_ptr<Mirror> mirror;  // of managed memory on a GPU
};

/// The program's allocations. GPUs reach the very bytes of pinned and registered memory. Managed memory has a copy on
/// the host and one on its GPU, and the two are merged whenever the turn passes from the host to the GPUs or back.
class Memory {
 public:
  /// One end of a timed transfer, as the GPUs address it.
  struct Loan {
    Pitched place;
    bool is_pinned_for_now = false;
    bool is_mirrored = false;
  };

  explicit Memory(Machine& machine) : machine_(machine) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  /// Device, pinned or managed memory.
  u64 allocate(ContextId owner, Allocation::Kind kind, u64 bytes, unsigned flags = 0);
  void register_host(ContextId owner, AddressRange range, unsigned flags);
  void add_variables(AddressRange segment);
  /// Gives the host a view of a module's segment.
  void manage_variables(u64 address);
  /// `address` is the start of an allocation.
  void release(u64 address);
  /// But for the variables of modules.
  void release_all_of(ContextId owner);

  /// The allocation that holds this address, or null.
  const Allocation* find(u64 address) const;
  /// The GPU whose memory holds an address of the program, or the host.
  unsigned home_of(u64 address) const;
  /// What kernels know as the address of host memory.
  u64 device_address_of(u64 host_address) const;
  /// The managed memory that lies on GPUs. All kernels may touch it.
  std::vector<AddressRange> managed_ranges() const;
  /// Whether a kernel has been given memory that the host sees too.
  bool is_shared() const { return !mirrored_.empty() || kernel_knows_host_memory_; }
  bool has_pinned() const { return pinned_ != 0; }

  /// Throws unless the rows lie within one allocation, or outside all.
  void check(Pitched place, Extent extent) const;
  /// These two take no simulated time.
  void copy(Pitched to, Pitched from, Extent extent);
  void fill(Pitched to, Extent extent, u64 pattern);
  Loan lend(Pitched place, Extent extent);
  void take_back(const Loan& loan);

  void before_kernel(std::span<const u8> arguments);
  void after_kernel() { device_has_written_ = true; }
  /// Comes before the host looks at memory or changes it.
  void before_host();
  /// For a host and a running kernel that signal to each other.
  void merge_now() { merge(true); }

 private:
  /// Null if the bytes are only on a GPU.
  u8* host_bytes(u64 address) const;
  void copy_row(u64 to, u64 from, u64 bytes);
  bool is_reached_by_all(unsigned device) const;
  void share(Allocation& allocation);
  void merge(bool both_ways);

  Machine& machine_;
  std::map<u64, Allocation> allocations_;
  std::map<u64, Allocation*> mirrored_;
  unsigned pinned_ = 0;
  bool kernel_knows_host_memory_ = false;
  bool host_has_written_ = false;
  bool device_has_written_ = false;
};

}  // namespace heddle::cuda
