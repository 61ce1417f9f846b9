#pragma once

#include "modules/sm/sm.h"

namespace heddle {

/// A graphics processing cluster: some SMs that share a way into the crossbar, which models that limit.
class Gpc : public sc_core::sc_module {
 public:
  /// The SMs are numbered from `first_sm`.
  Gpc(const sc_core::sc_module_name& name, const SmConfig& config, unsigned first_sm, unsigned sms, Clock& clock)
      : sc_module(name) {
    for (unsigned i = 0; i < sms; ++i) {
      sms_.push_back(std::make_unique<Sm>(("sm" + std::to_string(i)).c_str(), config, first_sm + i, clock));
    }
  }

  Sm& sm(unsigned index) { return *sms_[index]; }

 private:
  std::vector<std::unique_ptr<Sm>> sms_;
};

}  // namespace heddle
