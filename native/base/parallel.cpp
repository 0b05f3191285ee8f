#include "base/parallel.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <vector>

namespace vocable {

namespace {

constexpr std::chrono::milliseconds kCheckEvery{50};

// Training has hundreds of short parallel steps, and waking a thread takes as long as one of them.
template <class Test>
void spin_until(Test test) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  while (!test() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

class ThreadPool {
 public:
  ~ThreadPool() {
    change([this] { is_ending_ = true; });
    for (std::thread& thread : threads_) thread.join();
  }

  // Lets up to `count` threads call body(worker), each with its own number from 1 on. It must not throw.
  void open(unsigned count, const std::function<void(unsigned)>& body) {
    try {
      while (threads_.size() < count) threads_.emplace_back([this] { serve(); });
    } catch (const std::system_error&) {
      // No more threads can be had; those that started share the tasks.
    }
    change([&] { body_ = &body, vacancies_ = count; });
  }

  // Lets no more in, and waits a while for those at work. Returns whether they are done.
  bool close() {
    change([this] { vacancies_ = 0; });
    const auto are_done = [this] { return working_ == 0; };
    spin_until(are_done);
    std::unique_lock lock(mutex_);
    return done_.wait_for(lock, kCheckEvery, are_done);
  }

 private:
  template <class Change>
  void change(Change apply) {
    std::unique_lock lock(mutex_);
    apply();
    lock.unlock();
    if (is_called()) called_.notify_all();
  }

  bool is_called() const { return vacancies_ != 0 || is_ending_; }

  void serve() {
    while (true) {
      spin_until([this] { return is_called(); });
      std::unique_lock lock(mutex_);
      called_.wait(lock, [this] { return is_called(); });
      if (is_ending_) return;
      const unsigned worker = vacancies_--;
      ++working_;
      lock.unlock();
      (*body_)(worker);
      lock.lock();
      if (--working_ == 0) done_.notify_one();
    }
  }

  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable called_, done_;
  // Changed under the mutex; atomic for those who spin.
  std::atomic<unsigned> vacancies_ = 0, working_ = 0;
  std::atomic<bool> is_ending_ = false;
  const std::function<void(unsigned)>* body_ = nullptr;
};

Interrupt::Interrupt(std::function<void()> check) : check_(std::move(check)) {}
Interrupt::~Interrupt() = default;

void Interrupt::poll() {
  if (stopped_.load(std::memory_order_relaxed)) throw Stopped{};
  if (!check_ || std::this_thread::get_id() != owner_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_check_ < kCheckEvery) return;
  last_check_ = now;
  check_();
}

void parallel_for(std::size_t tasks, unsigned threads, Interrupt& interrupt,
                  const std::function<void(std::size_t, unsigned)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;

  const auto guarded = [&](const auto& body) {
    try {
      body();
    } catch (const Interrupt::Stopped&) {
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!failure) failure = std::current_exception();
      interrupt.stop();
    }
  };
  const std::function<void(unsigned)> take_tasks = [&](unsigned worker) {
    guarded([&] {
      for (std::size_t task; (task = next.fetch_add(1, std::memory_order_relaxed)) < tasks;) {
        interrupt.poll();
        work(task, worker);
      }
    });
  };

  if (const auto wanted = unsigned(std::min<std::size_t>(threads, tasks)); wanted <= 1) {
    take_tasks(0);
  } else {
    const bool is_owner = std::this_thread::get_id() == interrupt.owner_;
    auto pool = is_owner && interrupt.pool_ ? std::move(interrupt.pool_) : std::make_unique<ThreadPool>();
    pool->open(wanted - 1, take_tasks);
    take_tasks(0);
    // Only this thread can see Ctrl-C, so it keeps looking while the others finish.
    while (!pool->close()) guarded([&] { interrupt.poll(); });
    if (is_owner) interrupt.pool_ = std::move(pool);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace vocable
