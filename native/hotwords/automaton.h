// An Aho-Corasick automaton (Aho and Corasick, 1975) over symbols, with the scores of contextual biasing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/huge_pages.h"

namespace vocable::hotwords {

using Symbol = char32_t;  // under 2^24
// Stands wherever a word of a spaced script starts or ends. It earns nothing.
inline constexpr Symbol kWordEdge = 0;

struct Pattern {
  std::u32string symbols;  // not empty
  double boost;            // for each symbol
};

class Automaton {
 public:
  using Node = std::uint32_t;
  static constexpr Node kRoot = 0;

  // Of equal patterns the first counts. Throws LimitError past 2^28 symbols.
  explicit Automaton(const std::vector<Pattern>& patterns);

  std::size_t size() const { return nodes_.size(); }
  Node end_of(std::size_t pattern) const { return ends_[pattern]; }

  Node next(Node node, Symbol symbol) const {
    if (symbol >= buckets_.size()) return kRoot;
    for (; node != kRoot; node = nodes_[node].fail) {
      if (const Node child = child_of(node, symbol); child != kRoot) return child;
    }
    return from_root_[symbol];
  }

  // Where some symbols lead, and the rewards on the way.
  struct Walk {
    double rewards = 0;
    Node node = kRoot;
    std::uint8_t unrewarded = 0;  // from the root: this many symbols at the start earn nothing
  };
  Walk walk_from_root(std::span<const Symbol> symbols) const;

  // Once no match reaches back before `symbols`, the rest is the same as from the root, and need not be walked.
  Walk walk(Node node, std::span<const Symbol> symbols, const Walk& from_root) const {
    prefetch(&nodes_[from_root.node]);
    double rewards = 0;
    std::size_t done = 0;
    for (const std::size_t stop = std::min<std::size_t>(symbols.size(), from_root.unrewarded + 1u); done < stop;) {
      const Entry& entry = nodes_[node];
      if (entry.depth <= done) return {rewards + from_root.rewards, from_root.node};
      expect_after(node);
      const Node child = symbols[done] < buckets_.size() ? child_of(node, symbols[done]) : kRoot;
      if (child != kRoot) {
        rewards += reward(node = child);
        ++done;
      } else if (entry.fail_depth <= done) {
        return {rewards + from_root.rewards, from_root.node};
      } else {
        node = entry.fail;
      }
    }
    for (const Symbol symbol : symbols.subspan(done)) rewards += reward(node = next(node, symbol));
    return {rewards, node};
  }

  void expect(Node node) const { prefetch(&nodes_[node]); }
  // Starts to fetch where the next symbols may lead, so that the cache misses overlap.
  void expect_after(Node node) const {
    const Entry& entry = nodes_[node];
    prefetch(&nodes_[entry.fail]);
    for (const Node ahead : {0, 2, 4})
      prefetch(nodes_.data() + std::min<std::size_t>(entry.first_child + ahead, size()));
  }

  // What arriving here earns for good: the scores of all patterns that end here.
  double reward(Node node) const { return nodes_[node].reward; }
  // What has been paid in advance here, for the best pattern that is begun and may go on.
  double advance(Node node) const { return nodes_[node].advance; }
  // The advance when a `share` of the next symbol has come, which shows that it lies from `low` to `high`.
  double advance_within(Node node, Symbol low, Symbol high, double share) const;

  // From the visits to each node, makes how often its text occurred.
  void spread_counts(std::span<std::uint64_t> counts) const;

 private:
  // A node's children lie together, sorted. They are placed depth first, so that the unbranched tail of a phrase shares
  // cache lines.
  struct Entry {
    std::uint64_t child_buckets = 0;  // a bit for each bucket that a child's symbol is in
    std::uint32_t symbol : 24 = kWordEdge, depth : 8 = 0;
    std::uint32_t child_count : 24 = 0, fail_depth : 8 = 0;
    Node first_child = 0;
    Node fail = kRoot;  // the longest proper suffix that is a node
    float reward = 0, advance = 0;
  };
  static constexpr std::uint32_t kMaxDepth = 255;  // stands for any greater one too

  // std::popcount is a library call where the instruction cannot be assumed.
  static Node count_bits(std::uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555u;
    bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
    return Node(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0Fu) * 0x0101010101010101u >> 56);
  }

  // Or kRoot. The bits tell that there is none without a look at the children, and else where it mostly is.
  Node child_of(Node node, Symbol symbol) const {
    const std::uint64_t bits = nodes_[node].child_buckets, bit = std::uint64_t{1} << buckets_[symbol];
    if ((bits & bit) == 0) return kRoot;
    Node child = nodes_[node].first_child + count_bits(bits & (bit - 1));
    if (nodes_[child].symbol == symbol) [[likely]]
      return child;
    child = first_child_from(node, symbol);
    return child != end_child(node) && nodes_[child].symbol == symbol ? child : kRoot;
  }
  Node end_child(Node node) const { return nodes_[node].first_child + nodes_[node].child_count; }
  Node first_child_from(Node node, Symbol symbol) const {
    Node low = nodes_[node].first_child;
    for (Node count = nodes_[node].child_count; count != 0;) {
      const Node half = count / 2;
      const bool is_below = nodes_[low + half].symbol < symbol;
      low += is_below ? half + 1 : 0;
      count = is_below ? count - half - 1 : half;
    }
    return low;
  }
  std::vector<Node> breadth_first() const;
  void fill_buckets();
  void link_failures();

  HugePageVector<Entry> nodes_;
  std::vector<std::uint8_t> buckets_;  // by symbol: which of 64 ranges it is in, which occur about equally often
  std::vector<Node> from_root_;        // by symbol
  std::vector<Node> ends_;             // by pattern
};

}  // namespace vocable::hotwords
