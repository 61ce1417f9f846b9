#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "host/cuda/module.h"
#include "host/cuda/status.h"
#include "modules/occupancy.h"

// What streams and graphs are made of.

namespace heddle::cuda {

/// Does nothing, but has a place in the order and a time.
struct Marker {};

struct KernelLaunch {
  std::shared_ptr<const LoadedKernel> kernel;
  LaunchRequest request;
  Occupancy occupancy;
  u64 number = 0;  // in the order in which the program made its launches, from 0
};

/// A copy, a memset or a release of memory.
struct MemoryWork {
  std::function<void(Memory&)> perform;
};

struct HostCall {
  std::function<void(Status)> call;
};

/// Unlike a stream's callback, a host function is skipped after a fault.
inline HostCall host_function_call(void (*function)(void*), void* data) {
  require(function != nullptr);
  return {[=](Status status) {
    if (status == Status::success) function(data);
  }};
}

using Work = std::variant<Marker, KernelLaunch, MemoryWork, HostCall>;

struct GraphNode {
  Work work;
  std::size_t index = 0;
  std::vector<std::size_t> after;  // each is below `index`
};

/// Serves as a graph and as an instance of one.
struct Graph {
  std::deque<GraphNode> nodes;  // they keep their addresses, which are their handles

  GraphNode& add(Work work, std::vector<std::size_t> after) {
    return nodes.emplace_back(GraphNode{std::move(work), nodes.size(), std::move(after)});
  }
};

}  // namespace heddle::cuda
