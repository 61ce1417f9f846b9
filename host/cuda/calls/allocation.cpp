// Allocating memory, and asking about pointers.
#include <cstring>

#include "host/cuda/calls/allocation.h"
#include "host/driver/driver.h"

namespace heddle::cuda {
namespace {

using Kind = Allocation::Kind;

template <Kind What>
void allocate_with_flags(Context& context, u64* address, u64 bytes, unsigned flags) {
  given(address) = 0;
  if (bytes != 0) *address = context.memory.allocate(context.id, What, bytes, flags);
}

template <Kind What>
void allocate(Context& context, u64* address, u64 bytes) {
  allocate_with_flags<What>(context, address, bytes, 0);
}

void allocate_rows(Context& context, u64* address, u64* pitch, u64 row_bytes, u64 rows) {
  const u64 most = context.device.properties().memory_bytes;
  require(row_bytes <= most && (row_bytes == 0 || rows <= most / row_bytes), Status::out_of_memory);
  given(pitch) = round_up(row_bytes, pitch_alignment);
  allocate<Kind::device>(context, address, *pitch * rows);
}

void allocate_volume(Context& context, PitchedPointer* pointer, Extent extent) {
  given(pointer) = {.row_bytes = extent.row_bytes, .rows = extent.rows};
  allocate_rows(context, &pointer->address, &pointer->pitch, extent.row_bytes, extent.rows * extent.layers);
}

/// Nothing waits for stream-ordered memory: it is there at once.
void allocate_in_stream(Context& context, u64* address, u64 bytes, Stream* stream) {
  const ContextId owner = context.streams.at(stream).owner->context;
  given(address) = 0;
  if (bytes != 0) *address = context.memory.allocate(owner, Kind::device, bytes);
}

void allocate_from_pool(Context& context, u64* address, u64 bytes, const void* /*pool*/, Stream* stream) {
  allocate_in_stream(context, address, bytes, stream);
}

void get_default_pool(Context& context, const void** pool) { given(pool) = &context.device; }

bool starts(const Context& context, u64 address, Kind kind) {
  const Allocation* allocation = context.memory.find(address);
  return allocation != nullptr && allocation->range.start == address && allocation->kind == kind;
}

/// Any GPU may be using memory that the host sees.
void release_when_idle(Context& context, u64 address) {
  const Allocation& allocation = given(context.memory.find(address));
  const ContextId owner = allocation.owner;
  if (allocation.host_address != 0) context.scheduler.drain();
  context.scheduler.wait_for_all_of(owner);
  context.memory.release(address);
}

void free_device(Context& context, u64 address) {
  if (address == 0) return;
  require(starts(context, address, Kind::device) || starts(context, address, Kind::managed));
  release_when_idle(context, address);
}

void free_pinned(Context& context, u64 address) {
  if (address == 0) return;
  require(starts(context, address, Kind::pinned));
  release_when_idle(context, address);
}

/// Memory that is freed in a graph stays, for the graph's next launch.
void free_in_stream(Context& context, u64 address, Stream* stream) {
  if (address == 0) return;
  require(starts(context, address, Kind::device));
  if (context.streams.at(stream).end.is_captured()) return;
  context.enqueue(stream, Release{address});
}

void register_host(Context& context, u64 address, u64 bytes, unsigned flags) {
  context.memory.register_host(context.id, {address, bytes}, flags);
}

void unregister_host(Context& context, u64 address) {
  require(starts(context, address, Kind::registered), Status::not_registered);
  release_when_idle(context, address);
}

void get_device_pointer(Context& context, u64* device, u64 host) {
  given(device) = context.memory.device_address_of(host);
}

void get_host_flags(Context& context, unsigned* flags, u64 host) {
  constexpr unsigned mapped = 2;
  const Allocation& allocation = given(context.memory.find(host));
  require(allocation.kind == Kind::pinned || allocation.kind == Kind::registered);
  given(flags) = allocation.flags | mapped;
}

void get_memory_info(Context& context, u64* free_bytes, u64* total_bytes) {
  if (free_bytes != nullptr) *free_bytes = context.device.driver().heap().free_bytes();
  if (total_bytes != nullptr) *total_bytes = context.device.properties().memory_bytes;
}

void get_address_range(Context& context, u64* start, u64* bytes, u64 address) {
  const Allocation* allocation = context.memory.find(address);
  require(allocation != nullptr, Status::not_found);
  if (start != nullptr) *start = allocation->range.start;
  if (bytes != nullptr) *bytes = allocation->range.bytes;
}

struct PointerAttributes {
  enum class Type : int { unregistered, host, device, managed };

  Type type = Type::unregistered;
  int device = -2;
  u64 device_address = 0;
  u64 host_address = 0;
};

PointerAttributes attributes_of(Context& context, u64 address) {
  using enum PointerAttributes::Type;
  const Allocation* allocation = context.memory.find(address);
  if (allocation == nullptr) return {.host_address = address};
  const int owner = int(allocation->owner.device);
  if (allocation->host_address == 0) return {device, owner, address};
  const bool is_managed = allocation->kind == Kind::managed || allocation->kind == Kind::variables;
  const u64 offset = address - allocation->range.start;
  const u64 on_device = allocation->kind == Kind::registered ? context.memory.device_address_of(address) : address;
  return {is_managed ? managed : host, owner, on_device, allocation->host_address + offset};
}

void get_pointer_attributes(Context& context, PointerAttributes* attributes, u64 address) {
  given(attributes) = attributes_of(context, address);
}

void get_pointer_attribute(Context& context, void* value, int attribute, u64 address) {
  using enum PointerAttributes::Type;
  const AddressRange range = given(context.memory.find(address)).range;
  const PointerAttributes known = attributes_of(context, address);
  const struct {
    int attribute;
    unsigned bytes;
    u64 value;
  } answers[] = {
      {1, 8, address_of(this_thread().contexts.back())},
      {2, 4, u64(known.type == managed ? device : known.type)},
      {3, 8, known.device_address},
      {4, 8, known.host_address},
      {8, 4, known.type == managed ? 1U : 0U},
      {9, 4, u64(known.device)},
      {11, 8, range.start},
      {12, 8, range.bytes},
  };
  for (const auto& answer : answers) {
    if (answer.attribute != attribute || value == nullptr) continue;
    std::memcpy(value, &answer.value, answer.bytes);
    return;
  }
  throw Failure(Status::invalid_value);
}

/// Managed memory stays where it is, so advice changes nothing.
void advise(Context& context, u64 address) { require(context.memory.find(address) != nullptr); }

void get_symbol_address(Process& process, u64* address, void* symbol) {
  given(address) = symbol_range(process, symbol).start;
}

void get_symbol_size(Process& process, u64* bytes, void* symbol) { given(bytes) = symbol_range(process, symbol).bytes; }

}  // namespace

AddressRange symbol_range(Process& process, void* symbol) {
  Context& context = current_context(Api::runtime, process);
  auto found = process.symbols.find(symbol);
  if (found == process.symbols.end()) {
    // The program names a managed variable by the address that it was given.
    found = std::ranges::find_if(process.symbols, [&](const auto& entry) {
      return entry.second.is_bound && *static_cast<void**>(entry.first) == symbol;
    });
  }
  require(found != process.symbols.end(), Status::invalid_symbol);
  const auto range = found->second.module->variable(context.site(), found->second.name);
  if (!range) throw Failure(Status::invalid_symbol);
  return *range;
}

HEDDLE_CALL(cudaMalloc, allocate<Kind::device>)
HEDDLE_CALL(cuMemAlloc_v2, allocate<Kind::device>)
HEDDLE_CALL(cudaMallocHost, allocate<Kind::pinned>)
HEDDLE_CALL(cuMemAllocHost_v2, allocate<Kind::pinned>)
HEDDLE_CALL(cudaHostAlloc, allocate_with_flags<Kind::pinned>)
HEDDLE_CALL(cuMemHostAlloc, allocate_with_flags<Kind::pinned>)
HEDDLE_CALL(cudaMallocManaged, allocate_with_flags<Kind::managed>)
HEDDLE_CALL(cuMemAllocManaged, allocate_with_flags<Kind::managed>)
HEDDLE_CALL(cudaMallocPitch, allocate_rows)
HEDDLE_CALL(cuMemAllocPitch_v2, allocate_rows)
HEDDLE_CALL(cudaMalloc3D, allocate_volume)
HEDDLE_STREAM_CALL(cudaMallocAsync, allocate_in_stream)
HEDDLE_STREAM_CALL(cuMemAllocAsync, allocate_in_stream)
HEDDLE_STREAM_CALL(cudaMallocFromPoolAsync, allocate_from_pool)
HEDDLE_CALL(cudaDeviceGetDefaultMemPool, get_default_pool)
HEDDLE_CALL(cudaDeviceGetMemPool, get_default_pool)
HEDDLE_CALL(cudaMemPoolSetAttribute, ignore_hint)
HEDDLE_CALL(cudaMemPoolTrimTo, ignore_hint)
HEDDLE_CALL(cudaFree, free_device)
HEDDLE_CALL(cuMemFree_v2, free_device)
HEDDLE_CALL(cudaFreeHost, free_pinned)
HEDDLE_CALL(cuMemFreeHost, free_pinned)
HEDDLE_STREAM_CALL(cudaFreeAsync, free_in_stream)
HEDDLE_STREAM_CALL(cuMemFreeAsync, free_in_stream)
HEDDLE_CALL(cudaHostRegister, register_host)
HEDDLE_CALL(cuMemHostRegister_v2, register_host)
HEDDLE_CALL(cudaHostUnregister, unregister_host)
HEDDLE_CALL(cuMemHostUnregister, unregister_host)
HEDDLE_CALL(cudaHostGetDevicePointer, get_device_pointer)
HEDDLE_CALL(cuMemHostGetDevicePointer_v2, get_device_pointer)
HEDDLE_CALL(cudaHostGetFlags, get_host_flags)
HEDDLE_CALL(cuMemHostGetFlags, get_host_flags)
HEDDLE_CALL(cudaMemGetInfo, get_memory_info)
HEDDLE_CALL(cuMemGetInfo_v2, get_memory_info)
HEDDLE_CALL(cuMemGetAddressRange_v2, get_address_range)
HEDDLE_CALL(cudaPointerGetAttributes, get_pointer_attributes)
HEDDLE_CALL(cuPointerGetAttribute, get_pointer_attribute)
HEDDLE_CALL(cudaMemAdvise, advise)
HEDDLE_CALL(cudaMemAdvise_v2, advise)
HEDDLE_CALL(cuMemAdvise, advise)
HEDDLE_CALL(cuMemAdvise_v2, advise)
HEDDLE_STREAM_CALL(cudaMemPrefetchAsync, advise)
HEDDLE_STREAM_CALL(cudaMemPrefetchAsync_v2, advise)
HEDDLE_STREAM_CALL(cuMemPrefetchAsync, advise)
HEDDLE_STREAM_CALL(cuMemPrefetchAsync_v2, advise)
HEDDLE_STREAM_CALL(cudaStreamAttachMemAsync, ignore_hint)
HEDDLE_CALL(cudaGetSymbolAddress, get_symbol_address)
HEDDLE_CALL(cudaGetSymbolSize, get_symbol_size)

}  // namespace heddle::cuda
