#include "segment/boundaries.h"

#include <algorithm>
#include <bit>
#include <bitset>

namespace vocable {

Boundaries::Boundaries(const Vocabulary& pieces, Kinds kinds, bool inside_words, Id unknown) {
  find_word_ends(pieces, kinds, unknown);
  if (!inside_words) return;
  // Pieces share most of their pairs, so a few bits for each piece leave the set sparse.
  const std::size_t bits = std::bit_ceil(std::clamp<std::size_t>(std::size_t(pieces.size()) * 8, 1 << 12, 1 << 22));
  pairs_.resize(bits / 64);
  shift_ = 64 - std::countr_zero(bits);
  fragments_.resize((1 << 16) / 64);
  for (Id id = 0; id < pieces.size(); ++id) {
    if (kinds.has(pieces.kinds[id])) add_pairs(pieces[id]);
  }
}

Boundaries::Boundaries(TableReader& stored)
    : pairs_(stored.array<decltype(pairs_)>()),
      shift_(64 - std::countr_zero(pairs_.size() * 64)),
      fragments_(stored.array<decltype(fragments_)>()),
      at_spaces_(stored.number() != 0) {
  const std::string_view ends = stored.raw(1);
  stored.check(ends.size() == ends_word_.size() &&
               (pairs_.empty() || (std::has_single_bit(pairs_.size()) && fragments_.size() == (1 << 16) / 64)));
  std::ranges::copy(ends, ends_word_.begin());
}

void Boundaries::save(TableWriter& out) const {
  out.array(pairs_);
  out.array(fragments_);
  out.number(at_spaces_);
  out.array(ends_word_);
}

void Boundaries::find_word_ends(const Vocabulary& pieces, Kinds kinds, Id unknown) {
  std::array<bool, 256> is_known{};
  std::bitset<1 << 16> is_joined;
  for (Id id = 0; id < pieces.size(); ++id) {
    if (!kinds.has(pieces.kinds[id])) continue;
    const std::string_view piece = pieces[id];
    if (piece.size() == 1 && pieces.kinds[id] != Kind::kUnused) is_known[Byte(piece[0])] = true;
    for (std::size_t i = 1; i < piece.size(); ++i) {
      if (Byte(piece[i]) < '@') is_joined[load<std::uint16_t>(&piece[i - 1])] = true;
    }
  }
  const std::string_view fusing = unknown != kNoId ? pieces[unknown] : "";
  at_spaces_ = is_known[' '];
  for (unsigned next = ' '; next < '@'; ++next) {
    for (unsigned last = 0; last < 256; ++last) {
      const bool may_fuse =
          !(is_known[last] || is_known[next]) || fusing.ends_with(char(last)) || fusing.starts_with(char(next));
      const bool is_worth_it = next == ' ' || last >= '0';  // "..." and " (" stay whole
      ends_word_[(next - ' ') << 8 | last] = is_worth_it && !may_fuse && !is_joined[last | next << 8];
    }
  }
}

void Boundaries::add_pairs(std::string_view piece) {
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
