#include "interconnect/port.h"

namespace heddle {

using sc_core::sc_time;

InitiatorPort::InitiatorPort(const char* name, Sleeper owner, Inbox responses)
    : PortState(owner, responses), socket(name) {
  socket.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
}

void InitiatorPort::after_unusual_send(Transaction& request, tlm::tlm_sync_enum status, const tlm::tlm_phase& phase,
                                       const sc_time& delay) {
  if (status == tlm::TLM_ACCEPTED) {
    await_end(request);
    return;
  }
  if (delay.value() != 0) end_phase(delay);
  if (status == tlm::TLM_COMPLETED) {
    receive(request, delay);
  } else if (phase == tlm::BEGIN_RESP) {
    if (receive(request, delay)) {
      end_response(request, delay);
    } else {
      withhold(request);
    }
  }
}

tlm::tlm_sync_enum InitiatorPort::nb_transport_bw(Transaction& transaction, tlm::tlm_phase& phase, sc_time& delay) {
  const bool responds = phase == tlm::BEGIN_RESP;
  if (is_open(transaction) && (responds || phase == tlm::END_REQ)) end_phase(delay);
  if (!responds) return tlm::TLM_ACCEPTED;
  if (receive(transaction, delay)) return tlm::TLM_COMPLETED;
  withhold(transaction);
  return tlm::TLM_ACCEPTED;
}

void InitiatorPort::end_response(Transaction& response, sc_time delay) {
  tlm::tlm_phase phase = tlm::END_RESP;
  target().nb_transport_fw(response, phase, delay);
}

void InitiatorPort::invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) {
  if (on_revoke) on_revoke(first, last);
}

void UntimedTarget::blocking(Transaction& transaction, sc_time& /*delay*/) {
  transaction.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
}

unsigned UntimedTarget::debug(Transaction& /*transaction*/) { return 0; }

bool UntimedTarget::direct(Transaction& /*transaction*/, tlm::tlm_dmi& /*grant*/) { return false; }

void UntimedRelay::blocking(Transaction& transaction, sc_time& delay) {
  next_.target().b_transport(transaction, delay);
}

unsigned UntimedRelay::debug(Transaction& transaction) { return next_.target().transport_dbg(transaction); }

bool UntimedRelay::direct(Transaction& transaction, tlm::tlm_dmi& grant) {
  return next_.target().get_direct_mem_ptr(transaction, grant);
}

TargetPort::TargetPort(const char* name, Sleeper owner, Inbox requests, UntimedTarget& untimed)
    : PortState(owner, requests), socket(name), untimed_(untimed) {
  socket.bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
}

tlm::tlm_sync_enum TargetPort::nb_transport_fw(Transaction& transaction, tlm::tlm_phase& phase, sc_time& delay) {
  if (phase == tlm::BEGIN_REQ) {
    if (receive(transaction, delay)) {
      phase = tlm::END_REQ;
      return tlm::TLM_UPDATED;
    }
    withhold(transaction);
  } else if (phase == tlm::END_RESP) {
    end_phase(delay);
    return tlm::TLM_COMPLETED;
  }
  return tlm::TLM_ACCEPTED;
}

void TargetPort::end_request(Transaction& request) {
  tlm::tlm_phase phase = tlm::END_REQ;
  sc_time delay;
  initiator().nb_transport_bw(request, phase, delay);
}

}  // namespace heddle
