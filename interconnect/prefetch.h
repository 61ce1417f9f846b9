#pragma once

#include "interconnect/payload.h"

namespace heddle {

/// Asks the host to bring some bytes into its caches. With tens of thousands of transactions in flight, waiting for
/// the host's memory would take most of the run time, so blocks ask a modelled cycle before they need them.
inline void prefetch(const void* start, unsigned bytes) {
  constexpr unsigned host_line_bytes = 64;
  for (unsigned offset = 0; offset < bytes; offset += host_line_bytes) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
  }
}

/// The same for a transaction's attributes, and the first members of a type derived from it.
inline void prefetch(const Transaction& transaction) { prefetch(&transaction, sizeof transaction + sizeof(Hints)); }

}  // namespace heddle
