#include "isa/ptx/declarations.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "isa/ptx/expression.h"
#include "support/error.h"

namespace heddle::ptx {
namespace {

constexpr auto state_spaces =
    std::to_array<std::string_view>({".reg", ".param", ".global", ".const", ".shared", ".local"});
constexpr u64 max_alignment = 1 << 20;

}  // namespace

std::optional<StateSpace> find_state_space(std::string_view directive) {
  const auto* found = std::ranges::find(state_spaces, directive);
  if (found == state_spaces.end()) return std::nullopt;
  return static_cast<StateSpace>(found - state_spaces.begin());
}

void Declarations::parse_statement(bool is_extern) {
  Specifiers specifiers = parse_specifiers();
  specifiers.variable.is_extern = is_extern;
  do {
    if (specifiers.variable.space == StateSpace::reg) {
      parse_register(specifiers);
    } else {
      parse_variable(specifiers, lexer_.expect(Token::Kind::name, "a name"));
    }
  } while (lexer_.accept(","));
  lexer_.expect(";");
}

std::vector<u32> Declarations::parse_parameters(Function& function) {
  std::vector<u32> parameters;
  if (!lexer_.accept("(") || lexer_.accept(")")) return parameters;
  do {
    if (!lexer_.at(".param") && (function.is_kernel || !lexer_.at(".reg"))) lexer_.fail_expecting("'.param'");
    const Specifiers specifiers = parse_specifiers();
    const Token name = lexer_.expect(Token::Kind::name, "a parameter's name");
    if (specifiers.variable.space == StateSpace::param) {
      parameters.push_back(parse_variable(specifiers, name));
      continue;
    }
    Variable variable = specifiers.variable;
    variable.name = name.text;
    variable.bytes = variable.type.bytes;
    if (name.text != "_") {
      names_.declare_registers(name, std::nullopt, variable.type, 1);
      variable.reg = names_.use(name, function).index;
    }
    parameters.push_back(module_.variables.size());
    module_.variables.push_back(variable);
  } while (lexer_.accept(","));
  lexer_.expect(")");
  return parameters;
}

Declarations::Specifiers Declarations::parse_specifiers() {
  Specifiers specifiers;
  Variable& variable = specifiers.variable;
  variable.space = find_state_space(lexer_.take().text).value_or(StateSpace::reg);
  bool describes_pointee = false;
  while (lexer_.at(Token::Kind::directive)) {
    const Token word = lexer_.take();
    if (const auto type = find_type(word.text.substr(1))) {
      variable.type = *type;
    } else if (word.text == ".align") {
      const u64 alignment = parse_count(lexer_, max_alignment);
      if (!std::has_single_bit(alignment)) lexer_.fail(word.line, "an alignment must be a power of two");
      if (!describes_pointee) variable.alignment = alignment;
    } else if (word.text == ".v2" || word.text == ".v4" || word.text == ".v8") {
      specifiers.vector_length = word.text[2] - '0';
    } else if (word.text == ".attribute") {
      lexer_.expect("(");
      lexer_.expect(".managed");
      lexer_.expect(")");
    } else if (word.text == ".ptr" || (describes_pointee && find_state_space(word.text))) {
      describes_pointee = true;
    } else {
      lexer_.fail(word.line, fmt::format("unknown type '{}'{}", word.text, suggest(word.text, type_names())));
    }
  }
  if (variable.type.name.empty()) lexer_.fail_expecting("a type");
  if (variable.type.bytes == 0 && variable.space != StateSpace::reg) lexer_.fail("only a register can be a predicate");
  variable.alignment = std::max(variable.alignment, variable.type.bytes * specifiers.vector_length);
  return specifiers;
}

void Declarations::parse_register(const Specifiers& specifiers) {
  const Token name = lexer_.expect(Token::Kind::name, "a register's name");
  std::optional<u64> count;
  if (lexer_.accept("<")) {
    count = parse_count(lexer_, std::numeric_limits<u32>::max());
    lexer_.expect(">");
  }
  names_.declare_registers(name, count, specifiers.variable.type, specifiers.vector_length);
}

/// An extent that is left open is 0. A vector is the innermost dimension.
std::vector<u64> Declarations::parse_extents(const Specifiers& specifiers) {
  std::vector<u64> extents;
  u64 bytes = u64{specifiers.variable.type.bytes} * specifiers.vector_length;
  while (lexer_.accept("[")) {
    const u64 extent = extents.empty() && lexer_.at("]") ? 0 : parse_integer(lexer_);
    if (extent > max_global_bytes / bytes || extents.size() == max_nesting) {
      lexer_.fail(fmt::format("an array may have {} GiB and {} dimensions", max_global_bytes >> 30, max_nesting));
    }
    bytes *= std::max<u64>(extent, 1);
    extents.push_back(extent);
    lexer_.expect("]");
  }
  if (specifiers.vector_length > 1) extents.push_back(specifiers.vector_length);
  return extents;
}

u32 Declarations::parse_variable(const Specifiers& specifiers, const Token& name) {
  Variable variable = specifiers.variable;
  variable.name = name.text;
  const std::vector<u64> extents = parse_extents(specifiers);
  variable.bytes = variable.type.bytes;
  for (const u64 extent : extents) variable.bytes *= extent;

  // A definition may follow its own `.extern` declaration.
  const auto earlier = names_.find(name.text);
  const bool repeats = earlier && earlier->kind == Operand::Kind::variable && variable.space != StateSpace::param &&
                       module_.variables[earlier->index].is_extern &&
                       module_.variables[earlier->index].space == variable.space;
  const u32 index = repeats ? earlier->index : module_.variables.size();
  if (!repeats) {
    module_.variables.emplace_back();
    if (name.text != "_") names_.declare(name, {.kind = Operand::Kind::variable, .index = index});
  }
  module_.variables[index] = variable;
  const bool in_segment = variable.space == StateSpace::global || variable.space == StateSpace::constant;
  if (in_segment && !variable.is_extern) place(module_.variables[index], extents);
  return index;
}

void Declarations::place(Variable& variable, const std::vector<u64>& extents) {
  const bool is_global = variable.space == StateSpace::global;
  Segment& segment = is_global ? module_.globals : module_.constants;
  variable.offset = round_up(segment.bytes, variable.alignment);
  if (lexer_.accept("=")) {
    Initialiser initialiser{segment, variable, extents};
    parse_elements(initialiser, 0, 0);
    variable.bytes = std::max(variable.bytes, initialiser.elements * variable.type.bytes);
  }
  segment.bytes = variable.offset + variable.bytes;
  segment.variables.push_back({variable.name, variable.offset, variable.bytes});
  const u64 limit = is_global ? max_global_bytes : max_constant_bytes;
  if (segment.bytes > limit) {
    lexer_.fail(fmt::format("with '{}', the variables of its state space exceed {} bytes", variable.name, limit));
  }
}

void Declarations::parse_elements(Initialiser& initialiser, unsigned depth, u64 first) {
  if (depth == initialiser.extents.size()) {
    parse_element(initialiser, first);
    return;
  }
  u64 stride = 1;
  for (unsigned inner = depth + 1; inner < initialiser.extents.size(); ++inner) stride *= initialiser.extents[inner];
  const u64 extent = initialiser.extents[depth];
  lexer_.expect("{");
  for (u64 i = 0; !lexer_.at("}") && (i == 0 || lexer_.accept(",")); ++i) {
    if (i == extent && (depth > 0 || extent > 0)) {
      lexer_.fail(fmt::format("'{}' has more initial values than elements", initialiser.variable.name));
    }
    parse_elements(initialiser, depth + 1, first + i * stride);
    initialiser.elements = std::max(initialiser.elements, first + (i + 1) * stride);
  }
  lexer_.expect("}");
}

void Declarations::parse_element(Initialiser& initialiser, u64 index) {
  const Type& type = initialiser.variable.type;
  Segment& segment = initialiser.segment;
  const u64 offset = initialiser.variable.offset + index * type.bytes;
  if (offset > max_initialised_bytes) {
    lexer_.fail(fmt::format("initial values must lie in the first {} MiB of a segment", max_initialised_bytes >> 20));
  }
  u64 bits = 0;
  if (lexer_.at(Token::Kind::name) && !lexer_.at("WARP_SZ")) {
    if (type.bytes != 8) lexer_.fail("an address needs an element of 64 bits");
    bits = parse_address(segment, offset, true);
  } else {
    bits = constant_bits(parse_constant(lexer_), type);
    if (bits != 0 && lexer_.accept("(")) {  // 0xFF00(x) is one byte of x; a packed structure lists all eight in order
      const u64 value =
          lexer_.at(Token::Kind::name) ? parse_address(segment, offset, bits == 0xff) : parse_integer(lexer_);
      bits = (value & bits) >> std::countr_zero(bits);
      lexer_.expect(")");
    }
  }
  segment.initial.resize(std::max<u64>(segment.initial.size(), offset + type.bytes));
  for (unsigned i = 0; i < std::min(type.bytes, 8U); ++i)
    segment.initial[offset + i] = static_cast<u8>(bits >> (8 * i));
}

u64 Declarations::parse_address(Segment& segment, u64 offset, bool is_lowest_part) {
  const bool is_generic = lexer_.accept("generic");
  if (is_generic) lexer_.expect("(");
  const Token name = lexer_.expect(Token::Kind::name, "a variable or a function");
  if (is_generic) lexer_.expect(")");
  const u64 addend = lexer_.at("+") || lexer_.at("-") ? parse_integer(lexer_) : 0;
  const auto meaning = names_.find(name.text);
  if (!meaning) names_.fail_undeclared(name);
  if (meaning->kind == Operand::Kind::function) {
    module_.functions[meaning->index].address_taken = true;
    return function_address(meaning->index);
  }
  const Variable* variable = meaning->kind == Operand::Kind::variable ? &module_.variables[meaning->index] : nullptr;
  if (variable == nullptr || variable->is_extern ||
      (variable->space != StateSpace::global && variable->space != StateSpace::constant)) {
    lexer_.fail(name.line, fmt::format("'{}' is not a .global or .const variable defined above", name.text));
  }
  if (variable->space == StateSpace::constant) return variable->offset + addend + (is_generic ? constant_window : 0);
  if (is_lowest_part) {
    segment.relocations.push_back(offset);
    segment.initial.resize(std::max<u64>(segment.initial.size(), offset + sizeof(u64)));
  }
  return variable->offset + addend;
}

}  // namespace heddle::ptx
