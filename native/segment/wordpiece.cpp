// WordPiece: the longest match, again and again. A word is at most `max_characters` long, which bounds
// the cost of going back, so failure links would gain nothing.
#include "segment/model.h"
#include "text/trie.h"

namespace vocable {

namespace {

std::vector<Trie::Entry> entries_of(const Vocabulary& pieces) {
  std::vector<Trie::Entry> entries;
  entries.reserve(std::size_t(pieces.size()));
  for (Id id = 0; id < pieces.size(); ++id) {
    if (Kinds{Kind::kNormal, Kind::kUserDefined, Kind::kByte}.has(pieces.kinds[id]))
      entries.push_back({pieces[id], id});
  }
  return entries;
}

class WordPiece final : public Model {
 public:
  WordPiece(SharedVocabulary pieces, const spec::WordPiece& options, TableReader* stored)
      : pieces_(std::move(pieces)),
        trie_(stored ? Trie(*stored, pieces_->on_bytes(), pieces_->size())
                     : Trie(entries_of(*pieces_), pieces_->on_bytes())),
        inside_(trie_.walk(options.prefix)),
        max_characters_(options.max_characters) {
    traits_.interleaves = true;
  }

  const Vocabulary& pieces() const override { return *pieces_; }
  void save(TableWriter& out) const override { trie_.save(out); }

  ValidLog2 segment(std::string_view word, ModelScratch& scratch) const override {
    scratch.pieces.clear();
    std::uint32_t at = 0;
    if (word.size() <= max_characters_ || count_chars(word) <= max_characters_) {
      for (std::uint32_t node = Trie::kRoot; at < word.size() && node != Trie::kNone; node = inside_) {
        scratch.poll_at(scratch.pieces.size());
        const Trie::Match match = trie_.longest(word.substr(at), node);
        if (match.id == kNoId) break;
        scratch.pieces.push_back({match.id, at, at + match.size});
        at += match.size;
      }
    }
    if (at != word.size()) *scratch.pieces.resize(1) = {kNoId, 0, std::uint32_t(word.size())};
    return kAlwaysValid;
  }

  // The trie walks are interleaved: each prefetches its next node, and reads it a round later.
  void segment_interleaved(std::span<PendingWord> words, ModelScratch& scratch) const override {
    std::size_t bytes = 0, count = 0;
    for (const PendingWord& pending : words) bytes += std::min(pending.word.size(), kMaxWalkBytes);
    Id* out = scratch.pending_ids.resize(bytes);
    Walk walks[PendingWord::kMaxCount];
    for (PendingWord& pending : words) {
      if (pending.word.size() > std::min(max_characters_, kMaxWalkBytes) || inside_ == Trie::kNone) continue;
      pending.ids = {out, 0};
      *out = kNoId;
      step(walks[count++] = {&pending, out, 0, 0, 0, 0}, Trie::kRoot);
      out += pending.word.size();
    }
    while (count != 0) {
      for (std::size_t i = 0; i < count;) {
        if (advance(walks[i])) {
          ++i;
        } else {
          walks[i] = walks[--count];
        }
      }
    }
  }

 private:
  static constexpr std::size_t kMaxWalkBytes = 127;  // a longer word is not cached

  struct Walk {
    PendingWord* pending;
    Id* id;                          // of the longest match so far
    std::uint32_t end;               // of that match
    std::uint32_t at, parent, slot;  // the text up to `at` leads to `slot`, if that is a child of `parent`
  };

  void step(Walk& walk, std::uint32_t node) const {
    const Trie::Unit next = trie_.unit(&walk.pending->word[walk.at]);
    walk.at += next.size;
    walk.parent = node;
    prefetch(&trie_[walk.slot = trie_.slot(node, next.label)]);
  }

  // Returns whether there is more to do.
  bool advance(Walk& walk) const {
    const Trie::Node& node = trie_[walk.slot];
    const std::size_t size = walk.pending->word.size();
    if (node.parent == walk.parent) {
      walk.end = node.id != kNoId ? walk.at : walk.end;
      *walk.id = node.id != kNoId ? node.id : *walk.id;
      if (walk.at != size) {
        step(walk, walk.slot);
        return true;
      }
    }
    if (*walk.id == kNoId) return false;
    if (walk.end == size) {
      walk.pending->ids = {walk.pending->ids.data(), walk.id + 1};
      return false;
    }
    *++walk.id = kNoId;
    walk.at = walk.end;
    step(walk, inside_);
    return true;
  }

  SharedVocabulary pieces_;
  Trie trie_;
  std::uint32_t inside_;  // the node of the prefix
  std::size_t max_characters_;
};

}  // namespace

std::unique_ptr<Model> make_wordpiece(SharedVocabulary pieces, const spec::WordPiece& options, TableReader* stored) {
  return std::make_unique<WordPiece>(std::move(pieces), options, stored);
}

}  // namespace vocable
