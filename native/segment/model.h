// Segment: the algorithms that turn one pre-token into pieces. Each mirrors its class in vocable.spec.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/stored_tables.h"
#include "spec/spec.h"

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
struct ModelScratch {
  Buffer<Piece> pieces;  // the result
  Buffer<Id> pending_ids;
  Buffer<std::uint32_t> words;
  Buffer<double> reals;
  Interrupt* interrupt = nullptr;
  bool avx2 = false;

  // For loops over a long pre-token.
  void poll_at(std::size_t count) const {
    if (count % (1 << 14) == 0 && count != 0 && interrupt) interrupt->poll();
  }
};

// Unigram scores are summed in floating point along the pre-token, so a near-tie can flip. A word's own result is valid
// only where the word ends before byte 2^valid_log2 of its pre-token.
using ValidLog2 = std::uint8_t;
inline constexpr ValidLog2 kAlwaysValid = 31;

// What a model knows exactly of a pre-token so far. Only unigram needs it.
struct Progress {
  std::uint32_t done = 0;  // bytes
  double score = 0;
};

// A word that missed the cache, and waits to be segmented with others.
struct PendingWord {
  static constexpr std::size_t kMaxCount = 48;  // in one call

  std::string_view word;
  std::span<const Id> ids = {};  // of its pieces, none of which is unknown
  ValidLog2 valid_log2 = kAlwaysValid;
};

class Boundaries;

class Model {
 public:
  struct Traits {
    bool takes_whole_spans = false;     // whole() can give a piece
    bool has_byte_fallback = false;     // of its own, before merging
    bool joins_across_unknown = false;  // unknown text drops out first, so its neighbours may merge across any boundary
    bool interleaves = false;           // segment_interleaved() does something
    bool is_always_valid = true;        // segment() gives kAlwaysValid
  };

  virtual ~Model() = default;

  const Traits& traits() const { return traits_; }

  // The plain route: sets scratch.pieces for a whole pre-token. `sampler` may be null.
  void segment_span(std::string_view span, Sampler* sampler, ModelScratch& scratch) const {
    if (sampler && (sampler->strength() != 0 || !traits_.takes_whole_spans)) return sample(span, *sampler, scratch);
    if (const Id id = whole(span); id != kNoId) {
      *scratch.pieces.resize(1) = {id, 0, std::uint32_t(span.size())};
      return;
    }
    Progress progress;
    segment_in_place(span, 0, progress, scratch);
  }

  virtual const Vocabulary& pieces() const = 0;

  // Sets scratch.pieces for `word` as if it stood alone. Never empty; pieces are in order.
  virtual ValidLog2 segment(std::string_view word, ModelScratch& scratch) const = 0;
  // The same for the word from `begin` to the end of `text`, given all that stands before it.
  // Only called where the result of segment() is not valid.
  virtual void segment_in_place(std::string_view text, std::uint32_t begin, Progress&, ModelScratch& scratch) const {
    segment(text.substr(begin), scratch);
  }
  virtual void sample(std::string_view span, Sampler&, ModelScratch& scratch) const { segment(span, scratch); }

  // segment() for several short words at once, a step of each in turn, so that their cache misses overlap.
  // The ids lie in scratch.pending_ids. A word that it leaves without any takes segment().
  virtual void segment_interleaved(std::span<PendingWord>, ModelScratch&) const {}

  // The piece that a whole pre-token is taken as at once, before any of the above, or kNoId.
  virtual Id whole(std::string_view) const { return kNoId; }

  // Where a pre-token may be cut without changing its pieces; null for nowhere.
  virtual const Boundaries* boundaries() const { return nullptr; }

  // Writes the tables that are slow to build, if it has any.
  virtual void save(TableWriter&) const {}

 protected:
  Traits traits_;
};

// Each throws FormatError if its inputs contradict each other. An unknown id is kNoId, or one of `pieces`.
// `stored` is null, or has what save() wrote for the same inputs.
std::unique_ptr<Model> make_bpe(SharedVocabulary pieces, const spec::Bpe& options, spec::Unknown unknown,
                                TableReader* stored = nullptr);
std::unique_ptr<Model> make_unigram(SharedVocabulary pieces, const spec::Unigram& options, Id unknown, bool compact,
                                    TableReader* stored);
std::unique_ptr<Model> make_wordpiece(SharedVocabulary pieces, const spec::WordPiece& options, TableReader* stored);
// With `cuts_at_marks` the pre-token is first cut before each `▁`.
std::unique_ptr<Model> make_words(SharedVocabulary pieces, const spec::Words& dictionary, bool cuts_at_marks);

}  // namespace vocable
