#pragma once

#include <map>
#include <memory>

#include "host/cuda/status.h"

namespace heddle::cuda {

/// Owns objects that the program knows by their addresses, and refuses any other address.
template <class T>
class Handles {
 public:
  T* add(std::unique_ptr<T> object) {
    T* handle = object.get();
    objects_[handle] = std::move(object);
    return handle;
  }
  T* add(T object) { return add(std::make_unique<T>(std::move(object))); }

  T& at(const T* handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), Status::invalid_handle);
    return *found->second;
  }

  void remove(const T* handle) { require(objects_.erase(handle) != 0, Status::invalid_handle); }

  /// In no fixed order.
  template <class Action>
  void for_each(const Action& action) const {
    for (const auto& [handle, object] : objects_) action(*object);
  }

 private:
  std::map<const T*, std::unique_ptr<T>> objects_;
};

}  // namespace heddle::cuda
