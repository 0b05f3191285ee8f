// Polls an Interrupt from loops whose steps are too short to poll each time.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/parallel.h"

namespace vocable::training {

class InterruptPoller {
 public:
  explicit InterruptPoller(Interrupt& interrupt) : interrupt_(interrupt) {}

  void step() {
    if (++steps_ % (1 << 16) == 0) [[unlikely]]
      interrupt_.poll();
  }

 private:
  Interrupt& interrupt_;
  std::uint32_t steps_ = 0;
};

// Calls work(first, end) on blocks of the numbers below `count`. A small count uses fewer threads.
template <class Work>
void each_block(std::size_t count, unsigned threads, Interrupt& interrupt, Work work) {
  constexpr std::size_t kBlock = 1024;
  threads = unsigned(std::min<std::size_t>(threads, count / (2 * kBlock) + 1));
  parallel_for((count + kBlock - 1) / kBlock, threads, interrupt,
               [&](std::size_t block, unsigned) { work(block * kBlock, std::min(count, (block + 1) * kBlock)); });
}

}  // namespace vocable::training
