// Finds the longest piece at every position of a text, in a trie that is a hash table of its edges.
#pragma once

#include <span>
#include <vector>

#include "training/pair_map.h"
#include "training/words.h"

namespace vocable::training {

using PieceId = std::uint32_t;

// It takes a step for many positions at a time, so that their cache misses overlap.
class PieceMatcher {
 public:
  // `starts` says where each piece is in `pieces`. They are distinct, and each is followed by kEnd.
  PieceMatcher(std::span<const Symbol> pieces, std::span<const Position> starts, Interrupt& interrupt);

  PieceId longest_prefix(PieceId piece) const { return prefixes_[piece]; }  // other than itself; or kEnd
  // Replaces each symbol with the longest piece that starts there, or kEnd. The text must end with kEnd.
  void match(std::span<Symbol> text, Interrupt& interrupt) const;

 private:
  using Node = std::uint32_t;
  static constexpr std::size_t kBatch = 256;

  // The root is node 0, and each symbol's node is one more than the symbol.
  PairMap children_;
  std::vector<PieceId> longest_;  // by node: the longest piece that its text starts with
  std::vector<PieceId> prefixes_;
  Symbol symbols_ = 0;
};

}  // namespace vocable::training
