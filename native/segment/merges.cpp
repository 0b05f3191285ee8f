#include "segment/merges.h"

#include <algorithm>
#include <bit>

#include "base/vectors.h"

namespace vocable {

namespace {

// Rank takes the high bits of a key and position the low, so one comparison also settles that equal ranks merge
// leftmost first.
constexpr std::uint32_t key_of(std::uint32_t rank, std::uint32_t position) { return kLowestKey + rank * 32 + position; }
constexpr std::uint32_t kNoPair = key_of(kNoRank, 0);

}  // namespace

Merges::Merges(const std::vector<PairTable::Pair>& pairs, std::vector<Id> joined,
               const std::vector<PairTable::Pair>& tied)
    : table_(pairs), tied_(tied), joined_(std::move(joined)) {
  count_in_order();
}

Merges::Merges(TableReader& stored, Id id_limit)
    : table_(stored), tied_(stored), joined_(stored.array<std::vector<Id>>()) {
  stored.check(std::ranges::all_of(joined_, [&](Id id) { return id >= kNoId && id < id_limit; }));
  count_in_order();
  const bool has_ties = std::ranges::count(joined_, kNoId) != 0;
  stored.check(table_.all_pairs([&](PairTable::Pair pair) {
    const bool is_pair = (pair.rank < joined_.size()) & (pair.left != kNoSymbol) & (pair.right != kNoSymbol);
    return (pair.rank == kNoRank) | (has_ties ? is_pair && join(pair.rank, pair.left, pair.right) < id_limit : is_pair);
  }));
}

void Merges::save(TableWriter& out) const {
  table_.save(out);
  tied_.save(out);
  out.array(joined_);
}

void Merges::count_in_order() {
  while (in_order_ < joined_.size() && joined_[in_order_] == joined_[0] + Id(in_order_)) ++in_order_;
}

void Merges::apply(ModelScratch& scratch, std::size_t least) const {
  if (scratch.pieces.size() <= least || empty()) return;
  if (scratch.pieces.size() > kShort || least != 1) return tournament(scratch, nullptr, least);
  ShortWord word;
  word.size = std::uint32_t(scratch.pieces.size());
  apply_interleaved(scratch.pieces.view(), {&word, 1}, scratch.avx2);
  Piece *const symbols = scratch.pieces.data(), *out = symbols;
  word.for_each(
      [&](Id id, std::uint32_t first, std::uint32_t last) { *out++ = {id, symbols[first].begin, symbols[last].end}; });
  scratch.pieces.grow_to(out);
}

// One loop over all symbols, with no branch at the end of a word, so that the look-ups overlap.
inline void Merges::enter(std::span<const Piece> symbols, std::span<ShortWord> words) const {
  const PairTable::Probe nothing = table_.probe(kNoSymbol, 0);
  for (ShortWord& word : words) {
    std::ranges::fill(word.keys_, kNoPair);
    word.ids_[word.size] = kNoSymbol;  // the last symbol's neighbour, so that no merge is a special case
    word.alive_ = (2u << word.size) - 1;
    word.before_ = word.left_ = word.size - 1;
    word.before_probe_ = word.left_probe_ = nothing;
  }
  ShortWord* word = words.data();
  std::uint32_t position = 0;
  for (const Piece& symbol : symbols) {
    const std::uint32_t inside = 0u - (position + 1 != word->size);  // all ones, or none for a word's last symbol
    const auto next = Id(((&symbol)[1].id & inside) | (kNoSymbol & ~inside));
    word->ids_[position] = symbol.id;
    word->keys_[position] = key_of(table_.rank(symbol.id, next), position);
    position = (position + 1) & inside;
    word += inside == 0;
  }
}

// Looks through all pairs for the best. Returns false if there is none.
template <class Vectors>
bool Merges::merge_once(ShortWord& word) const {
  const std::uint32_t before_key = key_of(word.before_probe_.rank(), word.before_),
                      left_key = key_of(word.left_probe_.rank(), word.left_);
  const auto lower = [](std::uint32_t a, std::uint32_t b) { return a < b ? a : b; };
  const std::uint32_t best = lower(Vectors::lowest_of_32(word.keys_), lower(before_key, left_key));
  if (best >= kNoPair) return false;
  word.keys_[word.before_] = before_key;
  word.keys_[word.left_] = left_key;

  // The first symbol has none before it. It is then paired with the end, which gives no rank.
  const std::uint32_t left = best % 32, earlier = word.alive_ & ((1u << left & ~1u) - 1),
                      later = word.alive_ & ~1u << left;
  const auto before = std::uint32_t(std::bit_width(earlier | 1) - 1);
  const int right = std::countr_zero(later), after = std::countr_zero(later & (later - 1));
  const Id id = word.ids_[left] = join((best - kLowestKey) / 32, word.ids_[left], word.ids_[right]);
  const PairTable::Probe before_probe = table_.probe(word.ids_[before], id),
                         left_probe = table_.probe(id, word.ids_[after]);
  prefetch(before_probe.slot);
  prefetch(left_probe.slot);
  word.before_probe_ = before_probe;
  word.left_probe_ = left_probe;
  word.alive_ ^= 1u << right;
  word.keys_[word.before_ = before] = word.keys_[word.left_ = left] = word.keys_[right] = kNoPair;
  return true;
}

void Merges::apply_interleaved(std::span<const Piece> symbols, std::span<ShortWord> words, bool avx2) const {
  with_vectors(avx2, [=, this](auto vectors) {
    enter(symbols, words);
    constexpr std::size_t kRing = std::bit_ceil(PendingWord::kMaxCount);
    ShortWord* waiting[kRing];
    std::size_t tail = 0;
    for (ShortWord& word : words) waiting[tail++] = &word;
    for (std::size_t head = 0; head != tail; ++head) {
      ShortWord* const word = waiting[head % kRing];
      if (merge_once<decltype(vectors)>(*word)) waiting[tail++ % kRing] = word;
    }
  });
}

// For a long span: a tree in which each node holds the lowest rank below it. It takes n log n time, and unlike
// a heap it walks memory in order when the text repeats.
void Merges::tournament(ModelScratch& scratch, Sampler* sampler, std::size_t least) const {
  const std::size_t count = scratch.pieces.size(), leaves = std::bit_ceil(count);
  Piece* const symbols = scratch.pieces.data();
  std::uint32_t* const tree = scratch.words.resize(2 * leaves + 2 * count + 1);
  std::uint32_t* const next = tree + 2 * leaves;
  std::uint32_t* const previous = next + count;
  symbols[count].id = kNoSymbol;
  for (std::size_t i = 0; i < count; ++i) {
    scratch.poll_at(i);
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
    scratch.poll_at(++round);
    const std::uint32_t rank = tree[1];
    std::size_t node = 1;
    while (node < leaves) node = 2 * node + (tree[2 * node] != rank);
    const auto left = std::uint32_t(node - leaves), right = next[left];
    if (sampler && sampler->uniform() < sampler->strength()) {
      set_rank(left, kNoRank);
      continue;
    }
    symbols[left] = {join(rank, symbols[left].id, symbols[right].id), symbols[left].begin, symbols[right].end};
    next[left] = next[right];
    previous[next[left]] = left;
    set_rank(right, kNoRank);
    set_rank(left, table_.rank(symbols[left].id, symbols[next[left]].id));
    if (left != 0) set_rank(previous[left], table_.rank(symbols[previous[left]].id, symbols[left].id));
    --left_over;
  }
  Piece* out = symbols;
  for (std::size_t i = 0; i < count; i = next[i]) *out++ = symbols[i];
  scratch.pieces.grow_to(out);
}

}  // namespace vocable
