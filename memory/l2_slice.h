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
  /// From the arrival of a fill to the response, less the edge that any hop takes.
  static constexpr unsigned fill_cycles = 2;

  L2Slice(const sc_core::sc_module_name& name, const L2SliceConfig& config, Clock& clock,
          const L2SliceRole& role = L2SliceRole{},
          std::pmr::memory_resource& host_memory = *std::pmr::new_delete_resource());

  TargetPort& from_crossbar() { return crossbar_.port; }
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

  /// A request on its way through the tag pipeline.
  struct Lookup {
    Request request;
    L2Array::Set* set;
    u32 line_number;
    Hints::Caching caching;
    bool from_sm;
    bool at_home;

    u64 address() const { return u64{line_number} * line_bytes; }
  };

  /// A line with fills under way, and the requests that wait for them.
  struct alignas(64) Miss {
    Line line{};
    u16 index = 0;
    u8 pending = 0;
    bool is_copy = false;
    tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
    boost::container::small_vector<Request, 1> waiting;
  };

  /// A fill, which lands in the array, or a write-back. Either is a run of sectors.
  struct alignas(64) Transfer : Transaction {
    void prepare(tlm::tlm_command command, u64 line_address, unsigned run, u8* line_data, bool masked);

    Miss* miss = nullptr;
    L2Array::Set* set = nullptr;
    u8 sectors = 0;
    std::array<u8, line_bytes> data;
    std::array<u8, line_bytes> enables;
  };

  struct Entrance {
    TimedFifo<Lookup> lookups;
    Outbox responses;
    TargetPort port;
  };

  struct TwinLink {
    explicit TwinLink(L2Slice& slice);

    Throttle wire;  // towards the twin, for requests and responses alike
    Outbox requests;
    TimedFifo<Transaction*> invalidating;  // acknowledgements that wait for the twin's
    bool goes_first = false;
    Entrance from;
    InitiatorPort to;
    sc_core::sc_port<CopyHolder> holder{"copy_holder"};
  };

  /// A read between its look-up and the next edge, on which its bytes are copied.
  struct Readout {
    Transaction* read;
    const u8* line_data;
    unsigned sectors;
  };

  void tick();
  void take_responses();
  bool has_room(const Entrance& entrance) const {
    return entrance.lookups.size() < config_.request_entries + config_.hit_cycles - 2;
  }
  void admit(Entrance& entrance, bool from_twin);
  bool look_up_one();
  bool look_up(Entrance& entrance, unsigned response_stages);
  Cycle send_all(bool& made_progress);
  bool serve_at_home(const Lookup& lookup);
  bool serve_from_copy(const Lookup& lookup);
  void serve(const Lookup& lookup, Line line);
  void count(const Lookup& lookup, unsigned hit_sectors);
  static bool is_read_hit(const Request& request, Line line) {
    return request.kind == Kind::read && !line.is_busy() && (request.sectors & ~line.sectors().valid) == 0;
  }

  Line allocate(L2Array::Set& set, u64 address);
  Miss& miss_of(Line line, bool is_copy);
  void fetch(Miss& miss, unsigned sectors);
  void land(Transfer& fill);
  void on_fill(Transfer& fill);
  void perform(const Request& request, Line line);
  void finish_readouts();
  void before_overwriting(Line line);
  void modify(const Request& request, Line line);
  bool invalidate_copy(Line line);
  void respond(const Request& request, Cycle due, unsigned data_sectors);
  void limit_dirty_lines(L2Array::Set& set);
  void write_back(Line line);
  void retire_write_back(Transfer& write);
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
  boost::container::small_vector<Readout, 2> readouts_;
  boost::container::small_vector<Transfer*, 2> landed_;  // fills that act on the next edge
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

  Entrance crossbar_;
  InitiatorPort to_memory_;
};

}  // namespace heddle
