#include "training/piece_matcher.h"

namespace vocable::training {

namespace {
struct Walker {
  Position owner, at;  // what it walks for, and its next symbol
  std::uint32_t node;
};
}  // namespace

PieceMatcher::PieceMatcher(std::span<const Symbol> pieces, std::span<const Position> starts, Interrupt& interrupt)
    : children_(starts.size()) {
  for (const Symbol symbol : pieces) symbols_ = std::max(symbols_, symbol + 1);
  std::vector<Node> parents(symbols_ + 1), nodes(starts.size());
  for (std::size_t first = 0; first < starts.size(); first += kBatch, interrupt.poll()) {
    Walker walkers[kBatch];
    std::size_t count = std::min(kBatch, starts.size() - first);
    for (std::size_t i = 0; i < count; ++i)
      walkers[i] = {Position(first + i), starts[first + i] + 1, pieces[starts[first + i]] + 1};
    while (count != 0) {
      for (const Walker& walker : std::span(walkers, count)) children_.expect(walker.node, pieces[walker.at]);
      for (const auto [piece, at, node] : std::span(walkers, std::exchange(count, 0))) {
        nodes[piece] = node;
        if (pieces[at] == kEnd) continue;
        const Node child = children_.insert(node, pieces[at], Node(parents.size()));
        if (child == parents.size()) parents.push_back(node);
        walkers[count++] = {piece, at + 1, child};
      }
    }
  }
  longest_.resize(parents.size(), kEnd);
  for (PieceId piece = 0; piece < nodes.size(); ++piece) longest_[nodes[piece]] = piece;
  for (Node node = 1; node < parents.size(); ++node) {
    if (longest_[node] == kEnd) longest_[node] = longest_[parents[node]];
  }
  for (const Node node : nodes) prefixes_.push_back(longest_[parents[node]]);
}

void PieceMatcher::match(std::span<Symbol> text, Interrupt& interrupt) const {
  for (std::size_t first = 0; first < text.size(); first += kBatch) {
    if (first % (kBatch * 64) == 0) interrupt.poll();
    Symbol* const own = text.data() + first;
    const auto size = Position(std::min(kBatch, text.size() - first));
    Walker walkers[kBatch];
    Node reached[kBatch];
    std::size_t count = 0;
    for (Position at = 0; at < size; ++at) {
      reached[at] = own[at] < symbols_ ? own[at] + 1 : 0;
      walkers[count] = {at, at + 1, reached[at]};
      count += reached[at] != 0 && own[at + 1] != kEnd;
    }
    while (count != 0) {
      for (const Walker& walker : std::span(walkers, count)) children_.expect(walker.node, own[walker.at]);
      for (const auto [start, at, node] : std::span(walkers, std::exchange(count, 0))) {
        const Node child = children_.find(node, own[at]);
        const bool is_found = child != PairMap::kAbsent;
        reached[start] = is_found ? child : node;
        walkers[count] = {start, at + 1, child};
        count += is_found & (own[at + 1] != kEnd);
      }
    }
    for (Position at = 0; at < size; ++at) own[at] = longest_[reached[at]];
  }
}

}  // namespace vocable::training
