#include <algorithm>

#include "isa/lower/optimise/rewriter.h"
#include "isa/lower/passes.h"

namespace heddle::lower {
namespace {

bool is_all_constant(const Tuple& source) {
  return !source.empty() && std::ranges::all_of(source, &Value::is_constant);
}

/// There is a register that always reads as zero.
bool needs_encoding(const Tuple& source) {
  return is_all_constant(source) && std::ranges::any_of(source, [](Value word) { return word != zero; });
}

/// Immediates that have a field of their own: a truth table, a scale, a lane.
bool has_own_field(const Op& op, std::size_t source) {
  if (op.operation().crosses_lanes) return source >= (op.operation().tensor_fmas > 0 ? 3 : 1);
  if (op.starts_with("lop3.") || op.is("lea.hi.b32")) return source == 3;
  return (op.is("lea.b32") && source == 2) || (op.starts_with("bf") && source > 0 && op.sources[source].literal());
}

void load(Builder& builder, Tuple& source, bool uniform) {
  for (std::size_t word = 0; word < source.size();) {
    const std::size_t rows = word + 1 < source.size() && !source[word].is_immediate() ? 2 : 1;
    Op& move = builder.add(rows == 2 ? "mov.b64" : "mov.b32", {source.slice(word, rows)});
    move.uniform = uniform;
    for (const Value loaded : move.results[0]) source[word++] = loaded;
  }
}

/// One source may come from outside the register file, an immediate by preference.
void load_operands(Builder& builder, Op& op) {
  std::vector<Tuple*> constants;
  for (std::size_t i = 0; i < op.sources.size(); ++i) {
    if (needs_encoding(op.sources[i]) && !has_own_field(op, i)) constants.push_back(&op.sources[i]);
  }
  if (constants.empty()) return;
  const auto immediate =
      std::ranges::find_if(constants, [](const Tuple* source) { return source->front().is_immediate(); });
  Tuple* kept = immediate == constants.end() ? constants.back() : *immediate;
  if (op.operation().crosses_lanes) kept = nullptr;
  for (Tuple* source : constants) {
    if (source != kept) {
      load(builder, *source, false);
    } else if (!source->front().is_immediate() && !builder.target().instructions.constant_operands) {
      load(builder, *source, builder.target().instructions.uniform_datapath);
    }
  }
}

}  // namespace

void load_constants(Routine& routine, Context& context) {
  Builder builder{routine, context};
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    Code& code = routine.blocks[id].code;
    for (auto op = code.begin(); op != code.end(); ++op) {
      builder.move_to(id, op);
      if (op->role() == Role::compute && !op->starts_with("mov.")) load_operands(builder, *op);
      if (op->role() != Role::memory) continue;
      for (Tuple& source : op->sources) {
        if (needs_encoding(source)) load(builder, source, false);
      }
    }
  }
  rewrite(routine, context, {});
}

}  // namespace heddle::lower
