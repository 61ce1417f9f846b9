#include "host/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <map>

#include "modules/host_interface.h"
#include "platforms/yaml_node.h"

namespace heddle {
namespace {

constexpr unsigned max_module_mib = 64;
constexpr u64 max_buffer_count = u64{1} << 40;

Number read_number(const YamlNode& node) {
  const auto number = Number::parse(node.text());
  if (!number) node.fail(fmt::format("'{}' cannot be '{}': it takes a number", node.key(), node.text()));
  return *number;
}

u64 read_whole(const YamlNode& node, u64 least, u64 most) {
  const auto whole = Number::parse(node.text()).value_or(Number{0, std::nullopt}).whole;
  if (!whole || *whole < least || *whole > most) {
    node.fail(fmt::format("'{}' cannot be '{}': it takes a whole number from {} to {}", node.key(), node.text(), least,
                          most));
  }
  return static_cast<u64>(*whole);
}

/// A number that `type` can hold.
Number read_element(const YamlNode& node, const ElementType& type) {
  const Number number = read_number(node);
  node.place().blame([&] { type.encode(number); });
  return number;
}

Number read_finite(const YamlNode& node, const ElementType& type) {
  const Number number = read_element(node, type);
  if (!std::isfinite(number.real)) node.fail(fmt::format("'{}' must be finite", node.key()));
  return number;
}

const ElementType& type_named(const YamlNode& node, const std::string& name) {
  const ElementType* type = ElementType::find(name);
  if (type == nullptr) {
    const auto names = ElementType::names();
    node.fail(
        fmt::format("there is no type '{}'{} The types are {}", name, suggest(name, names), fmt::join(names, ", ")));
  }
  return *type;
}

Buffer::Random read_random(const YamlNode& node, const ElementType& type) {
  node.allow_keys({"seed", "low", "high"});
  const Buffer::Random random{read_whole(node.at("seed"), 0, std::numeric_limits<u32>::max()),
                              read_finite(node.at("low"), type), read_finite(node.at("high"), type)};
  if (type.is_float() ? random.low.real > random.high.real : random.low.whole > random.high.whole) {
    node.fail("'low' is above 'high'");
  }
  return random;
}

Buffer::Ramp read_ramp(const YamlNode& node, const ElementType& type) {
  node.allow_keys({"start", "step", "modulo"});
  const ElementType& wide = *ElementType::find(type.is_float() ? "f64" : "s64");
  const YamlNode* modulo = node.find("modulo");
  Buffer::Ramp ramp{read_finite(node.at("start"), modulo != nullptr ? wide : type), read_finite(node.at("step"), wide)};
  if (modulo != nullptr) {
    ramp.modulo = read_finite(*modulo, wide);
    if (ramp.modulo->real <= 0) modulo->fail("'modulo' must be above 0");
  }
  return ramp;
}

Buffer::Contents read_contents(const YamlNode& buffer, const ElementType& type) {
  const YamlNode* source = nullptr;
  for (const YamlNode& entry : buffer.entries()) {
    if (entry.key() == "type" || entry.key() == "count" || entry.key() == "address") continue;
    if (source != nullptr) {
      entry.fail(fmt::format("buffer '{}' cannot have both '{}' and '{}'", buffer.key(), source->key(), entry.key()));
    }
    source = &entry;
  }
  if (source == nullptr) return Buffer::Zeros{};
  if (source->key() == "random") return read_random(*source, type);
  if (source->key() == "ramp") return read_ramp(*source, type);
  if (source->key() == "constant") return Buffer::Constant{type.encode(read_element(*source, type))};
  const auto file = beside(source->place().source, source->text());
  return source->place().blame([&] { return inspect_npy(file, type); });
}

Buffer read_buffer(const YamlNode& node) {
  // The name becomes a file's name, and must not pass for a number among the arguments.
  const std::string& name = node.key();
  if (name.empty() || name.find_first_of("0123456789.-") == 0 ||
      !boost::all(name, boost::is_alnum() || boost::is_any_of("_.-"))) {
    node.fail(fmt::format("'{}' cannot name a buffer: use a letter or '_', then letters, digits and '_.-'", name));
  }
  node.allow_keys({"type", "count", "random", "ramp", "constant", "file", "address"});
  Buffer buffer{name, node.place(), &type_named(node.at("type"), node.at("type").text())};
  buffer.contents = read_contents(node, *buffer.type);
  if (const YamlNode* address = node.find("address")) buffer.address = read_whole(*address, 1, aperture_base);

  const auto* array = std::get_if<NpyArray>(&buffer.contents);
  const bool counted = array == nullptr || node.find("count") != nullptr;
  buffer.count = counted ? read_whole(node.at("count"), 1, max_buffer_count) : array->count;
  if (array != nullptr && array->count != buffer.count) {
    node.at("count").fail(
        fmt::format("'count' is {}, but '{}' holds {} elements", buffer.count, array->file.string(), array->count));
  }
  return buffer;
}

/// Reads a key that has two choices.
bool is_first_of(const YamlNode& node, const std::string& first, const std::string& second) {
  if (!boost::iequals(node.text(), first) && !boost::iequals(node.text(), second)) {
    node.fail(fmt::format("'{}' cannot be '{}': it takes {} or {}{}", node.key(), node.text(), first, second,
                          suggest(node.text(), std::array{first, second})));
  }
  return boost::iequals(node.text(), first);
}

Dim3 read_shape(const YamlNode& node) {
  const auto extents = node.is_list() ? std::span(node.items()) : std::span(&node, 1);
  if (extents.empty() || extents.size() > 3) node.fail(fmt::format("'{}' takes one to three numbers", node.key()));
  const auto extent = [&](std::size_t axis, u64 most) {
    return static_cast<u32>(axis < extents.size() ? read_whole(extents[axis], 1, most) : 1);
  };
  return {extent(0, largest_grid.x), extent(1, largest_grid.y), extent(2, largest_grid.z)};
}

/// Reads the parts of a workload that refer to its buffers.
class LaunchReader {
 public:
  explicit LaunchReader(std::span<const Buffer> buffers) {
    for (const Buffer& buffer : buffers) indices_.emplace(buffer.name, indices_.size());
  }

  std::size_t buffer_index(const YamlNode& node) const {
    if (const auto found = indices_.find(node.text()); found != indices_.end()) return found->second;
    std::vector<std::string> names;
    names.reserve(indices_.size());
    for (const auto& [name, index] : indices_) names.push_back(name);
    node.fail(fmt::format("there is no buffer '{}'{}", node.text(), suggest(node.text(), names)));
  }

  KernelCall read_launch(const YamlNode& node) const {
    node.allow_keys({"kernel", "grid", "block", "shared_bytes", "registers", "cooperative", "args"});
    KernelCall call{.kernel = node.at("kernel").text(),
                    .grid = read_shape(node.at("grid")),
                    .block = read_shape(node.at("block")),
                    .kernel_place = node.at("kernel").place(),
                    .block_place = node.at("block").place(),
                    .arguments_place = node.place()};
    if (const YamlNode* bytes = node.find("shared_bytes")) call.shared_bytes = read_whole(*bytes, 0, u64{1} << 30);
    if (const YamlNode* registers = node.find("registers")) call.registers = read_whole(*registers, 1, 255);
    if (const YamlNode* cooperative = node.find("cooperative"))
      call.cooperative = is_first_of(*cooperative, "true", "false");
    if (const YamlNode* arguments = node.find("args")) {
      call.arguments_place = arguments->place();
      for (const YamlNode& item : arguments->items()) call.arguments.push_back(read_argument(item));
    }
    return call;
  }

 private:
  Argument::Value read_value(const YamlNode& node) const {
    if (node.text().find_first_of("0123456789.-+") == 0) return {read_number(node)};
    return {.buffer = buffer_index(node)};
  }

  Argument read_argument(const YamlNode& node) const {
    if (!node.is_list() && !node.is_map()) return {node.place(), read_value(node)};
    if (node.is_map() || node.items().empty()) node.fail("a struct is a list of fields, such as [{ptr: x}, {u32: 7}]");
    Argument argument{node.place()};
    for (const YamlNode& item : node.items()) {
      if (!item.is_map() || item.entries().size() != 1) item.fail("a field reads {TYPE: value}, such as {u32: 7}");
      const YamlNode& field = item.entries().front();
      const ElementType& type = type_named(field, field.key() == "ptr" ? "u64" : field.key());
      const bool may_point = type.bytes == sizeof(u64) && !type.is_float();
      argument.fields.push_back({&type, may_point ? read_value(field) : Argument::Value{read_element(field, type)}});
    }
    return argument;
  }

  std::map<std::string, std::size_t> indices_;
};

}  // namespace

Workload load_workload(const std::filesystem::path& file) {
  const YamlNode root = YamlNode::load(file);
  root.allow_keys({"module", "caches", "buffers", "globals", "constants", "launches", "outputs"});

  Workload workload{beside(file, root.at("module").text())};
  if (const YamlNode* caches = root.find("caches")) workload.cold_caches = is_first_of(*caches, "cold", "keep");
  if (const YamlNode* buffers = root.find("buffers")) {
    for (const YamlNode& entry : buffers->entries()) workload.buffers.push_back(read_buffer(entry));
  }

  const LaunchReader reader(workload.buffers);
  if (const YamlNode* globals = root.find("globals")) workload.globals = reader.buffer_index(*globals);
  if (const YamlNode* constants = root.find("constants")) workload.constants = reader.buffer_index(*constants);
  for (const YamlNode& item : root.at("launches").items()) workload.launches.push_back(reader.read_launch(item));
  if (workload.launches.empty()) root.at("launches").fail("'launches' needs at least one launch");
  if (const YamlNode* outputs = root.find("outputs")) {
    for (const YamlNode& item : outputs->items()) workload.outputs.push_back(reader.buffer_index(item));
  }

  workload.module_text =
      root.at("module").place().blame([&] { return read_input(workload.module_file, max_module_mib); });
  return workload;
}

}  // namespace heddle
