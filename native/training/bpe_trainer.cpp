// Every occurrence of a pair appears in the one step that makes the newer of its two symbols. After that its
// count only falls. So its positions are a fixed list, checked when used, and a pair that is born rarer than
// the floor can be forgotten: when no pair above the floor is left, all are counted afresh.
#include "training/bpe_trainer.h"

#include <deque>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>

#include "text/utf8.h"
#include "training/interrupt_poller.h"
#include "training/pair_map.h"

namespace vocable::training {
namespace {

constexpr Symbol kInside = kEnd - 1;
constexpr std::size_t kLookAhead = 24;        // positions to prefetch
constexpr std::size_t kShardPositions = 512;  // fewer are merged before another thread has joined in
constexpr unsigned kMaxShards = 8;
// In natural text, a pair this much rarer than tokens / tracked pairs is never reached. If it is, that costs one count.
constexpr Count kTokensForFloor = 32;

// The greater rank merges first.
struct Rank {
  Count count = 0;
  Symbol left = 0, right = 0;

  bool operator<(const Rank& other) const {
    return count != other.count ? count < other.count : left != other.left ? left > other.left : right > other.right;
  }
};

struct Pair {
  Rank rank;
  Position* positions = nullptr;  // where the left symbol starts, ascending
  std::uint32_t size = 0;
  std::unique_ptr<Position[]> own = {};  // unless they lie in an Arena
};

// For the short lists of positions. Most pairs are rare and soon dropped, and freeing each took a tenth of the time.
class Arena {
 public:
  static constexpr std::size_t kLongest = 32;

  Position* allocate(std::size_t size) {
    if (left_ < size) blocks_.emplace_back(new Position[left_ = 1 << 14]);
    return blocks_.back().get() + (left_ -= size);
  }

 private:
  std::vector<std::unique_ptr<Position[]>> blocks_;
  std::size_t left_ = 0;
};

std::size_t count_words(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); ++at)
    count += Byte(text[at]) > ' ' && (at == 0 || Byte(text[at - 1]) <= ' ');
  return count;
}

// Sorts the occurrences of one symbol by their neighbour on one side.
class Neighbours {
 public:
  void reset(std::size_t symbols) { groups_.resize(symbols); }

  void add(Symbol neighbour, Position at, Count count) {
    Group& group = groups_[neighbour];
    if (group.size++ == 0) seen_.push_back(neighbour);
    group.count += count;
    occurrences_.push_back({neighbour, at});
  }

  std::span<const Symbol> seen() const { return seen_.view(); }

  // Takes over the counts of `later`, whose occurrences follow these.
  void absorb(Neighbours& later) {
    for (const Symbol neighbour : later.seen_) {
      Group &own = groups_[neighbour], &other = later.groups_[neighbour];
      if (own.size == 0) seen_.push_back(neighbour);
      other.skipped = std::exchange(own.size, own.size + other.size);
      own.count += other.count;
    }
  }

  // Calls find_room(neighbour, count, size) for each neighbour, which says where its positions go, if anywhere.
  template <class FindRoom>
  void place(FindRoom find_room) {
    for (const Symbol neighbour : seen_) {
      Group& group = groups_[neighbour];
      group.out = find_room(neighbour, group.count, group.size);
    }
  }

  // For one that `first` absorbed, once that is placed.
  void place_after(const Neighbours& first) {
    for (const Symbol neighbour : seen_) {
      Position* const out = first.groups_[neighbour].out;
      groups_[neighbour].out = out ? out + groups_[neighbour].skipped : nullptr;
    }
  }

  // Writes the positions to their places, and starts again.
  void drain() {
    Position unwanted;
    for (const auto [neighbour, at] : occurrences_) {
      Position*& out = groups_[neighbour].out;
      *(out ? out : &unwanted) = at;
      out += out != nullptr;
    }
    for (const Symbol neighbour : seen_) groups_[neighbour] = {};
    seen_.clear();
    occurrences_.clear();
  }

 private:
  struct Group {
    Count count = 0;
    Position* out = nullptr;
    std::uint32_t size = 0, skipped = 0;
  };
  struct Occurrence {
    Symbol neighbour;
    Position at;
  };

  std::vector<Group> groups_;
  Buffer<Symbol> seen_;
  Buffer<Occurrence> occurrences_;
};

// What a merge takes from the count of a pair.
struct Loss {
  std::uint32_t pair;
  Count count;
};

// One thread's part of a merge.
struct alignas(64) Shard {
  std::span<const Position> positions;
  Neighbours before, after;
  Count merged = 0;
};

// A symbol that spans several positions is written at its first and its last, so both neighbours can find it.
class Trainer {
 public:
  Trainer(Words words, std::vector<std::string> texts, std::vector<std::uint32_t> lengths, const Goal& goal,
          std::size_t tracked, Interrupt& interrupt)
      : words_(std::move(words)),
        texts_(std::move(texts)),
        lengths_(std::move(lengths)),
        widths_(texts_.size(), 1),
        goal_(goal),
        tracked_(std::max<std::size_t>(tracked, 1)),
        interrupt_(interrupt),
        shards_(std::clamp(goal.threads, 1u, kMaxShards)) {
    for (Position begin = 0; const Words::Run& run : words_.runs) {
      const std::span symbols(words_.symbols.data() + std::exchange(begin, run.end), words_.symbols.data() + run.end);
      tokens_ += run.count * (symbols.size() - std::size_t(std::ranges::count(symbols, kEnd)));
    }
    count_all({tokens_ / tracked_ / kTokensForFloor});
  }

  // Takes the best pair that may be merged, if one is left.
  std::optional<Merge> choose() {
    while (!heap_.empty() || fill_heap() || floor_.count != 0) {
      if (heap_.empty()) {
        count_all({});
        continue;
      }
      std::pop_heap(heap_.begin(), heap_.end());
      const Rank queued = heap_.back();
      heap_.pop_back();
      Pair& pair = pairs_[index_.find(queued.left, queued.right)];
      if (pair.rank.count != queued.count && floor_ < pair.rank) {
        push(pair.rank);
        continue;
      }
      if (pair.rank.count == queued.count) {
        const std::string text = texts_[queued.left] + texts_[queued.right];
        if (!goal_.reserved.contains(text) && count_words(text) <= goal_.most_words)
          return Merge{queued.left, queued.right};
        banned_.insert(queued.left, queued.right, 0);
      }
      pair = {{0, queued.left, queued.right}};
    }
    return std::nullopt;
  }

  // Unless this trainer chose the pair, it must follow all pairs.
  void apply(Merge chosen) {
    Pair taken{{0, chosen.left, chosen.right}};
    if (const std::uint32_t found = index_.find(chosen.left, chosen.right); found != PairMap::kAbsent) {
      if (pairs_[found].positions) std::swap(taken, pairs_[found]);
    }
    texts_.push_back(texts_[chosen.left] + texts_[chosen.right]);
    merge(taken);
    if (pairs_.size() > 2 * tracked_) {
      raise_floor();
      index_pairs();
    }
  }

  Count tokens() const { return tokens_; }  // that the words now have

 private:
  void push(const Rank& rank) {
    if (rank.count <= heap_floor_) return;
    heap_.push_back(rank);
    std::push_heap(heap_.begin(), heap_.end());
  }

  // Queues the pairs that are over half as common as the best, so that the heap stays small. Returns whether any is.
  bool fill_heap() {
    Count most = 0;
    for (const Pair& pair : pairs_) most = std::max(most, pair.rank.count);
    heap_floor_ = most / 2;
    for (const Pair& pair : pairs_) {
      if (pair.rank.count > heap_floor_ && floor_ < pair.rank) heap_.push_back(pair.rank);
    }
    std::make_heap(heap_.begin(), heap_.end());
    return !heap_.empty();
  }

  // Returns room for the pair's positions, or null if it is not worth following.
  Position* follow(const Rank& rank, std::uint32_t size, const Rank& floor, std::vector<Pair>& pairs,
                   Arena* arena) const {
    if (!(floor < rank) || lengths_[rank.left] + lengths_[rank.right] > goal_.longest) return nullptr;
    Pair& pair = pairs.emplace_back(Pair{rank, nullptr, size});
    if (arena && size <= Arena::kLongest) return pair.positions = arena->allocate(size);
    pair.own.reset(new Position[size]);
    return pair.positions = pair.own.get();
  }

  void count_all(Rank first_floor) {
    pairs_.clear();
    floor_ = first_floor;
    const SymbolIndex index(words_, widths_, goal_.threads, interrupt_);
    std::vector<Neighbours> scratch(goal_.threads);
    std::mutex mutex;
    parallel_for(widths_.size(), goal_.threads, interrupt_, [&](std::size_t task, unsigned thread) {
      const auto left = Symbol(task);
      const auto positions = index.of(left);
      if (positions.empty()) return;
      Neighbours& after = scratch[thread];
      after.reset(widths_.size());
      CountCursor counts(words_);
      const Symbol* next = words_.symbols.data() + widths_[left];
      for (std::size_t i = 0; i < positions.size(); ++i) {
        if (i + kLookAhead < positions.size()) prefetch(next + positions[i + kLookAhead]);
        after.add(next[positions[i]], positions[i], counts.at(positions[i]));
      }
      std::unique_lock lock(mutex);
      const Rank floor = floor_;
      lock.unlock();
      std::vector<Pair> found;
      after.place([&](Symbol right, Count count, std::uint32_t size) {
        return banned_.find(left, right) == 0 ? nullptr : follow({count, left, right}, size, floor, found, nullptr);
      });
      after.drain();
      interrupt_.poll();
      lock.lock();
      std::move(found.begin(), found.end(), std::back_inserter(pairs_));
      if (pairs_.size() > 2 * tracked_) raise_floor();
    });
    raise_floor();
    index_pairs();
  }

  void raise_floor() {
    if (pairs_.size() > tracked_) {
      const auto first_out = pairs_.begin() + std::ptrdiff_t(tracked_);
      std::nth_element(pairs_.begin(), first_out, pairs_.end(), [](auto& a, auto& b) { return b.rank < a.rank; });
      floor_ = std::max(floor_, first_out->rank);
    }
    std::erase_if(pairs_, [&](const Pair& pair) { return !(floor_ < pair.rank); });
  }

  void index_pairs() {
    index_ = PairMap(pairs_.size());
    heap_.clear();
    heap_floor_ = ~Count{0};
    const Arena old = std::exchange(arena_, {});
    for (Pair& pair : pairs_) {
      if (pair.positions && !pair.own)
        pair.positions = std::copy_n(pair.positions, pair.size, arena_.allocate(pair.size)) - pair.size;
      index_.insert(pair.rank.left, pair.rank.right, std::uint32_t(&pair - pairs_.data()));
    }
  }

  // A common pair is merged in shards of whole words, side by side.
  void merge(const Pair& pair) {
    const Symbol left = pair.rank.left, right = pair.rank.right, joined = Symbol(widths_.size());
    widths_.push_back(widths_[left] + widths_[right]);
    lengths_.push_back(lengths_[left] + lengths_[right]);
    const std::span shards =
        std::span(shards_).first(std::clamp<std::size_t>(pair.size / kShardPositions, 1, shards_.size()));
    std::span<const Position> rest(pair.positions, pair.size);
    for (std::size_t i = 0; i < shards.size(); ++i) {
      auto end = rest.begin() + std::ptrdiff_t(rest.size() / (shards.size() - i));
      if (end != rest.end()) {
        const Symbol* const symbols = words_.symbols.data();
        end = std::lower_bound(end, rest.end(),
                               std::find(symbols + *end, symbols + words_.symbols.size(), kEnd) - symbols);
      }
      shards[i].positions = {rest.begin(), end};
      rest = {end, rest.end()};
    }
    const auto for_each_shard = [&](auto work) {
      if (shards.size() == 1) return work(shards[0]);
      parallel_for(shards.size(), goal_.threads, interrupt_, [&](std::size_t i, unsigned) { work(shards[i]); });
    };
    for_each_shard([&](Shard& shard) { merge_shard(left, right, shard); });

    auto& [positions, before, after, merged] = shards[0];
    for (Shard& shard : shards.subspan(1))
      before.absorb(shard.before), after.absorb(shard.after), merged += shard.merged;
    tokens_ -= merged;
    // The old pairs lie all over, so their slots are fetched first, and then they are.
    for (const Symbol previous : before.seen()) index_.expect(previous, left);
    for (const Symbol next : after.seen()) index_.expect(right, next);
    before.place([&](Symbol previous, Count count, std::uint32_t size) {
      return move_count({count, previous == joined ? right : previous, left}, {count, previous, joined}, size);
    });
    after.place([&](Symbol next, Count count, std::uint32_t size) {
      return move_count({count, right, next}, {count, joined, next}, size);
    });
    for (const auto [index, count] : losses_) {
      Pair& old = pairs_[index];
      old.rank.count -= std::min(count, old.rank.count);  // a pair that was taken is at 0 already
      if (!(floor_ < old.rank)) old.positions = nullptr, old.own.reset();
    }
    losses_.clear();
    for (Shard& shard : shards.subspan(1)) shard.before.place_after(before), shard.after.place_after(after);
    for_each_shard([](Shard& shard) { shard.before.drain(), shard.after.drain(); });
  }

  // Into the newest symbol.
  void merge_shard(Symbol left, Symbol right, Shard& shard) {
    const auto joined = Symbol(widths_.size() - 1);
    const std::uint32_t left_width = widths_[left], width = widths_[joined];
    const std::span<const Position> positions = shard.positions;
    shard.before.reset(widths_.size());
    shard.after.reset(widths_.size());
    CountCursor counts(words_);
    InterruptPoller poller(interrupt_);
    Count merged = 0;
    Symbol* symbols = words_.symbols.data();
    const auto holds_pair = [&](Position at) { return symbols[at] == left && symbols[at + left_width] == right; };
    const auto expect = [&](Position at) { prefetch(symbols + at - 1), prefetch(symbols + at + width); };
    for (const Position at : positions.first(std::min(kLookAhead, positions.size()))) expect(at);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (i + kLookAhead < positions.size()) expect(positions[i + kLookAhead]);
      const Position at = positions[i];
      if (!holds_pair(at)) continue;
      symbols[at + left_width] = kInside;
      symbols[at] = symbols[at + width - 1] = joined;
      const Count count = counts.at(at);
      merged += count;
      if (const Symbol previous = symbols[at - 1]; previous != kEnd)
        shard.before.add(previous, at - widths_[previous], count);
      // If the same pair comes next, it will find this one before it.
      if (symbols[at + width] != kEnd && !holds_pair(at + width)) shard.after.add(symbols[at + width], at, count);
      poller.step();
    }
    shard.merged = merged;
  }

  Position* move_count(const Rank& from, const Rank& to, std::uint32_t size) {
    if (const std::uint32_t found = index_.find(from.left, from.right); found != PairMap::kAbsent) {
      prefetch(&pairs_[found]);
      losses_.push_back({found, from.count});
    }
    Position* positions = follow(to, size, floor_, pairs_, &arena_);
    if (positions != nullptr) {
      index_.insert(to.left, to.right, std::uint32_t(pairs_.size() - 1));
      push(to);
    }
    return positions;
  }

  Words words_;
  std::vector<std::string> texts_;
  std::vector<std::uint32_t> lengths_, widths_;  // widths count positions
  const Goal& goal_;
  std::size_t tracked_;
  Interrupt& interrupt_;

  Count tokens_ = 0;
  Rank floor_;  // no pair outside `pairs_` ranks higher
  std::vector<Pair> pairs_;
  Arena arena_;
  PairMap index_, banned_;
  std::vector<Rank> heap_;  // a count here may be too high, never too low
  Count heap_floor_ = 0;    // the heap has every pair that is more common
  Buffer<Loss> losses_;
  std::vector<Shard> shards_;
};

template <class Step>
std::vector<Merge> repeat(const Goal& goal, Interrupt& interrupt, Step step) {
  std::vector<Merge> merges;
  for (std::optional<Merge> made; merges.size() < goal.pieces && (made = step()); interrupt.poll()) {
    merges.push_back(*made);
    if (merges.size() % 256 == 0) goal.progress(double(merges.size()) / double(goal.pieces));
  }
  return merges;
}

}  // namespace

std::vector<Merge> train_bpe(Words words, std::vector<std::string> texts, std::vector<std::uint32_t> lengths,
                             const Goal& goal, std::size_t tracked, Interrupt& interrupt) {
  Trainer trainer(std::move(words), std::move(texts), std::move(lengths), goal, tracked, interrupt);
  return repeat(goal, interrupt, [&] {
    const std::optional<Merge> chosen = trainer.choose();
    if (chosen) trainer.apply(*chosen);
    return chosen;
  });
}

std::vector<Merge> train_parity_bpe(std::vector<Words> languages, std::vector<Words> samples,
                                    const std::vector<std::string>& texts, const Goal& goal, Interrupt& interrupt) {
  std::deque<Trainer> trainers;
  for (std::vector<Words>* all : {&languages, &samples}) {
    for (Words& words : *all)
      trainers.emplace_back(std::move(words), texts, std::vector<std::uint32_t>(texts.size(), 1), goal, SIZE_MAX / 2,
                            interrupt);
  }
  std::vector<std::size_t> open(languages.size());  // those that still have a pair
  std::iota(open.begin(), open.end(), 0);
  return repeat(goal, interrupt, [&] {
    std::optional<Merge> chosen;
    while (!chosen && !open.empty()) {
      const auto dearest =
          std::ranges::max_element(open, {}, [&](std::size_t i) { return trainers[samples.size() + i].tokens(); });
      if (!(chosen = trainers[*dearest].choose())) open.erase(dearest);
    }
    for (std::size_t i = 0; chosen && i < trainers.size(); ++i) trainers[i].apply(*chosen);
    return chosen;
  });
}

}  // namespace vocable::training
