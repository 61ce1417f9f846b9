#include "isa/operations/spelling.h"

#include <algorithm>
#include <charconv>

namespace heddle {
namespace {

template <class T>
struct Meaning {
  std::string_view word;
  T value;
};

// clang-format off
constexpr Meaning<std::string_view> word_lists[] = {
    {"ROUND", "rn|rz|rm|rp"},
    {"INTEGRAL", "rni|rzi|rmi|rpi"},
    {"BOOL", "and|or|xor"},
    {"ORDER", "eq|ne|lt|le|gt|ge"},
    {"UNSIGNED_ORDER", "eq|ne|lt|le|gt|ge|lo|ls|hi|hs"},
    {"FLOAT_ORDER", "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"SPARSE", "sp|sp::ordered_metadata"},
    {"FP8", "e4m3|e5m2"},
    {"I4", "s4|u4"}, {"I8", "s8|u8"}, {"I16", "s16|u16"}, {"I32", "s32|u32"}, {"I64", "s64|u64"},
    {"NARROW", "s32|u32|s16|u16|s8|u8"},
    {"ANY16", "b16|s16|u16"}, {"ANY32", "b32|s32|u32|f32"}, {"ANY64", "b64|s64|u64|f64"},
};

constexpr Meaning<ScalarType> type_words[] = {
    {"b1", ScalarType::b1},
    {"u2", ScalarType::u2},     {"s2", ScalarType::s2},
    {"u4", ScalarType::u4},     {"s4", ScalarType::s4},
    {"u8", ScalarType::u8},     {"s8", ScalarType::s8},     {"b8", ScalarType::u8},
    {"u16", ScalarType::u16},   {"s16", ScalarType::s16},   {"b16", ScalarType::u16},
    {"u32", ScalarType::u32},   {"s32", ScalarType::s32},   {"b32", ScalarType::u32},
    {"u64", ScalarType::u64},   {"s64", ScalarType::s64},   {"b64", ScalarType::u64},
    {"f16", ScalarType::f16},   {"bf16", ScalarType::bf16}, {"tf32", ScalarType::tf32},
    {"f32", ScalarType::f32},   {"f64", ScalarType::f64},
    {"e4m3", ScalarType::e4m3}, {"e5m2", ScalarType::e5m2},
};

constexpr Meaning<Modifiers> modifier_words[] = {
    {"rz", {.rounding = Rounding::zero}}, {"rzi", {.rounding = Rounding::zero}},
    {"rm", {.rounding = Rounding::down}}, {"rmi", {.rounding = Rounding::down}},
    {"rp", {.rounding = Rounding::up}},   {"rpi", {.rounding = Rounding::up}},
    {"ftz", {.ftz = 1}},
    {"sat", {.saturate = 1}}, {"satfinite", {.saturate = 1}},
    {"relu", {.relu = 1}},
    {"NaN", {.keep_nan = 1}},
    {"xorsign", {.xorsign = 1}},
    {"wrap", {.wrap = 1}},
    {"eq", {.outcomes = is_equal}},              {"equ", {.outcomes = is_equal | is_unordered}},
    {"ne", {.outcomes = is_less | is_greater}},  {"neu", {.outcomes = is_less | is_greater | is_unordered}},
    {"lt", {.outcomes = is_less}},               {"ltu", {.outcomes = is_less | is_unordered}},
    {"le", {.outcomes = is_less | is_equal}},    {"leu", {.outcomes = is_less | is_equal | is_unordered}},
    {"gt", {.outcomes = is_greater}},            {"gtu", {.outcomes = is_greater | is_unordered}},
    {"ge", {.outcomes = is_greater | is_equal}}, {"geu", {.outcomes = is_greater | is_equal | is_unordered}},
    {"lo", {.outcomes = is_less}},               {"ls", {.outcomes = is_less | is_equal}},
    {"hi", {.outcomes = is_greater}},            {"hs", {.outcomes = is_greater | is_equal}},
    {"nan", {.outcomes = is_unordered}},         {"num", {.outcomes = is_less | is_equal | is_greater}},
    {"and", {.combination = Combination::both}},
    {"or", {.combination = Combination::either}},
    {"xor", {.combination = Combination::one}},
};
// clang-format on

template <class T, std::size_t Size>
std::optional<T> meaning_of(const Meaning<T> (&table)[Size], std::string_view word) {
  const auto found = std::ranges::find(table, word, &Meaning<T>::word);
  return found == std::end(table) ? std::nullopt : std::optional{found->value};
}

std::optional<ScalarType> type_of_word(std::string_view word) {
  if (word.ends_with("x2")) word.remove_suffix(2);
  return meaning_of(type_words, word);
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

Modifiers modifiers_named_by(const Spelling& spelling) {
  std::vector<ScalarType> types = spelling.types();
  types.resize(3);
  auto bits = pack_modifiers(Modifiers{.first = types[0], .second = types[1], .third = types[2]});
  for (const std::string_view word : spelling.words) {
    bits |= pack_modifiers(meaning_of(modifier_words, word).value_or(Modifiers{}));
  }
  return unpack_modifiers(bits);
}

}  // namespace

Spelling::Spelling(std::string_view text) : words(split_at(text, '.')) {}

bool Spelling::has(std::string_view word) const { return std::ranges::find(words, word) != words.end(); }

std::vector<ScalarType> Spelling::types() const {
  std::vector<ScalarType> types;
  for (const std::string_view word : words) {
    if (const auto type = type_of_word(word)) types.push_back(*type);
  }
  return types;
}

MatrixShape Spelling::shape() const {
  MatrixShape shape;
  for (const std::string_view word : words) {
    if (!word.starts_with('m') || word.find('k') == std::string_view::npos) continue;
    for (const auto& [letter, size] : {std::pair{'m', &shape.m}, {'n', &shape.n}, {'k', &shape.k}}) {
      std::from_chars(word.data() + word.find(letter) + 1, word.data() + word.size(), *size);
    }
  }
  return shape;
}

std::vector<std::string_view> Spelling::layouts() const {
  std::vector<std::string_view> layouts = words;
  std::erase_if(layouts, [](std::string_view word) { return word != "row" && word != "col"; });
  return layouts;
}

Pattern::Pattern(std::string_view text) {
  for (std::string_view part : split_at(text, ' ')) {
    Place& place = places_.emplace_back();
    place.optional = part.ends_with('?');
    place.sets_choice = part.starts_with('#');
    if (place.optional) part.remove_suffix(1);
    if (place.sets_choice) part.remove_prefix(1);
    for (const std::string_view name : split_at(part, '|')) {
      const auto words = split_at(meaning_of(word_lists, name).value_or(name), '|');
      place.words.insert(place.words.end(), words.begin(), words.end());
    }
  }
}

std::vector<std::string_view> Pattern::fill(const Spelling& spelling) const {
  std::vector<std::string_view> filled(places_.size());
  std::size_t after_last_type = 0;
  for (const std::string_view word : spelling.words) {
    for (std::size_t at = 0; at < places_.size(); ++at) {
      if (!filled[at].empty() || std::ranges::find(places_[at].words, word) == places_[at].words.end()) continue;
      if (type_of_word(word)) {
        if (at < after_last_type) continue;
        after_last_type = at + 1;
      }
      filled[at] = word;
      break;
    }
  }
  return filled;
}

std::optional<Modifiers> Pattern::match(const Spelling& spelling) const {
  if (spelling.words.size() > places_.size()) return std::nullopt;
  const auto filled = fill(spelling);
  std::size_t placed = 0;
  u32 choice = 0;
  for (std::size_t at = 0; at < places_.size(); ++at) {
    const Place& place = places_[at];
    if (filled[at].empty() && !place.optional) return std::nullopt;
    if (filled[at].empty()) continue;
    ++placed;
    if (place.sets_choice) choice = 1 + (std::ranges::find(place.words, filled[at]) - place.words.begin());
  }
  if (placed != spelling.words.size()) return std::nullopt;
  Modifiers modifiers = modifiers_named_by(spelling);
  modifiers.choice = choice;
  return modifiers;
}

std::string Pattern::nearest(const Spelling& spelling) const {
  const auto filled = fill(spelling);
  std::string text;
  for (std::size_t at = 0; at < places_.size(); ++at) {
    if (filled[at].empty() && places_[at].optional) continue;
    text.append(at == 0 ? "" : ".").append(filled[at].empty() ? places_[at].words.front() : filled[at]);
  }
  return text;
}

std::vector<std::string> Pattern::spellings(std::string_view opcode) const {
  std::vector<std::string> all{std::string(opcode)};
  for (std::size_t at = 1; at < places_.size(); ++at) {
    std::vector<std::string> longer = places_[at].optional ? all : std::vector<std::string>{};
    for (const std::string& start : all) {
      for (const std::string_view word : places_[at].words)
        longer.push_back(std::string(start).append(".").append(word));
    }
    all = std::move(longer);
  }
  return all;
}

}  // namespace heddle
