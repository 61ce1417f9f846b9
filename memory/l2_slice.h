#pragma once

#include <boost/container/small_vector.hpp>
#include <deque>
#include <memory>

#include "interconnect/outbox.h"
#include "interconnect/port.h"
#include "memory/l2_array.h"
#include "memory/l2_config.h"
#include "support/counters.h"

namespace heddle {

/// The side band by which a line's home slice takes the copy away from its twin.
class CopyHolder : public virtual sc_core::sc_interface {
 public:
  /// Tells whether there was a copy.
  virtual bool drop_copy(u64 address) = 0;
};

/// Which addresses a slice is the home of. With a twin in the other partition, it also keeps copies of the twin's.
struct L2SliceRole {
  AddressMap map{};
  unsigned index = 0;
  bool has_twin = false;
};

/// One slice of the L2: sectored and write-back, and the place where atomics happen. Requests lie within one line,
/// and those to one line that come by one port take effect in order.
class L2Slice : public sc_core::sc_module, public CopyHolder, private UntimedTarget {
 public:
  L2Slice(const sc_core::sc_module_name& name, const L2SliceConfig& config, Clock& clock,
          const L2SliceRole& role = L2SliceRole{},
          std::pmr::memory_resource& host_memory = *std::pmr::new_delete_resource());

  TargetPort& from_crossbar() { return from_crossbar_; }
  InitiatorPort& to_memory() { return to_memory_; }
  /// Joins two slices whose roles have a twin.
  friend void connect_twins(L2Slice& one, L2Slice& other);

 private:
  using Line = L2Array::Line;
  enum class Kind : u8 { read, write, atomic };

  struct Request {
    Transaction* transaction;  // null where the slice itself completes a partly written line
    u8 sectors;
    Kind kind;
    bool from_twin;
  };

  /// A line with fills under way, and the requests that wait for them.
  struct Miss {
    Line line{};
    u16 index = 0;
    u8 pending = 0;
    bool is_copy = false;
    tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
    boost::container::small_vector<Request, 1> waiting;
  };

  /// A fill, which lands in the array, or a write-back. Either is a run of sectors.
  struct Transfer : Transaction {
    void prepare(tlm::tlm_command command, u64 line_address, unsigned run, u8* line_data, bool masked);

    Miss* miss = nullptr;
    u8 sectors = 0;
    std::array<u8, line_bytes> data;
    std::array<u8, line_bytes> enables;
  };

  struct TwinLink {
    TwinLink(L2Slice& slice, const L2SliceConfig& config);

    Throttle wire;  // towards the twin, for requests and responses alike
    Outbox requests;
    Outbox responses;
    TimedFifo<Transaction*> invalidating;  // acknowledgements that wait for the twin's
    bool goes_first = false;
    TargetPort from;
    InitiatorPort to;
    sc_core::sc_port<CopyHolder> holder{"copy_holder"};
  };

  void tick();
  bool look_up_one();
  Cycle send_all(bool& made_progress);
  bool look_up(TargetPort& port, bool from_twin);
  bool serve_at_home(const Request& request, u64 address, L2Array::Set& set, Hints::Caching caching);
  bool serve_from_copy(const Request& request, u64 address, L2Array::Set& set, Hints::Caching caching);
  void serve(const Request& request, Line line, bool is_copy, Hints::Caching caching);
  void count(const Request& request, bool from_sm, unsigned hits);
  static bool is_read_hit(const Request& request, Line line) {
    return request.kind == Kind::read && !line.is_busy() && (request.sectors & ~line.sectors().valid) == 0;
  }

  Line allocate(L2Array::Set& set, u64 address);
  Miss& miss_of(Line line, bool is_copy);
  void fetch(Miss& miss, unsigned sectors);
  void on_memory_response(Transfer& transfer);
  void on_twin_response(Transaction& response);
  void on_fill(Transfer& fill);
  void perform(const Request& request, Line line);
  void modify(const Request& request, Line line);
  bool invalidate_copy(Line line);
  void respond(const Request& request, Cycle due, unsigned data_sectors);
  void limit_dirty_lines(L2Array::Set& set);
  void write_back(Line line);
  Cycle occupy(Throttle::Span span);
  Cycle cross_link(Cycle earliest, unsigned data_sectors);

  bool drop_copy(u64 address) override;
  void blocking(Transaction& transaction, sc_core::sc_time& delay) override;
  unsigned debug(Transaction& transaction) override;
  bool direct(Transaction& transaction, tlm::tlm_dmi& grant) override;
  bool is_home(u64 address) const { return !twin_ || map_.slice_of(address / line_bytes).unit == index_; }
  std::optional<Line> find(u64 address);
  void debug_line(tlm::tlm_command command, u64 address, std::span<u8> bytes);
  void settle_write_backs();
  void store_at_once(Transfer& write);
  void maintain(bool invalidate);

  Sleeper tick_;
  Throttle banks_;
  std::unique_ptr<TwinLink> twin_;
  Outbox responses_;
  Outbox memory_requests_;
  std::array<unsigned, 2> outstanding_{};  // requests that wait for memory, and for the twin
  const AddressMap map_;
  const unsigned index_;
  const Throttle::Span sector_span_;
  const Throttle::Span partial_write_span_;
  const Throttle::Span atomic_span_;
  const Throttle::Span link_sector_span_;
  const Throttle::Span link_header_span_;
  const L2SliceConfig config_;
  L2Array array_;
  std::deque<Miss> misses_;
  std::vector<Miss*> free_misses_;
  Pool<Transfer> transfers_;
  Fifo<Transfer*> write_backs_;         // not yet acknowledged, oldest first
  unsigned unsettled_write_backs_ = 0;  // the last so many of them

  CounterSet counters_;
  Counter busy_cycles_{counters_, "lts__cycles_busy", "L2 cycles in which the slice's tags or data were in use"};
  Counter requests_{counters_, "lts__t_requests", "requests looked up"};
  Counter sectors_{counters_, "lts__t_sectors", "sectors looked up"};
  Counter hits_{counters_, "lts__t_sectors_lookup_hit", "sectors of reads and atomics that needed no new fill"};
  Counter sm_reads_{counters_, "lts__t_sectors_srcunit_tex_op_read", "sectors of global and local reads"};
  Counter sm_read_hits_{counters_, "lts__t_sectors_srcunit_tex_op_read_lookup_hit", "those that needed no new fill"};
  Counter sm_writes_{counters_, "lts__t_sectors_srcunit_tex_op_write", "sectors of global and local writes"};
  Counter sm_atomics_{counters_, "lts__t_sectors_srcunit_tex_op_atom", "sectors of atomics and reductions"};
  Counter twin_sectors_{counters_, "lts__t_sectors_srcunit_ltcfabric", "sectors asked for by the other partition"};
  Counter invalidations_{counters_, "lts__copies_invalidated", "copies that a write took from the other partition"};

  TargetPort from_crossbar_;
  InitiatorPort to_memory_;
};

}  // namespace heddle
