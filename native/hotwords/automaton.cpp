#include "hotwords/automaton.h"

#include <algorithm>
#include <numeric>

#include "base/errors.h"

namespace vocable::hotwords {

Automaton::Automaton(const std::vector<Pattern>& patterns) : ends_(patterns.size()) {
  std::vector<std::uint32_t> order(patterns.size());
  std::iota(order.begin(), order.end(), 0u);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return std::u32string_view(patterns[i].symbols); });
  std::size_t count = 1;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::u32string_view own = patterns[order[i]].symbols,
                              before = i ? patterns[order[i - 1]].symbols : own.substr(0, 0);
    count += std::size_t(own.end() - std::ranges::mismatch(own, before).in1);
  }
  if (count > 1 << 28) throw LimitError("the hotwords have over 268 million characters");
  nodes_.reserve(count);

  // The patterns from `begin` to `end` share `depth` symbols, of which `paid` earn.
  struct Subtree {
    Node node;
    std::uint32_t begin, end, depth, paid;
  };
  nodes_.emplace_back();
  for (std::vector<Subtree> pending{{kRoot, 0, std::uint32_t(order.size()), 0, 0}}; !pending.empty();) {
    auto [node, at, end, depth, paid] = pending.back();
    pending.pop_back();
    nodes_[node].first_child = Node(nodes_.size());
    for (const std::uint32_t first = at; at < end && patterns[order[at]].symbols.size() == depth; ++at) {
      ends_[order[at]] = node;
      if (at == first) nodes_[node].reward = float(patterns[order[at]].boost * paid);
    }
    for (const std::uint32_t first = at; at < end; ++at) {
      const Pattern& pattern = patterns[order[at]];
      const Symbol symbol = pattern.symbols[depth];
      if (at == first || symbol != nodes_.back().symbol) {
        pending.push_back({Node(nodes_.size()), at, at, depth + 1, paid + (symbol != kWordEdge)});
        nodes_.push_back({.symbol = symbol, .depth = std::min(depth + 1, kMaxDepth)});
        ++nodes_[node].child_count;
      } else if (pattern.symbols == patterns[order[at - 1]].symbols) {
        ++pending.back().end;
        continue;
      }
      ++pending.back().end;
      // A penalty is never charged in advance: it would fall on every word that only starts alike.
      nodes_[node].advance = std::max(nodes_[node].advance, float(pattern.boost * paid));
    }
  }
  fill_buckets();
  link_failures();
}

void Automaton::fill_buckets() {
  std::vector<std::size_t> counts;  // by symbol
  for (const Entry& entry : nodes_) {
    if (entry.symbol >= counts.size()) counts.resize(entry.symbol + 1u);
    ++counts[entry.symbol];
  }
  const auto fits = [&](std::size_t most) {
    buckets_.clear();
    std::size_t bucket = 0, held = 0;
    for (const std::size_t count : counts) {
      if (count != 0 && held != 0 && held + count > most) ++bucket, held = 0;
      if (bucket == 64) return false;
      held += count;
      buckets_.push_back(std::uint8_t(bucket));
    }
    return true;
  };
  for (std::size_t most = 1; !fits(most);) most += most / 2 + 1;
  for (Node node = kRoot; node < size(); ++node) {
    for (Node child = nodes_[node].first_child; child != end_child(node); ++child)
      nodes_[node].child_buckets |= std::uint64_t{1} << buckets_[nodes_[child].symbol];
  }
}

// All nodes but the root. A node's failure link comes before it.
std::vector<Automaton::Node> Automaton::breadth_first() const {
  std::vector<Node> order;
  order.reserve(size());
  for (std::size_t done = 0; done <= order.size(); ++done) {
    const Node parent = done == 0 ? kRoot : order[done - 1];
    for (Node child = nodes_[parent].first_child; child != end_child(parent); ++child) order.push_back(child);
  }
  return order;
}

void Automaton::link_failures() {
  from_root_.resize(buckets_.size(), kRoot);
  for (Node child = nodes_[kRoot].first_child; child != end_child(kRoot); ++child)
    from_root_[nodes_[child].symbol] = child;
  for (const Node node : breadth_first()) {
    for (Node child = nodes_[node].first_child; child != end_child(node); ++child) {
      Entry& entry = nodes_[child];
      entry.fail = next(nodes_[node].fail, entry.symbol);
      entry.fail_depth = nodes_[entry.fail].depth;
      entry.reward += nodes_[entry.fail].reward;
      entry.advance = std::max(entry.advance, nodes_[entry.fail].advance);
    }
  }
}

Automaton::Walk Automaton::walk_from_root(std::span<const Symbol> symbols) const {
  Walk walk;
  bool has_earned = false;
  for (const Symbol symbol : symbols) {
    walk.rewards += reward(walk.node = next(walk.node, symbol));
    has_earned |= reward(walk.node) != 0;
    if (!has_earned && walk.unrewarded + 1u < kMaxDepth) ++walk.unrewarded;
  }
  return walk;
}

double Automaton::advance_within(Node node, Symbol low, Symbol high, double share) const {
  constexpr Node kMaxCandidates = 16;  // one byte leaves thousands, and the total does not depend on this
  for (;; node = nodes_[node].fail) {
    const Node first = first_child_from(node, low), end = std::min(end_child(node), first + kMaxCandidates);
    double best = 0;
    for (Node child = first; child != end && nodes_[child].symbol <= high; ++child)
      best = std::max(best, reward(child) + advance(child));
    if (best > 0) return (1 - share) * std::min(advance(node), best) + share * best;
    if (node == kRoot) return 0;
  }
}

void Automaton::spread_counts(std::span<std::uint64_t> counts) const {
  const std::vector<Node> order = breadth_first();
  for (auto node = order.rbegin(); node != order.rend(); ++node) counts[nodes_[*node].fail] += counts[*node];
}

}  // namespace vocable::hotwords
