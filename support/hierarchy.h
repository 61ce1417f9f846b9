#pragma once

#include <systemc>
#include <vector>

namespace heddle {

/// The objects of type T among `roots` and below them, in the order in which they were built.
template <class T>
std::vector<T*> find_objects(const std::vector<sc_core::sc_object*>& roots = sc_core::sc_get_top_level_objects()) {
  std::vector<T*> found;
  std::vector<sc_core::sc_object*> unvisited(roots.rbegin(), roots.rend());
  while (!unvisited.empty()) {
    sc_core::sc_object* object = unvisited.back();
    unvisited.pop_back();
    if (auto* match = dynamic_cast<T*>(object)) found.push_back(match);
    unvisited.insert(unvisited.end(), object->get_child_objects().rbegin(), object->get_child_objects().rend());
  }
  return found;
}

}  // namespace heddle
