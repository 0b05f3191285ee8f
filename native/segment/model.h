// Segment: the algorithms that turn one span into pieces. Each mirrors its class in vocable.spec.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "buffer.h"
#include "hash.h"
#include "parallel.h"
#include "vocabulary.h"

namespace vocable {

struct Piece {
  Id id;  // among the model's pieces; kNoId for text that none covers
  std::uint32_t begin, end;
};

// SplitMix64 (Steele, Lea and Flood, 2014): the same draws from a seed on every platform.
class Sampler {
 public:
  Sampler(std::uint64_t seed, double strength) : state_(seed), strength_(strength) {}

  double strength() const { return strength_; }  // alpha for unigram, dropout for BPE

  double uniform() {  // from 0, below 1
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15u;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return double((z ^ z >> 31) >> 11) * 0x1p-53;
  }

 private:
  std::uint64_t state_;
  double strength_;
};

// One thread's working memory for a model.
struct Work {
  Buffer<Piece> pieces;  // the result
  Buffer<Id> ahead;
  Buffer<std::uint32_t> words;
  Buffer<double> reals;
  Interrupt* interrupt = nullptr;

  // For loops over a long span.
  void poll_at(std::size_t count) const {
    if (count % (1 << 14) == 0 && count != 0 && interrupt) interrupt->poll();
  }
};

// How far into a span a word's pieces are sure to hold: while it ends before byte 2^reach.
using Reach = std::uint8_t;
inline constexpr Reach kAnywhere = 31;

// What a model knows exactly of a span so far. Only unigram needs it.
struct Progress {
  std::uint32_t done = 0;  // bytes
  double score = 0;
};

struct Ahead {
  static constexpr std::size_t kMost = 48;  // in one call

  std::string_view word;
  std::span<const Id> ids;  // of its pieces, none of which is unknown
};

class Cuts;

class Model {
 public:
  virtual ~Model() = default;

  virtual const Vocabulary& pieces() const = 0;

  // Sets work.pieces for `word` as if it stood alone. Never empty; pieces are in order.
  virtual Reach segment(std::string_view word, Work& work) const = 0;
  // The same for the word from `begin` to the end of `text`, given all that stands before it.
  // Only called where segment() does not reach.
  virtual void segment_in_place(std::string_view text, std::uint32_t begin, Progress&, Work& work) const {
    segment(text.substr(begin), work);
  }
  virtual void sample(std::string_view span, Sampler&, Work& work) const { segment(span, work); }

  // For a model that waits on memory: segment() for several short words at once, so that their waits overlap.
  // The ids lie in work.ahead, and hold anywhere. A word that it leaves without any takes segment().
  virtual void segment_together(std::span<Ahead>, Work&) const {}
  virtual bool gains_together() const { return false; }

  // The piece that a whole span is taken as at once, before any of the above, or kNoId.
  virtual Id whole(std::string_view) const { return kNoId; }
  virtual bool takes_whole_spans() const { return false; }

  // Where spans may be cut without changing their pieces; null for nowhere.
  virtual const Cuts* cuts() const { return nullptr; }
  virtual bool has_byte_fallback() const { return false; }  // of its own, before merging
  // Whether unknown text drops out first, so that its neighbours may merge across any cut.
  virtual bool joins_across_unknown() const { return false; }
};

struct UnknownOptions {
  Id id;
  bool fuse, byte_fallback;
};

struct BpeOptions {
  enum Rank { kNone, kMerges, kIds, kScores } rank;  // kNone: characters
  std::string_view merges;
  bool whole_spans;
  std::string prefix, suffix;
  UnknownOptions unknown;
};

using SharedVocabulary = std::shared_ptr<const Vocabulary>;

// Each throws FormatError if its inputs contradict each other.
std::unique_ptr<Model> make_bpe(SharedVocabulary pieces, const BpeOptions& options);
std::unique_ptr<Model> make_sentencepiece_unigram(SharedVocabulary pieces,
                                                  const std::vector<std::pair<Id, double>>& rescored);
std::unique_ptr<Model> make_tokenizers_unigram(SharedVocabulary pieces, Id unknown);
std::unique_ptr<Model> make_wordpiece(SharedVocabulary pieces, std::string_view prefix, std::size_t max_characters);
// With `starts_word` (a character, or empty) the span is first cut before each of those.
std::unique_ptr<Model> make_words(SharedVocabulary pieces, Column words, const Column& spellings,
                                  std::string starts_word);

}  // namespace vocable
