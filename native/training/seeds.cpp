// Groups the suffixes of all words a symbol at a time, and stops wherever a prefix has become too rare.
#include "training/seeds.h"

#include <atomic>
#include <memory>
#include <mutex>

#include "training/interrupt_poller.h"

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

// One thread's search. A group of suffixes is a linked list, so that it falls into subgroups in one pass.
class Search {
 public:
  Search(const Words& words, std::size_t alphabet_size, std::uint32_t longest, BestSeeds& best, Interrupt& interrupt)
      : words_(words), longest_(longest), best_(best), poller_(interrupt), by_symbol_(alphabet_size + 1) {}

  // `starts` has every place of one symbol.
  void run(std::span<const Position> starts) {
    Buffer<Suffix> suffixes;
    suffixes_ = suffixes.resize(starts.size());
    CountCursor counts(words_);
    Group all;
    for (Position i = 0; i < starts.size(); ++i) {
      suffixes_[i] = {counts.at(starts[i]), starts[i], std::exchange(all.first, i)};
      all.count += suffixes_[i].count;
    }
    visit(all, 1);
    best_.take(found_);
  }

 private:
  static constexpr Position kNone = kEnd;
  struct Suffix {
    Count count;
    Position at, next;  // in the words; in its group
  };
  struct Group {
    Count count = 0;
    Position first = kNone;
  };

  // `group` holds every suffix that starts with the same `length` symbols.
  void visit(Group group, std::uint32_t length) {
    if (group.count < 2 || group.count * longest_ < best_.least_coverage()) return;
    const std::size_t first = subgroups_.size();
    const Position at = suffixes_[group.first].at;
    for (; length != longest_; ++length) {
      split(group, length);
      if (subgroups_.size() == first || subgroups_.back().count != group.count) break;
      group = subgroups_.back();
      subgroups_.resize(first);
    }
    const Count coverage = group.count * length;
    if (length > 1 && coverage >= best_.least_coverage()) found_.push_back({coverage, at, length});
    if (found_.size() >= 4096) best_.take(found_);
    for (std::size_t i = first; i < subgroups_.size(); ++i) visit(subgroups_[i], length + 1);
    subgroups_.resize(first);
  }

  // Appends the subgroups by the symbol after `length`, but for those that end there or occur once.
  void split(Group group, std::uint32_t length) {
    const auto ended = Symbol(by_symbol_.size() - 1);
    Symbol *const seen = seen_.resize(by_symbol_.size()), *seen_end = seen;
    for (Position i = group.first; i != kNone; poller_.step()) {
      Suffix& suffix = suffixes_[i];
      Group& own = by_symbol_[*seen_end = std::min(words_.symbols[suffix.at + length], ended)];
      seen_end += own.first == kNone;
      own.count += suffix.count;
      i = std::exchange(suffix.next, std::exchange(own.first, i));
    }
    by_symbol_[ended] = {};
    Group* out = subgroups_.room(std::size_t(seen_end - seen));
    for (const Symbol symbol : std::span(seen, seen_end)) {
      *out = std::exchange(by_symbol_[symbol], {});
      out += out->count > 1;
    }
    subgroups_.grow_to(out);
  }

  const Words& words_;
  std::uint32_t longest_;
  BestSeeds& best_;
  InterruptPoller poller_;
  Suffix* suffixes_ = nullptr;
  std::vector<Group> by_symbol_;  // empty between splits
  Buffer<Symbol> seen_;
  Buffer<Group> subgroups_;  // of each group that is being visited
  std::vector<Seed> found_;
};

}  // namespace

std::vector<Seed> find_seeds(const Words& words, std::size_t alphabet_size, std::uint32_t longest, std::size_t most,
                             unsigned threads, Interrupt& interrupt) {
  const SymbolIndex index(words, std::vector<std::uint32_t>(alphabet_size, 1), threads, interrupt);
  BestSeeds best(words, most);
  std::vector<std::unique_ptr<Search>> searches(threads);
  parallel_for(alphabet_size, threads, interrupt, [&](std::size_t symbol, unsigned thread) {
    if (!searches[thread]) searches[thread] = std::make_unique<Search>(words, alphabet_size, longest, best, interrupt);
    searches[thread]->run(index.of(Symbol(symbol)));
  });
  return best.sorted();
}

}  // namespace vocable::training
