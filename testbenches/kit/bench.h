#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <systemc>

#include "support/clock.h"

namespace heddle {

/// A fresh simulation for as long as it lives. This goes beyond IEEE 1666, so it stays out of the product.
class FreshSimulation {
 public:
  FreshSimulation() { sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = new sc_core::sc_simcontext; }
  FreshSimulation(const FreshSimulation&) = delete;
  FreshSimulation& operator=(const FreshSimulation&) = delete;
  ~FreshSimulation() {
    delete sc_core::sc_curr_simcontext;
    sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = nullptr;
  }
};

/// The base of a block's testbench: a fresh simulation with a 1 GHz clock.
struct Bench : testing::Test {
  FreshSimulation simulation;
  ClockDomain clock{"clock", 1000};
};

}  // namespace heddle
