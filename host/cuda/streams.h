#pragma once

#include <map>
#include <thread>

#include "host/cuda/handles.h"
#include "host/cuda/host_window.h"
#include "host/cuda/scheduler.h"

namespace heddle::cuda {

struct Stream;

/// A graph that streams are recording.
struct Capture {
  Graph* graph = nullptr;
  Stream* origin = nullptr;  // null once it has ended
  u64 id = 0;
  bool invalidated = false;
};

/// How far a stream has come: its last task, or its last nodes while it is captured.
struct Position {
  TaskPointer task;
  std::shared_ptr<Capture> capture;
  std::vector<std::size_t> nodes;

  bool is_captured() const { return capture && capture->origin != nullptr; }
};

struct Stream {
  static constexpr unsigned non_blocking = 1;

  unsigned flags = 0;
  u64 id = 0;
  Position end;
};

struct Event {
  static constexpr unsigned disable_timing = 2;

  unsigned flags = 0;
  Position recorded;
};

/// The handles that every program has. A null handle is the legacy stream too.
constexpr u64 legacy_stream_handle = 1;
constexpr u64 per_thread_stream_handle = 2;

/// CUDA's rules of order: within a stream, through events, around the legacy stream, and while capturing.
class Streams {
 public:
  explicit Streams(Scheduler& scheduler) : scheduler_(scheduler) {}

  Handles<Event> events;
  Handles<Graph> graphs;

  Stream* create(unsigned flags) { return streams_.add({flags, ++last_id_}); }
  void destroy(Stream* handle);
  Stream& at(Stream* handle);

  /// Submits the work, or adds it to the graph that the stream is capturing.
  void enqueue(Stream& stream, Work work);
  void launch(Stream& stream, const Graph& graph);
  void record(Stream& stream, Event& event);
  void wait(Stream& stream, const Event& event);
  /// The task after which the stream has nothing left to do.
  TaskPointer last_task(Stream& stream);
  /// Call it before waiting for the whole device.
  void refuse_if_capturing();

  void begin_capture(Stream& stream);
  Graph* end_capture(Stream& stream);

 private:
  void submit(Stream& stream, Work work, std::vector<TaskPointer> after = {});

  Scheduler& scheduler_;
  Handles<Stream> streams_;
  Stream legacy_;
  std::map<std::thread::id, Stream> per_thread_;
  std::vector<TaskPointer> since_legacy_;  // of blocking streams, since the legacy stream's last task
  std::vector<std::shared_ptr<Capture>> captures_;
  u64 last_id_ = 0;
};

}  // namespace heddle::cuda
