#include "testbenches/kit/requester.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace heddle {

Requester::Requester(const sc_core::sc_module_name& name, Clock& clock, Inbox responses)
    : sc_module(name), tick_(clock, [this] { tick(); }), out("out", tick_, responses) {}

const Requester::Record& Requester::post(Transaction& transaction, Cycle not_before) {
  tick_.wake_next();
  return records_.emplace_back(Record{&transaction, not_before});
}

const Requester::Record& Requester::post_read(u64 address, unsigned bytes, Hints hints) {
  Payload& payload = payloads_.take();
  payload.prepare(tlm::TLM_READ_COMMAND, address, bytes);
  payload.hints = std::move(hints);
  return post(payload);
}

const Requester::Record& Requester::post_write(u64 address, std::span<const u8> bytes, Hints hints) {
  Payload& payload = payloads_.take();
  payload.prepare(tlm::TLM_WRITE_COMMAND, address, bytes.size());
  payload.hints = std::move(hints);
  std::ranges::copy(bytes, payload.get_data_ptr());
  return post(payload);
}

const Requester::Record& Requester::post_atomic(u64 address, AtomicOp op, u64 operand) {
  auto& payload = atomics_.take();
  payload.prepare(tlm::TLM_IGNORE_COMMAND, address, bytes_of(op.type));
  payload.extension.op = op;
  payload.extension.count = 1;
  payload.extension.updates[0] = {.operand = operand};
  return post(payload);
}

void Requester::finish() {
  finishing_ = true;
  if (answered_ < records_.size()) sc_core::sc_start();
  finishing_ = false;
  EXPECT_EQ(answered_, records_.size()) << name() << " waits for responses, but nothing is left to happen";
}

void Requester::tick() {
  while (out.peek() != nullptr) {
    const Transaction* response = &out.take();
    const auto record = std::find_if(records_.begin() + static_cast<long>(oldest_open_), records_.end(),
                                     [&](const Record& r) { return r.transaction == response && r.answered == never; });
    ASSERT_NE(record, records_.end()) << "a response to nothing that " << name() << " asked for";
    record->answered = tick_.now() - 1;
    while (oldest_open_ < records_.size() && records_[oldest_open_].answered != never) ++oldest_open_;
    if (++answered_ == records_.size() && finishing_) sc_core::sc_pause();
  }
  if (sent_ == records_.size() || !out.can_send()) return;
  Record& next = records_[sent_];
  if (next.not_before <= tick_.now()) {
    next.sent = tick_.now();
    ++sent_;
    out.send(*next.transaction);
  }
  tick_.wake_at(next.not_before);
}

}  // namespace heddle
