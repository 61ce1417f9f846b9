#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "host/cuda/memory.h"
#include "host/driver/fat_binary.h"
#include "host/driver/front_end.h"
#include "host/driver/launch_request.h"

namespace heddle::cuda {

class Module;

/// The code of one source file, on the device.
struct LoadedPtx {
  std::shared_ptr<const CodeImage> image;
  DeviceModule on_device;
};

/// A kernel, lowered for the device.
struct LoadedKernel {
  std::shared_ptr<const LoadedPtx> ptx;
  const Signature* signature = nullptr;
  DeviceKernel on_device;
};

/// What the program holds for a kernel.
struct Function {
  Module* module = nullptr;
  std::string name;
  std::optional<u32> max_dynamic_shared_bytes;
  int preferred_carveout = -1;
  std::map<unsigned, std::shared_ptr<const LoadedKernel>> loaded;  // by device
};

/// Where modules go.
struct LoadSite {
  unsigned device;
  Driver& driver;
  Memory& memory;
  FrontEnd front_end;
};

/// Thrown for device code that comes in no form that can run.
struct MissingPtx : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The device code of one image. Nothing is unpacked, parsed or lowered until it is needed.
class Module {
 public:
  /// `image` is PTX, a cubin, a fat binary, or nvcc's wrapper of fat binaries. It must last until the first use.
  Module(const void* image, std::string name) : image_(image), name_(std::move(name)) {}

  /// The device that has its __managed__ variables, once the host has been given them.
  std::optional<unsigned> managed_on;

  /// The handle for a kernel of this name, whether or not there is one.
  Function& function(const std::string& name);
  bool has_kernel(const LoadSite& site, const std::string& name) { return find_kernel(site, name) != nullptr; }
  std::shared_ptr<const LoadedKernel> lower(const LoadSite& site, Function& function);
  /// Where a .global or .const variable is.
  std::optional<AddressRange> variable(const LoadSite& site, const std::string& name);

  void load(const LoadSite& site);
  /// Frees the variables. The next use loads the module afresh.
  void unload(const LoadSite& site);

 private:
  struct Unit {
    std::shared_ptr<const CodeImage> image;
    std::map<unsigned, std::shared_ptr<const LoadedPtx>> loaded;  // by device
  };

  void unpack(const FrontEnd& front_end);
  const LoadedPtx& load(const LoadSite& site, Unit& unit);
  Unit* find_kernel(const LoadSite& site, const std::string& name);

  const void* image_;
  std::string name_;
  std::vector<Unit> units_;  // several after separate compilation
  std::map<std::string, Function> functions_;
};

/// The length of PTX with its final zero, of a cubin, or of a fat binary.
u64 image_bytes(const void* image);
/// A wrapper holds pointers, so it cannot come from a file.
bool is_wrapper(const void* image);

}  // namespace heddle::cuda
