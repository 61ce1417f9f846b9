#pragma once

#include "isa/lower/builder.h"

namespace heddle::lower {

constexpr unsigned uniform_rows = 63;

/// The rows that a routine may take: [first, end). Uniform registers are numbered from 0, in a file of their own.
struct RowBudget {
  unsigned first = 0;
  unsigned end = 0;
};

enum class Packing : u8 {
  by_banks,  // vectors first, then each word in the bank where it clashes least
  tight,     // in order of birth: words from the first row up, vectors from the last down
  by_area,   // those with the most rows for the longest time first
  by_cost,   // the most valuable first
};

/// Gives each variable its row or predicate register. Returns the variables that found none, and are to be spilled.
std::vector<u32> assign_registers(Routine& routine, const Target& target, RowBudget budget, Packing packing);

/// Keeps these variables in local memory, a predicate in a word, and a constant nowhere.
void spill(Routine& routine, Context& context, const std::vector<u32>& variables);

/// The variables that are live across a call, which leaves no register as it was.
std::vector<u32> live_across_calls(const Routine& routine);

}  // namespace heddle::lower
