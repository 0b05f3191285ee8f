// Running tasks on several threads, and stopping long work early.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <thread>

namespace vocable {

class ThreadPool;

// Stands for one long job, and lets the caller stop it.
// Any thread of the job calls poll() every millisecond or so of work.
class Interrupt {
 public:
  struct Stopped {};  // unwinds the other threads once one has failed; parallel_for() swallows it

  // `check` throws to stop the job. It runs only on the constructing thread, at most every 50 ms.
  explicit Interrupt(std::function<void()> check = {});
  ~Interrupt();

  void poll();
  void stop() { stopped_.store(true, std::memory_order_relaxed); }

 private:
  friend void parallel_for(std::size_t, unsigned, Interrupt&, const std::function<void(std::size_t, unsigned)>&);

  std::function<void()> check_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point last_check_ = std::chrono::steady_clock::now();
  std::atomic<bool> stopped_ = false;
  std::unique_ptr<ThreadPool> pool_;  // between the job's calls of parallel_for()
};

// Calls work(task, worker) for each task below `tasks`, handed out in order, with `worker` below `threads`.
// The calling thread is worker 0. The others live only as long as `interrupt`, so fork() finds none to lose.
// The first exception stops the rest and is thrown again here.
void parallel_for(std::size_t tasks, unsigned threads, Interrupt& interrupt,
                  const std::function<void(std::size_t task, unsigned worker)>& work);

}  // namespace vocable
