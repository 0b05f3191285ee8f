#include "segment/cuts.h"

#include <algorithm>
#include <bit>

namespace vocable {

Cuts::Cuts(const Vocabulary& pieces, Kinds kinds, bool anywhere) {
  if (anywhere) {
    // Pieces share most of their pairs, so a few bits for each piece leave the set sparse.
    const std::size_t bits = std::bit_ceil(std::clamp<std::size_t>(std::size_t(pieces.size()) * 8, 1 << 12, 1 << 22));
    pairs_.resize(bits / 64);
    shift_ = 64 - std::countr_zero(bits);
    fragments_.resize((1 << 16) / 64);
  }
  for (Id id = 0; id < pieces.size(); ++id) {
    if (!kinds.has(pieces.kinds[id])) continue;
    const std::string_view piece = pieces[id];
    // With the space a piece, no run of unknown text goes on across it either.
    at_spaces_ = at_spaces_ || (piece == " " && pieces.kinds[id] != Kind::kUnused);
    for (std::size_t i = 1; i < piece.size(); ++i) {
      if (piece[i] == ' ') joins_space_[Byte(piece[i - 1])] = true;
    }
    if (anywhere) add_pairs(piece);
  }
}

void Cuts::add_pairs(std::string_view piece) {
  constexpr char32_t kFragment = ~char32_t{0};
  char32_t left = kFragment;
  for (std::size_t at = 0; at < piece.size();) {
    const std::uint32_t size = valid_char_size(piece.substr(at));
    const char32_t right = size != 0 ? read_char(&piece[at]).code : kFragment;
    if (at != 0 && left != kFragment && right != kFragment) {
      const std::uint64_t bit = pair_bit(left, right);
      pairs_[bit / 64] |= std::uint64_t{1} << bit % 64;
    } else if (at != 0) {
      const unsigned edge = load<std::uint16_t>(&piece[at - 1]);
      fragments_[edge / 64] |= std::uint64_t{1} << edge % 64;
    }
    left = right;
    at += std::max(size, 1u);
  }
}

}  // namespace vocable
