#pragma once

#include "interconnect/payload.h"
#include "support/prefetch.h"

namespace heddle {

/// Has the host fetch a transaction's attributes and, if it is a Payload, its hints.
inline void prefetch(const Transaction& transaction) { prefetch(&transaction, sizeof transaction + sizeof(Hints)); }

}  // namespace heddle
