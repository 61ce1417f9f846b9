#pragma once

#include <map>
#include <memory>
#include <span>

#include "host/cuda/mirror.h"
#include "isa/launch.h"

namespace heddle::cuda {

/// One end of a copy of rows and layers.
struct Pitched {
  u64 address = 0;
  u64 row_pitch = 0;
  u64 layer_pitch = 0;

  u64 row(u64 y, u64 z) const { return address + y * row_pitch + z * layer_pitch; }
};

struct Extent {
  u64 row_bytes = 0;
  u64 rows = 1;
  u64 layers = 1;

  bool empty() const { return row_bytes == 0 || rows == 0 || layers == 0; }
};

struct Allocation {
  enum class Kind : u8 {
    device,
    pinned,
    managed,
    registered,  // the program's own memory, at its host address
    shadow,      // the device's address for registered memory
    variables,   // a module's segment, which the module owns
  };

  Kind kind = Kind::device;
  AddressRange range;
  unsigned flags = 0;
  u64 host_address = 0;  // 0 if the host cannot reach it
  u64 device_address = 0;
  std::unique_ptr<Mirror> mirror;  // once a kernel may know the address
};

/// The program's allocations. Memory that both sides reach has a copy on each, and the two are merged whenever the
/// turn passes from the host to kernels or back.
class Memory {
 public:
  explicit Memory(Driver& driver) : driver_(driver) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  /// Device, pinned or managed memory.
  u64 allocate(Allocation::Kind kind, u64 bytes, unsigned flags = 0);
  void register_host(AddressRange range, unsigned flags);
  void add_variables(AddressRange segment);
  /// Gives the host a view of a module's segment.
  void manage_variables(u64 address);
  /// `address` is the start of an allocation.
  void release(u64 address);

  /// The allocation that holds this address, or null.
  const Allocation* find(u64 address) const;
  /// What kernels know as the address of host memory.
  u64 device_address_of(u64 host_address);
  bool is_shared() const { return mirrors_ != 0; }

  /// Throws unless the rows lie within one allocation, or outside all.
  void check(Pitched place, Extent extent) const;
  void copy(Pitched to, Pitched from, Extent extent);
  /// Repeats the pattern along each row.
  void fill(Pitched to, Extent extent, std::span<const u8> pattern);

  void before_kernel(std::span<const u8> arguments);
  void after_kernel() { device_has_written_ = true; }
  /// Comes before the host looks at memory or changes it.
  void before_host();
  /// For a host and a running kernel that signal to each other.
  void merge_now() { merge(true); }

 private:
  Allocation* holder_of(u64 address) { return const_cast<Allocation*>(find(address)); }
  /// Null if the bytes are only on the device.
  u8* host_bytes(u64 address) const;
  void copy_row(u64 to, u64 from, u64 bytes);
  void share(Allocation& allocation);
  /// Pinned memory is mostly a staging area, so it is mirrored only once its address has gone to the device.
  void notice_pointers(std::span<const u8> bytes);
  void merge(bool both_ways);

  Driver& driver_;
  std::map<u64, Allocation> allocations_;
  std::map<u64, Allocation*> unshared_pinned_;  // by their ends
  unsigned mirrors_ = 0;
  bool host_has_written_ = false;
  bool device_has_written_ = false;
};

}  // namespace heddle::cuda
