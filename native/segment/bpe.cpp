// BPE in its three dialects, and plain characters as BPE with no merges. Each dialect's merges become one
// table of pairs; they differ in how a pre-token starts out as symbols, and in what becomes of unknown ones.
#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>

#include "base/errors.h"
#include "segment/boundaries.h"
#include "segment/merges.h"
#include "text/char_table.h"
#include "text/trie.h"

namespace vocable {

namespace {

constexpr Kinds kMergeable{Kind::kNormal, Kind::kUnused};
constexpr std::size_t kMergeBytes = 3 * sizeof(Id);
constexpr int kMaxUnusedDepth = 100;  // sentencepiece stops taking unused pieces apart here

// Orders scores as sentencepiece does, which tells -0 from +0.
std::int64_t score_order(double score) {
  const auto bits = std::bit_cast<std::int64_t>(score);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

class Bpe final : public Model {
 public:
  Bpe(SharedVocabulary shared, const spec::Bpe& options, spec::Unknown unknown, TableReader* stored)
      : shared_(std::move(shared)),
        pieces_(*shared_),
        listed_(options.rank == spec::Bpe::kMerges),
        prefix_(options.prefix),
        suffix_(options.suffix),
        unknown_(unknown) {
    if (has_affixes() && !listed_) throw FormatError("a prefix or suffix needs listed merges");
    if (listed_) check_merges(options.merges);
    index_units();
    if (options.whole_spans || has_affixes()) index_.emplace(pieces_, Kinds{Kind::kNormal, Kind::kByte});
    stored && !has_unused_ ? read_tables(*stored) : build_tables(options);
    traits_ = {.takes_whole_spans = options.whole_spans,
               .has_byte_fallback = listed_,
               .joins_across_unknown = listed_ && unknown_.id == kNoId,
               .interleaves = !has_affixes() && !has_unused_ && !merges_.empty()};
  }

  const Vocabulary& pieces() const override { return pieces_; }
  const Boundaries* boundaries() const override { return boundaries_ ? &*boundaries_ : nullptr; }
  // The halves of an unused piece are found by merging, which only tables built here can be trusted with.
  void save(TableWriter& out) const override {
    if (has_unused_ || merges_.empty()) return;
    merges_.save(out);
    out.array(spare_units_);
    out.number(boundaries_.has_value());
    if (boundaries_) boundaries_->save(out);
  }
  Id whole(std::string_view span) const override { return traits_.takes_whole_spans ? index_->find(span) : kNoId; }

  ValidLog2 segment(std::string_view word, ModelScratch& scratch) const override {
    run(word, nullptr, scratch);
    return kAlwaysValid;
  }
  void sample(std::string_view span, Sampler& sampler, ModelScratch& scratch) const override {
    run(span, &sampler, scratch);
  }

  void segment_interleaved(std::span<PendingWord> pending, ModelScratch& scratch) const override {
    Merges::ShortWord words[PendingWord::kMaxCount];
    PendingWord* owners[PendingWord::kMaxCount];
    Piece *const first = scratch.pieces.resize(pending.size() * Merges::kShort), *end = first;
    Id* out = scratch.pending_ids.resize(pending.size() * Merges::kShort);
    std::size_t count = 0;
    for (PendingWord& owner : pending) {
      const std::string_view word = owner.word;
      if (word.size() > Merges::kShort) continue;
      const std::span<Piece> symbols(end, start(word, end));
      if (std::ranges::any_of(symbols, [&](const Piece& unit) { return unit.id >= pieces_.size(); })) continue;
      words[count].size = std::uint32_t(symbols.size());
      owners[count++] = &owner;
      end += symbols.size();
    }
    if (count == 0) return;
    merges_.apply_interleaved({first, end}, {words, count}, scratch.avx2);
    for (std::size_t i = 0; i < count; ++i) {
      const Id* const begin = out;
      words[i].for_each([&](Id id, auto...) { *out++ = id; });
      owners[i]->ids = {begin, out};
    }
  }

 private:
  bool has_affixes() const { return !prefix_.empty() || !suffix_.empty(); }
  Char unit_at(const char* at) const { return pieces_.on_bytes() ? Char{Byte(*at), 1} : read_char(at); }
  bool is_unit(std::string_view text) const { return !text.empty() && unit_at(text.data()).size == text.size(); }

  void build_tables(const spec::Bpe& options) {
    if (listed_) read_merges(options.merges);
    if (options.rank == spec::Bpe::kIds || options.rank == spec::Bpe::kScores)
      derive_merges(options.rank == spec::Bpe::kScores);
    if (has_unused_) split_unused();
    if (!has_affixes() && merges_join_text_)
      boundaries_.emplace(pieces_, Kinds{Kind::kNormal, Kind::kUnused, Kind::kUserDefined}, true);
  }

  void read_tables(TableReader& stored) {
    merges_ = Merges(stored, pieces_.size());
    for (const char32_t code : stored.array<std::vector<char32_t>>()) {
      stored.check(code <= 0x10FFFF && !listed_);
      unit_symbol(code);
    }
    if (stored.number() != 0) boundaries_.emplace(stored);
  }

  // A character need not be a piece to be a symbol. It then gets a number past the last id.
  Id unit_symbol(char32_t code) {
    Id& id = units_.at(code);
    if (id != kNoSymbol) return id;
    if ((id = pieces_.size() + Id(spare_units_.size())) >= kIdLimit)
      throw LimitError("the vocabulary and its characters are too many");
    spare_units_.push_back(code);
    return id;
  }

  void index_units() {
    std::vector<Trie::Entry> user_defined;
    byte_ids_.fill(kNoId);
    for (Id id = 0; id < pieces_.size(); ++id) {
      const Kind kind = pieces_.kinds[id];
      if (kind == Kind::kUserDefined) user_defined.push_back({pieces_[id], id});
      has_unused_ |= kind == Kind::kUnused && !listed_ && !pieces_[id].empty();
      if (kind == Kind::kByte) byte_ids_[byte_of(pieces_[id])] = id;
      if (!kMergeable.has(kind) || !is_unit(pieces_[id])) continue;
      Id& known = units_.at(unit_at(pieces_[id].data()).code);
      if (known == kNoSymbol || kind != Kind::kUnused) known = id;
    }
    if (!user_defined.empty()) user_defined_.emplace(user_defined, pieces_.on_bytes());
  }

  // Even beside stored tables, since LateMerges reads them too.
  void check_merges(std::string_view packed) const {
    if (packed.size() % kMergeBytes != 0) throw FormatError("the merges are not whole triples of ids");
    if (packed.size() / kMergeBytes >= kNoRank) throw LimitError("there are over four million merges");
    for (std::size_t at = 0; at < packed.size(); at += sizeof(Id)) pieces_.check(load<Id>(&packed[at]), "a merge");
  }

  void read_merges(std::string_view packed) {
    std::vector<PairTable::Pair> pairs(packed.size() / kMergeBytes);
    std::vector<Id> joined(pairs.size());
    for (std::uint32_t rank = 0; rank < pairs.size(); ++rank) {
      const auto ids = load<std::array<Id, 3>>(packed.data() + rank * kMergeBytes);
      pairs[rank] = {ids[0], ids[1], rank};
      joined[rank] = ids[2];
      // Boundaries are read off the pieces' text, so each merge must join just that.
      const std::string_view left = pieces_[ids[0]], right = pieces_[ids[1]], both = pieces_[ids[2]];
      merges_join_text_ =
          merges_join_text_ && both.size() == left.size() + right.size() && both.starts_with(left) &&
          both.ends_with(right) &&
          std::ranges::all_of(ids, [&](Id id) { return kMergeable.has(pieces_.kinds[id]) && id != unknown_.id; });
    }
    merges_ = Merges(pairs, std::move(joined), {});
  }

  // Any two symbols that spell a piece merge to it.
  void derive_merges(bool by_score) {
    if (by_score && pieces_.scores.empty()) throw FormatError("merging by score needs scores");
    const Index index(pieces_, kMergeable);
    std::vector<Id> order;
    std::vector<bool> has_size(3 * kMaxTokenBytes + 1);  // swapping can triple a token
    for (Id id = 0; id < pieces_.size(); ++id) {
      if (!kMergeable.has(pieces_.kinds[id])) continue;
      order.push_back(id);
      has_size[pieces_[id].size()] = true;
    }
    const auto worth = [&](Id id) { return by_score ? score_order(pieces_.scores[id]) : -id; };
    std::stable_sort(order.begin(), order.end(), [&](Id a, Id b) { return worth(a) > worth(b); });

    const auto symbol = [&](std::string_view text) {
      if (!is_unit(text)) return has_size[text.size()] ? index.find(text) : kNoId;
      return unit_symbol(unit_at(text.data()).code);
    };
    std::vector<PairTable::Pair> pairs, tied;
    std::vector<Id> joined;
    for (std::size_t i = 0; i < order.size(); ++i) {
      const auto ties_with = [&](std::size_t other) {
        return other < order.size() && worth(order[other]) == worth(order[i]);
      };
      const bool ties = ties_with(i - 1) || ties_with(i + 1);
      if (!ties_with(i - 1)) joined.push_back(ties ? kNoId : order[i]);
      const std::string_view text = pieces_[order[i]];
      for (std::size_t at = 0; !text.empty() && (at += unit_at(&text[at]).size) < text.size();) {
        const Id left = symbol(text.substr(0, at)), right = left == kNoId ? kNoId : symbol(text.substr(at));
        if (right == kNoId) continue;
        pairs.push_back({left, right, std::uint32_t(joined.size() - 1)});
        if (ties) tied.push_back({left, right, std::uint32_t(index.find(text))});
      }
      if (pairs.size() > 4 * std::size_t{kNoRank}) throw LimitError("the tokens can be merged in over 16 million ways");
    }
    merges_ = Merges(pairs, std::move(joined), tied);
  }

  // An unused piece is merged like any other, and then taken apart into the two it was made of.
  // Which two does not depend on the text around it.
  void split_unused() {
    ModelScratch scratch;
    for (Id id = 0; id < pieces_.size(); ++id) {
      if (pieces_.kinds[id] != Kind::kUnused || pieces_[id].empty()) continue;
      scratch.pieces.grow_to(start(pieces_[id], scratch.pieces.resize(pieces_[id].size())));
      merges_.apply(scratch, 2);
      if (scratch.pieces.size() == 2) halves_[id] = {scratch.pieces[0], scratch.pieces[1]};
    }
  }

  // Writes at most one symbol for each byte, and returns their end.
  Piece* start(std::string_view text, Piece* out) const {
    for (std::uint32_t at = 0; at < text.size(); at = out++->end) {
      const Trie::Match match = user_defined_ ? user_defined_->longest(text.substr(at)) : Trie::Match{};
      const Char c = unit_at(&text[at]);
      *out = match.id != kNoId ? Piece{match.id, at, at + match.size} : Piece{units_[c.code], at, at + c.size};
    }
    return out;
  }

  // tokenizers resolves unknown characters before it merges: they become bytes or the unknown token, or drop out.
  void resolve_unknown_symbols(std::string_view text, ModelScratch& scratch, std::vector<Piece>& dropped) const {
    const std::vector<Piece> units(scratch.pieces.begin(), scratch.pieces.end());
    scratch.pieces.clear();
    bool last_is_unknown = false;
    const auto push = [&](Id id, const Piece& unit) {
      if (id == kNoId && unknown_.id == kNoId) return dropped.push_back({kNoId, unit.begin, unit.end});
      if (id == kNoId && unknown_.fuse && last_is_unknown) {
        scratch.pieces.back().end = unit.end;
      } else {
        scratch.pieces.push_back({id == kNoId ? unknown_.id : id, unit.begin, unit.end});
      }
      last_is_unknown = id == kNoId;
    };
    std::string spelled;
    for (const Piece& unit : units) {
      spelled.assign(unit.begin != 0 ? prefix_ : "").append(text.substr(unit.begin, unit.end - unit.begin));
      if (unit.end == text.size()) spelled += suffix_;
      const Id id = has_affixes() ? index_->find(spelled) : unit.id == kNoSymbol ? kNoId : unit.id;
      if (id != kNoId || !unknown_.byte_fallback) {
        push(id, unit);
      } else {
        for (const char byte : spelled) push(byte_ids_[Byte(byte)], unit);
      }
    }
  }

  void append_used(Piece piece, int depth, Buffer<Piece>& out) const {
    if (piece.id == kNoId || piece.id >= pieces_.size()) return out.push_back({kNoId, piece.begin, piece.end});
    if (pieces_.kinds[piece.id] != Kind::kUnused || depth > kMaxUnusedDepth) return out.push_back(piece);
    const auto found = halves_.find(piece.id);
    if (found == halves_.end()) return out.push_back({kNoId, piece.begin, piece.end});
    for (const Piece& half : found->second)
      append_used({half.id, piece.begin + half.begin, piece.begin + half.end}, depth + 1, out);
  }

  void run(std::string_view text, Sampler* sampler, ModelScratch& scratch) const {
    const auto merge = [&] { sampler ? merges_.sample(*sampler, scratch) : merges_.apply(scratch); };
    scratch.pieces.grow_to(start(text, scratch.pieces.resize(text.size())));
    if (listed_) {
      if (!has_affixes() && std::ranges::none_of(scratch.pieces, [](const Piece& p) { return p.id == kNoSymbol; }))
        return merge();
      std::vector<Piece> dropped;
      resolve_unknown_symbols(text, scratch, dropped);
      if (!scratch.pieces.empty()) merge();
      for (Piece& piece : scratch.pieces) {
        if (piece.id == unknown_.id && text.substr(piece.begin, piece.end - piece.begin) != pieces_[piece.id])
          piece.id = kNoId;
      }
      scratch.pieces.append(dropped.data(), dropped.size());
      std::inplace_merge(scratch.pieces.begin(), scratch.pieces.end() - dropped.size(), scratch.pieces.end(),
                         [](const Piece& a, const Piece& b) { return a.begin < b.begin; });
      return;
    }
    merge();
    if (has_unused_) {
      const std::vector<Piece> merged(scratch.pieces.begin(), scratch.pieces.end());
      scratch.pieces.clear();
      for (const Piece& piece : merged) append_used(piece, 0, scratch.pieces);
    }
    for (Piece& piece : scratch.pieces) piece.id = piece.id < pieces_.size() ? piece.id : kNoId;
  }

  SharedVocabulary shared_;
  const Vocabulary& pieces_;
  bool listed_;
  std::string prefix_, suffix_;
  spec::Unknown unknown_;
  CharTable<Id> units_{kNoSymbol};
  std::vector<char32_t> spare_units_;
  std::array<Id, 256> byte_ids_{};
  std::optional<Trie> user_defined_;
  std::optional<Index> index_;
  Merges merges_;
  std::unordered_map<Id, std::array<Piece, 2>> halves_;
  bool has_unused_ = false;
  bool merges_join_text_ = true;
  std::optional<Boundaries> boundaries_;
};

}  // namespace

std::unique_ptr<Model> make_bpe(SharedVocabulary pieces, const spec::Bpe& options, spec::Unknown unknown,
                                TableReader* stored) {
  return std::make_unique<Bpe>(std::move(pieces), options, unknown, stored);
}

}  // namespace vocable
