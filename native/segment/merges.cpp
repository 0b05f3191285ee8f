#include "segment/merges.h"

#include <algorithm>
#include <bit>

#include "simd.h"

namespace vocable {

Merges::Merges(const std::vector<PairTable::Pair>& pairs, std::vector<Id> joined, std::optional<Index> index)
    : table_(pairs), joined_(std::move(joined)), index_(std::move(index)) {
  while (in_order_ < joined_.size() && joined_[in_order_] == joined_[0] + Id(in_order_)) ++in_order_;
}

std::uint32_t Merges::apply_plainly(std::string_view text, std::vector<Piece>& symbols) const {
  for (std::uint32_t highest = 0;;) {
    std::pair<std::uint32_t, std::size_t> best{kNoRank, 0};
    for (std::size_t i = 0; i + 1 < symbols.size(); ++i)
      best = std::min(best, {table_.rank(symbols[i].id, symbols[i + 1].id), i});
    const auto [rank, left] = best;
    if (rank == kNoRank) return highest;
    join(text, rank, symbols[left], symbols[left + 1]);
    symbols.erase(symbols.begin() + std::ptrdiff_t(left) + 1);
    highest = std::max(highest, rank);
  }
}

// For a word: look through all pairs for the best, each time. Rank takes the high bits of a key and position
// the low, so one comparison also settles that equal ranks merge leftmost first.
void Merges::scan(std::string_view text, Buffer<Piece>& pieces) const {
  constexpr std::uint32_t kNoPair = kNoRank << 6;
  const auto count = unsigned(pieces.size());
  Piece* const symbols = pieces.data();
  std::uint32_t keys[kShort + 5];
  for (unsigned i = 0; i + 1 < count; ++i) keys[i] = table_.rank(symbols[i].id, symbols[i + 1].id) << 6 | i;
  std::fill_n(keys + count - 1, 4, kNoPair);
  symbols[count].id = kNoSymbol;  // the last symbol's neighbour, so that no merge is a special case
  std::uint64_t alive = low_bits(count + 1);
  const auto lower = [](std::uint32_t a, std::uint32_t b) { return a < b ? a : b; };
  const auto lowest = [&] {
    std::uint32_t best = kNoPair;
    for (unsigned i = 0; i + 1 < count; i += 4)
      best = lower(best, lower(lower(keys[i], keys[i + 1]), lower(keys[i + 2], keys[i + 3])));
    return best;
  };
  for (std::uint32_t best = lowest(); best < kNoPair;) {
    const unsigned left = best & 63;
    std::uint64_t later = alive & ~std::uint64_t{1} << left;
    const int right = std::countr_zero(later);
    later &= later - 1;
    alive ^= std::uint64_t{1} << right;
    // The first symbol has none before it. It is then paired with the end, which gives no rank.
    const auto before = unsigned(std::bit_width((alive & ((std::uint64_t{1} << left) - 1)) | 1) - 1);
    const Id before_id = symbols[left != 0 ? before : count].id, after_id = symbols[std::countr_zero(later)].id;
    const Id id = join(text, best >> 6, symbols[left], symbols[right]);
    const std::uint32_t before_key = table_.rank(before_id, id) << 6 | before,
                        left_key = table_.rank(id, after_id) << 6 | left;
    // The other pairs are searched while those two look-ups are still under way.
    keys[before] = keys[left] = keys[right] = kNoPair;
    best = lower(lowest(), lower(before_key, left_key));
    keys[before] = before_key;
    keys[left] = left_key;
  }
  Piece* out = symbols;
  for (alive &= low_bits(count); alive != 0; alive &= alive - 1) *out++ = symbols[std::countr_zero(alive)];
  pieces.grow_to(out);
}

// For a long span: a tree in which each node holds the lowest rank below it. It takes n log n time, and unlike
// a heap it walks memory in order when the text repeats.
void Merges::tournament(std::string_view text, Work& work, Sampler* sampler, std::size_t least) const {
  const std::size_t count = work.pieces.size(), leaves = std::bit_ceil(count);
  Piece* const symbols = work.pieces.data();
  std::uint32_t* const tree = work.words.resize(2 * leaves + 2 * count + 1);
  std::uint32_t* const next = tree + 2 * leaves;
  std::uint32_t* const previous = next + count;
  symbols[count].id = kNoSymbol;
  for (std::size_t i = 0; i < count; ++i) {
    work.poll_at(i);
    tree[leaves + i] = table_.rank(symbols[i].id, symbols[i + 1].id);
    next[i] = std::uint32_t(i + 1);
    previous[i + 1] = std::uint32_t(i);
  }
  std::fill(tree + leaves + count, tree + 2 * leaves, kNoRank);
  for (std::size_t node = leaves; --node > 0;) tree[node] = std::min(tree[2 * node], tree[2 * node + 1]);

  const auto set_rank = [&](std::size_t position, std::uint32_t rank) {
    for (std::size_t node = leaves + position; node > 0 && tree[node] != rank; node /= 2) {
      tree[node] = rank;
      if (node > 1) rank = std::min(rank, tree[node ^ 1]);
    }
  };
  for (std::size_t left_over = count, round = 0; tree[1] != kNoRank && left_over > least;) {
    work.poll_at(++round);
    const std::uint32_t rank = tree[1];
    std::size_t node = 1;
    while (node < leaves) node = 2 * node + (tree[2 * node] != rank);
    const auto left = std::uint32_t(node - leaves), right = next[left];
    if (sampler && sampler->uniform() < sampler->strength()) {
      set_rank(left, kNoRank);
      continue;
    }
    join(text, rank, symbols[left], symbols[right]);
    next[left] = next[right];
    previous[next[left]] = left;
    set_rank(right, kNoRank);
    set_rank(left, table_.rank(symbols[left].id, symbols[next[left]].id));
    if (left != 0) set_rank(previous[left], table_.rank(symbols[previous[left]].id, symbols[left].id));
    --left_over;
  }
  Piece* out = symbols;
  for (std::size_t i = 0; i < count; i = next[i]) *out++ = symbols[i];
  work.pieces.grow_to(out);
}

}  // namespace vocable
