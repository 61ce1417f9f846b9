#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "isa/launch.h"

namespace heddle {

class Driver;

/// printf, assert, malloc and free for kernels. They are PTX that is joined to a module which declares them, and they
/// use nothing but global memory and atomics, so they are timed like any other code.
class DeviceLibrary {
 public:
  /// Takes what kernels have printed, and whether it is for standard error.
  using Printer = std::function<void(std::string_view, bool)>;

  explicit DeviceLibrary(Driver& driver);

  /// Each is read when the first module that needs it is loaded.
  u64 console_bytes = u64{8} << 20;
  u64 heap_bytes = u64{8} << 20;
  Printer printer;

  /// The module's text, with the functions that it needs. Its lines keep their numbers. Throws InputError.
  std::string link(std::string_view ptx);
  /// Prints what has been recorded, and tells whether an assertion failed. No grid may be running.
  bool flush();
  /// Frees the console and the heap.
  void release();

  bool has_console() const { return console_.start != 0; }
  bool has_heap() const { return heap_.start != 0; }
  bool owns(u64 allocation) const { return allocation == console_.start || allocation == heap_.start; }

 private:
  std::string console_text();
  std::string heap_text();

  Driver& driver_;
  AddressRange console_;
  AddressRange heap_;
};

}  // namespace heddle
