#include "modules/gigathread_engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace heddle {
namespace {

/// The SMs in the order of ties: round the GPCs, giving each pair of SMs (a TPC) one block before any gets two.
std::vector<unsigned> order_of_ties(std::span<const unsigned> sms_per_gpc) {
  std::vector<std::tuple<unsigned, unsigned, unsigned>> places;
  for (const unsigned count : sms_per_gpc) {
    for (unsigned i = 0; i < count; ++i) places.emplace_back(i % 2, i / 2, places.size());
  }
  std::ranges::sort(places);
  std::vector<unsigned> order(places.size());
  std::ranges::transform(places, order.begin(), [](const auto& place) { return std::get<2>(place); });
  return order;
}

std::string hang_report(const GridWork& work, std::span<const std::string> unfinished) {
  constexpr std::size_t blocks_shown = 4;
  const auto shown = unfinished.first(std::min(unfinished.size(), blocks_shown));
  std::string report = fmt::format("kernel '{}' has not ended after {} cycles:\n{}", work.launch->kernel->name,
                                   work.max_cycles, fmt::join(shown, "\n"));
  if (unfinished.size() > shown.size()) report += fmt::format("\nand {} more blocks", unfinished.size() - shown.size());
  return report;
}

}  // namespace

void GigaThreadConfig::describe(Parameters& p) {
  p.add("block_interval_cycles", block_interval_cycles, {1, 10000}, "between two blocks that it hands out");
  p.add("completion_cycles", completion_cycles, {1, 10000}, "from the news of a block's end to the reuse of its room");
}

GigaThreadEngine::SmState::SmState(GigaThreadEngine& engine, unsigned index, Clock& clock)
    : tick(clock, [this, &engine] { engine.take_responses(*this); }),
      orders("to_sm" + std::to_string(index), tick, {.latency_cycles = engine.config_.completion_cycles}) {}

GigaThreadEngine::GigaThreadEngine(const sc_core::sc_module_name& name, const GigaThreadConfig& config,
                                   const SmResources& resources, std::span<const unsigned> sms_per_gpc, Clock& clock)
    : sc_module(name),
      config_(config),
      resources_(resources),
      tick_(clock, [this] { tick(); }),
      grids(1, tick_, {1}, *this) {
  const std::vector<unsigned> order = order_of_ties(sms_per_gpc);
  for (unsigned i = 0; i < order.size(); ++i) sms_.push_back(std::make_unique<SmState>(*this, i, clock));
  for (const unsigned index : order) {
    sms_[index]->rank = by_rank_.size();
    by_rank_.push_back(sms_[index].get());
  }
  resident_blocks_.resize(order.size());
}

void GigaThreadEngine::tick() {
  grids.send_held();
  if (grid_.work == nullptr && grids[0].peek() != nullptr) begin(grids[0].take());
  if (grid_.work == nullptr) return;

  const bool all_out = grid_.next_block == grid_.work->launch->grid.volume();
  if (!grid_.halted && !all_out) dispatch();
  if (grid_.draining) {
    if (grid_.unanswered == 0) end();
  } else if ((grid_.halted || all_out) && grid_.unanswered == 0) {
    grid_.draining = true;
    send_to_used_sms(SmWork::Kind::drain);
    tick_.wake_next();
  } else if (grid_.deadline != never) {
    watch_deadline();
  }
}

void GigaThreadEngine::begin(Transaction& request) {
  auto* work = request.get_extension<GridWork>();
  request.set_response_status(work != nullptr ? tlm::TLM_OK_RESPONSE : tlm::TLM_COMMAND_ERROR_RESPONSE);
  if (work == nullptr) {
    grids.respond(0, request);
    tick_.wake_next();
    return;
  }
  grid_ = {.request = &request, .work = work, .occupancy = occupancy_of(resources_, *work->launch)};
  if (work->max_cycles != 0 && !work->functional) {
    grid_.deadline = tick_.now() + std::min(work->max_cycles, never - tick_.now());
  }
  if (grid_.occupancy.blocks == 0) {
    grid_.fault = fmt::format("kernel '{}' does not fit: {}", work->launch->kernel->name, grid_.occupancy.misfit);
    grid_.halted = true;
  }
}

void GigaThreadEngine::dispatch() {
  const auto now = static_cast<double>(tick_.now());
  if (dispatch_at_ < now + 1) {
    const auto emptiest = std::ranges::min_element(resident_blocks_);
    if (*emptiest >= grid_.occupancy.blocks) return;
    ++*emptiest;
    send(*by_rank_[emptiest - resident_blocks_.begin()], SmWork::Kind::block);
    ++grid_.next_block;
    dispatch_at_ = std::max(dispatch_at_, now) + config_.block_interval_cycles;
  }
  tick_.wake_at(static_cast<Cycle>(dispatch_at_));
}

void GigaThreadEngine::send(SmState& sm, SmWork::Kind kind) {
  OrderPayload& payload = orders_.take();
  SmWork& order = payload.extension = {};
  order.kind = kind;
  order.launch = grid_.work->launch.get();
  order.block = grid_.next_block;
  order.carveout_kib = grid_.occupancy.carveout_kib;
  order.functional = grid_.work->functional;
  order.cold = grid_.work->cold;
  order.max_instructions = grid_.work->max_cycles;
  sm.used = kind != SmWork::Kind::drain;
  ++grid_.unanswered;
  sm.orders.post(payload);
}

void GigaThreadEngine::send_to_used_sms(SmWork::Kind kind) {
  for (const auto& sm : sms_) {
    if (sm->used) send(*sm, kind);
  }
}

void GigaThreadEngine::take_responses(SmState& sm) {
  sm.orders.send_due();
  while (sm.orders.port.peek() != nullptr) {
    auto& response = static_cast<OrderPayload&>(sm.orders.port.take());
    SmWork& order = response.extension;
    if (order.kind == SmWork::Kind::block) {
      --resident_blocks_[sm.rank];
      ++blocks_finished_;
    }
    if (!order.unfinished.empty()) grid_.unfinished.push_back(std::move(order.unfinished));
    if (!order.fault.empty() && grid_.fault.empty()) {
      grid_.fault = std::move(order.fault);
      halt();
    }
    --grid_.unanswered;
    response.release();
    tick_.wake_next();
  }
}

// A wake-up cannot be taken back, so one at a distant deadline would keep the simulation going after the grid.
void GigaThreadEngine::watch_deadline() {
  constexpr Cycle longest_sleep = 1000;
  if (tick_.now() >= grid_.deadline) return halt();
  if (tick_.now() < grid_.next_watch) return;
  grid_.next_watch = std::min(grid_.deadline, tick_.now() + longest_sleep);
  tick_.wake_at(grid_.next_watch);
}

void GigaThreadEngine::halt() {
  if (std::exchange(grid_.halted, true)) return;
  send_to_used_sms(SmWork::Kind::halt);
  tick_.wake_next();
}

void GigaThreadEngine::end() {
  GridWork& work = *grid_.work;
  const bool cut_short = !grid_.unfinished.empty() || grid_.next_block < work.launch->grid.volume();
  work.failure = grid_.fault.empty() && cut_short ? hang_report(work, grid_.unfinished) : grid_.fault;
  Transaction& request = *grid_.request;
  grid_ = {};
  grids.respond(0, request);
  tick_.wake_at(grids.next_arrival());
}

}  // namespace heddle
