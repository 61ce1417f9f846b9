#pragma once

#include <cstring>
#include <deque>
#include <memory>

#include "interconnect/port.h"

namespace heddle {

/// Drives a target socket. It sends what it is given in order, one request on each edge, and notes the cycles.
class Requester : public sc_core::sc_module {
 public:
  struct Record {
    Transaction* transaction = nullptr;
    Cycle not_before = 0;
    Cycle sent = never;
    Cycle answered = never;  // the edge on which the response arrived

    Cycle latency() const { return answered - sent; }
    template <class T>
    T value() const {
      T result;
      std::memcpy(&result, transaction->get_data_ptr(), sizeof result);
      return result;
    }
  };

  Requester(const sc_core::sc_module_name& name, Clock& clock, Inbox responses = {});

  /// Each of these queues a request. The record, and a payload made for it, live as long as the requester.
  const Record& post(Transaction& transaction, Cycle not_before = 0);
  const Record& post_read(u64 address, unsigned bytes, Hints hints = {});
  const Record& post_write(u64 address, std::span<const u8> bytes, Hints hints = {});
  const Record& post_atomic(u64 address, AtomicOp op, u64 operand);
  template <class T>
  const Record& post_write(u64 address, const T& value) {
    return post_write(address, {reinterpret_cast<const u8*>(&value), sizeof value}, {});
  }

  /// Simulates until every request has its response. Fails the test if the simulation runs dry first.
  void finish();

  /// One access, from request to response.
  template <class T>
  T read(u64 address) {
    const Record& record = post_read(address, sizeof(T));
    finish();
    return record.value<T>();
  }
  template <class T>
  void write(u64 address, const T& value) {
    post_write(address, value);
    finish();
  }

  const Record& last() const { return records_.back(); }

 private:
  void tick();

  Sleeper tick_;
  std::deque<Record> records_;
  std::size_t sent_ = 0;
  std::size_t answered_ = 0;
  std::size_t oldest_open_ = 0;
  bool finishing_ = false;
  Pool<> payloads_;
  Pool<Carrying<Atomic>> atomics_;

 public:
  InitiatorPort out;
};

}  // namespace heddle
