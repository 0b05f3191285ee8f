// Sorts the suffixes of all words a symbol at a time, and stops wherever a prefix has become too rare.
#include "training/seeds.h"

#include <atomic>
#include <mutex>

#include "training/pacer.h"

namespace vocable::training {
namespace {

// The best seeds so far, shared by all threads.
class BestSeeds {
 public:
  BestSeeds(const Words& words, std::size_t most) : order_{words.symbols.data()}, most_(most) {}

  Count least_coverage() const { return least_coverage_.load(std::memory_order_relaxed); }

  void take(std::vector<Seed>& found) {
    const std::lock_guard lock(mutex_);
    seeds_.insert(seeds_.end(), found.begin(), found.end());
    found.clear();
    if (seeds_.size() > 2 * most_) trim();
  }

  std::vector<Seed> sorted() {
    if (seeds_.size() > most_) trim();
    std::sort(seeds_.begin(), seeds_.end(), order_);
    return std::move(seeds_);
  }

 private:
  struct Order {
    const Symbol* symbols;

    bool operator()(const Seed& a, const Seed& b) const {
      if (a.coverage != b.coverage) return a.coverage > b.coverage;
      const Symbol *first = symbols + a.at, *second = symbols + b.at;
      return std::lexicographical_compare(first, first + a.length, second, second + b.length);
    }
  };

  void trim() {
    std::nth_element(seeds_.begin(), seeds_.begin() + std::ptrdiff_t(most_), seeds_.end(), order_);
    least_coverage_.store(seeds_[most_].coverage, std::memory_order_relaxed);
    seeds_.resize(most_);
  }

  Order order_;
  std::size_t most_;
  std::mutex mutex_;
  std::vector<Seed> seeds_;
  std::atomic<Count> least_coverage_ = 0;
};

struct Suffix {
  Count count;
  Position at;
  Symbol next;  // the symbol after the prefix that its group shares
};

struct Search {
  const Symbol* symbols;
  std::uint32_t longest;
  BestSeeds& best;
  Pacer pacer;
  std::vector<Seed> found = {};

  // `group` holds every suffix that starts with the same `length` symbols.
  void visit(std::span<Suffix> group, std::uint32_t length) {
    Count count = 0;
    for (const Suffix& suffix : group) count += suffix.count;
    if (count < 2 || count * longest < best.least_coverage()) return;
    for (;; ++length) {
      bool branches = false;
      for (Suffix& suffix : group) {
        suffix.next = symbols[suffix.at + length];
        branches |= suffix.next != group[0].next;
        pacer.step();
      }
      if (branches || group[0].next == kEnd || length == longest) break;
    }
    if (length > 1 && count * length >= best.least_coverage()) found.push_back({count * length, group[0].at, length});
    if (found.size() >= 4096) best.take(found);
    if (length == longest) return;

    std::sort(group.begin(), group.end(), [this](const Suffix& a, const Suffix& b) {
      pacer.step();
      return a.next < b.next;
    });
    while (!group.empty() && group[0].next != kEnd) {
      std::size_t size = 1;
      while (size < group.size() && group[size].next == group[0].next) ++size;
      visit(group.first(size), length + 1);
      group = group.subspan(size);
    }
  }
};

}  // namespace

std::vector<Seed> find_seeds(const Words& words, std::size_t alphabet_size, std::uint32_t longest, std::size_t most,
                             unsigned threads, Interrupt& interrupt) {
  const SymbolIndex index(words, std::vector<std::uint32_t>(alphabet_size, 1), interrupt);
  BestSeeds best(words, most);
  parallel_for(alphabet_size, threads, interrupt, [&](std::size_t symbol, unsigned) {
    CountCursor counts(words);
    Buffer<Suffix> group;
    group.room(index.of(Symbol(symbol)).size());
    for (const Position at : index.of(Symbol(symbol))) group.push_back({counts.at(at), at, 0});
    Search search{words.symbols.data(), longest, best, Pacer(interrupt)};
    search.visit({group.data(), group.size()}, 1);
    best.take(search.found);
    interrupt.poll();
  });
  return best.sorted();
}

}  // namespace vocable::training
