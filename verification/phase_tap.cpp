#include "verification/phase_tap.h"

namespace heddle::testbench {

tlm::tlm_sync_enum PhaseTap::relay(Path path, Transaction& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  using enum Path;
  const sc_core::sc_time now = binding().now();
  const CallArguments given{phase, delay};
  on_step({path, Step::Way::call, phase, now + delay, &payload});
  const tlm::tlm_sync_enum status =
      path == forward ? Tap::nb_transport_fw(payload, phase, delay) : Tap::nb_transport_bw(payload, phase, delay);
  on_return(path, status, given, {phase, delay});

  if (status == tlm::TLM_UPDATED) {
    on_step({path == forward ? backward : forward, Step::Way::updated, phase, now + delay, &payload});
  } else if (status == tlm::TLM_COMPLETED && (given.phase == tlm::BEGIN_REQ || given.phase == tlm::BEGIN_RESP)) {
    if (given.phase == tlm::BEGIN_REQ)
      on_step({backward, Step::Way::completed, tlm::BEGIN_RESP, now + delay, &payload});
    on_step({forward, Step::Way::completed, tlm::END_RESP, now + delay, &payload});
  }
  return status;
}

}  // namespace heddle::testbench
