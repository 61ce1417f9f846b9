#include "isa/ptx/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace heddle::ptx {
namespace {

struct BinaryOperator {
  std::string_view symbol;
  unsigned precedence;
  u64 (*integers)(u64, u64);
  double (*reals)(double, double) = nullptr;
};

constexpr auto binary_operators = std::to_array<BinaryOperator>({
    {"*", 10, [](u64 a, u64 b) { return a * b; }, [](double a, double b) { return a * b; }},
    {"/", 10, [](u64 a, u64 b) { return s64(b) == -1 ? -a : u64(s64(a) / s64(b)); },
     [](double a, double b) { return a / b; }},
    {"%", 10, [](u64 a, u64 b) { return a % b; }},
    {"+", 9, [](u64 a, u64 b) { return a + b; }, [](double a, double b) { return a + b; }},
    {"-", 9, [](u64 a, u64 b) { return a - b; }, [](double a, double b) { return a - b; }},
    {"<<", 8, [](u64 a, u64 b) { return a << (b % 64); }},
    {">>", 8, [](u64 a, u64 b) { return u64(s64(a) >> (b % 64)); }},
    {"<", 7, [](u64 a, u64 b) { return u64{s64(a) < s64(b)}; }},
    {">", 7, [](u64 a, u64 b) { return u64{s64(a) > s64(b)}; }},
    {"<=", 7, [](u64 a, u64 b) { return u64{s64(a) <= s64(b)}; }},
    {">=", 7, [](u64 a, u64 b) { return u64{s64(a) >= s64(b)}; }},
    {"==", 6, [](u64 a, u64 b) { return u64{a == b}; }},
    {"!=", 6, [](u64 a, u64 b) { return u64{a != b}; }},
    {"&", 5, [](u64 a, u64 b) { return a & b; }},
    {"^", 4, [](u64 a, u64 b) { return a ^ b; }},
    {"|", 3, [](u64 a, u64 b) { return a | b; }},
    {"&&", 2, [](u64 a, u64 b) { return u64{a != 0 && b != 0}; }},
    {"||", 1, [](u64 a, u64 b) { return u64{a != 0 || b != 0}; }},
});

Operand integer_of(u64 value) { return {.kind = Operand::Kind::integer, .value = value}; }
Operand real_of(double value) { return {.kind = Operand::Kind::real, .value = std::bit_cast<u64>(value)}; }

double as_double(const Operand& constant) {
  if (constant.kind == Operand::Kind::integer) return static_cast<double>(static_cast<s64>(constant.value));
  if (constant.kind == Operand::Kind::single) return std::bit_cast<float>(static_cast<u32>(constant.value));
  return std::bit_cast<double>(constant.value);
}

Operand parse_literal(Lexer& lexer) {
  const Token token = lexer.expect(Token::Kind::number, "a number");
  std::string_view text = token.text;
  const auto read = [&](auto value, auto format) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, format);
    if (error != std::errc{} || end != text.data() + text.size()) {
      lexer.fail(token.line, fmt::format("'{}' is not a number that fits in 64 bits", token.text.substr(0, 80)));
    }
    return value;
  };
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if ((prefix == 'f' && text.size() == 10) || (prefix == 'd' && text.size() == 18)) {
    text.remove_prefix(2);
    return {.kind = prefix == 'f' ? Operand::Kind::single : Operand::Kind::real, .value = read(u64{}, 16)};
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  if (prefix == 'x' || prefix == 'b') {
    text.remove_prefix(2);
    return integer_of(read(u64{}, prefix == 'x' ? 16 : 2));
  }
  if (text.find_first_of(".eE") != std::string_view::npos) return real_of(read(0.0, std::chars_format::general));
  return integer_of(read(u64{}, text.starts_with('0') ? 8 : 10));
}

u64 integer_value(const Lexer& lexer, const Operand& constant) {
  if (constant.kind != Operand::Kind::integer) lexer.fail("expected an integer, not a floating-point number");
  return constant.value;
}

Operand parse_unary(Lexer& lexer) {
  const Lexer::Nesting nesting{lexer};
  if (lexer.accept("+")) return parse_unary(lexer);
  if (lexer.accept("~")) return integer_of(~integer_value(lexer, parse_unary(lexer)));
  if (lexer.accept("!")) return integer_of(integer_value(lexer, parse_unary(lexer)) == 0 ? 1 : 0);
  if (lexer.accept("WARP_SZ")) return integer_of(warp_size);
  if (lexer.accept("-")) {
    Operand constant = parse_unary(lexer);
    const u64 sign = u64{1} << (constant.kind == Operand::Kind::single ? 31 : 63);
    constant.value = constant.kind == Operand::Kind::integer ? -constant.value : constant.value ^ sign;
    return constant;
  }
  if (!lexer.accept("(")) return parse_literal(lexer);
  if (lexer.accept(".s64") || lexer.accept(".u64")) {
    lexer.expect(")");
    return parse_unary(lexer);
  }
  Operand constant = parse_constant(lexer);
  lexer.expect(")");
  return constant;
}

Operand parse_binary(Lexer& lexer, unsigned least_precedence) {
  Operand left = parse_unary(lexer);
  for (;;) {
    const auto* op = std::ranges::find(binary_operators, lexer.peek().text, &BinaryOperator::symbol);
    if (op == binary_operators.end() || op->precedence < least_precedence) return left;
    lexer.take();
    const Operand right = parse_binary(lexer, op->precedence + 1);
    if (op->reals != nullptr && (left.kind != Operand::Kind::integer || right.kind != Operand::Kind::integer)) {
      left = real_of(op->reals(as_double(left), as_double(right)));
      continue;
    }
    if (right.value == 0 && (op->symbol == "/" || op->symbol == "%")) lexer.fail("a constant is divided by zero");
    left = integer_of(op->integers(integer_value(lexer, left), integer_value(lexer, right)));
  }
}

}  // namespace

Operand parse_constant(Lexer& lexer) {
  const Lexer::Nesting nesting{lexer};
  Operand condition = parse_binary(lexer, 1);
  if (!lexer.accept("?")) return condition;
  const Operand if_true = parse_constant(lexer);
  lexer.expect(":");
  const Operand if_false = parse_constant(lexer);
  return integer_value(lexer, condition) != 0 ? if_true : if_false;
}

u64 parse_integer(Lexer& lexer) { return integer_value(lexer, parse_constant(lexer)); }

u64 parse_count(Lexer& lexer, u64 most) {
  const unsigned line = lexer.peek().line;
  const u64 count = integer_value(lexer, parse_literal(lexer));
  if (count > most) lexer.fail(line, fmt::format("{} is more than the limit of {}", count, most));
  return count;
}

u64 constant_bits(const Operand& constant, const Type& type) {
  const bool is_integer = constant.kind == Operand::Kind::integer;
  if (is_integer && type.name != "f32" && type.name != "f64") return constant.value;
  if (type.bytes == 8) return std::bit_cast<u64>(as_double(constant));
  if (constant.kind == Operand::Kind::single) return constant.value;
  return std::bit_cast<u32>(static_cast<float>(as_double(constant)));
}

}  // namespace heddle::ptx
