#include "isa/lower/builder.h"

namespace heddle::lower {

void Builder::move_to(BlockId block, Code::iterator place) {
  block_ = block;
  place_ = place;
  const Code& code = routine_.blocks[block].code;
  if (!code.empty()) line_ = place == code.end() ? code.back().line : place->line;
}

Op& Builder::add(Op op) { return *routine_.blocks[block_].code.insert(place_, std::move(op)); }

Op& Builder::add(std::string_view spelling, std::vector<Tuple> sources) {
  Op op{.code = context_.opcodes[spelling], .sources = std::move(sources), .line = line_};
  for (const OperandType& type : op.operation().results) {
    op.results.push_back(type.rows == 0 ? fresh_predicate() : fresh(type.rows));
  }
  return add(std::move(op));
}

Tuple Builder::operator()(std::string_view spelling, std::vector<Tuple> sources) {
  Op& op = add(spelling, std::move(sources));
  op.results.resize(1);
  return op.results.front();
}

Op& Builder::access(const MemoryOp& memory, std::vector<Tuple> sources, unsigned rows) {
  Op& op = add("access", std::move(sources));
  op.memory = memory;
  if (rows > 0) op.results = {fresh(rows)};
  return op;
}

Tuple Builder::fresh(unsigned rows) {
  Tuple words;
  for (unsigned i = 0; i < rows; ++i) words.push_back(routine_.add_variable(Value::Kind::word));
  return words;
}

void Builder::copy(const Tuple& to, const Tuple& from) {
  for (std::size_t i = 0; i < to.size(); ++i) add("copy", {from.at(i)}).results = {to[i]};
}

void Builder::start(BlockId block) {
  routine_.blocks[block].position = started_++;
  block_ = block;
  place_ = routine_.blocks[block].code.end();
}

void Builder::branch(Value condition, BlockId to) {
  const BlockId next = add_block();
  add("bra").guard = condition;
  routine_.blocks[block_].successors = {to, next};
  start(next);
}

void Builder::fall_into(BlockId block) {
  jump(block);
  start(block);
}

}  // namespace heddle::lower
