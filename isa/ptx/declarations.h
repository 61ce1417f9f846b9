#pragma once

#include "isa/ptx/names.h"

namespace heddle::ptx {

std::optional<StateSpace> find_state_space(std::string_view directive);

/// Reads declarations of registers and variables, and lays out the module's segments.
class Declarations {
 public:
  Declarations(Lexer& lexer, Names& names, Module& module) : lexer_{lexer}, names_{names}, module_{module} {}

  /// From the state space to the semicolon.
  void parse_statement(bool is_extern);
  /// A list in parentheses, if there is one. Returns indices into Module::variables.
  std::vector<u32> parse_parameters(Function& function);

 private:
  struct Specifiers {
    Variable variable;
    unsigned vector_length = 1;
  };
  /// The elements that an initialiser fills in.
  struct Initialiser {
    Segment& segment;
    const Variable& variable;
    std::vector<u64> extents;
    u64 elements = 0;
  };

  Specifiers parse_specifiers();
  void parse_register(const Specifiers& specifiers);
  u32 parse_variable(const Specifiers& specifiers, const Token& name);
  std::vector<u64> parse_extents(const Specifiers& specifiers);
  void place(Variable& variable, const std::vector<u64>& extents);
  void parse_elements(Initialiser& initialiser, unsigned depth, u64 first);
  void parse_element(Initialiser& initialiser, u64 index);
  u64 parse_address(Segment& segment, u64 offset, bool is_lowest_part);

  Lexer& lexer_;
  Names& names_;
  Module& module_;
};

}  // namespace heddle::ptx
