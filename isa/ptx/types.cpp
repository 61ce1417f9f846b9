#include <algorithm>
#include <array>

#include "isa/ptx/module.h"

namespace heddle::ptx {
namespace {

using enum Type::Class;
constexpr auto fundamental_types = std::to_array<Type>({
    {"pred", predicate, 0},
    {"b8", bits, 1},
    {"b16", bits, 2},
    {"b32", bits, 4},
    {"b64", bits, 8},
    {"b128", bits, 16},
    {"u8", unsigned_integer, 1},
    {"u16", unsigned_integer, 2},
    {"u32", unsigned_integer, 4},
    {"u64", unsigned_integer, 8},
    {"s8", signed_integer, 1},
    {"s16", signed_integer, 2},
    {"s32", signed_integer, 4},
    {"s64", signed_integer, 8},
    {"f16", floating, 2},
    {"f16x2", floating, 4},
    {"bf16", floating, 2},
    {"bf16x2", floating, 4},
    {"f32", floating, 4},
    {"f64", floating, 8},
    {"texref", opaque, 8},
    {"samplerref", opaque, 8},
    {"surfref", opaque, 8},
});

}  // namespace

std::optional<Type> find_type(std::string_view name) {
  const auto* found = std::ranges::find(fundamental_types, name, &Type::name);
  return found == fundamental_types.end() ? std::nullopt : std::optional{*found};
}

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  names.reserve(fundamental_types.size());
  for (const Type& type : fundamental_types) names.push_back("." + std::string{type.name});
  return names;
}

}  // namespace heddle::ptx
