// Text to ids: a Spec's steps and model, run by its plan.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "encode/plan.h"
#include "encode/scratch.h"
#include "steps/matcher.h"

namespace vocable {

struct TracedToken {
  Id id;
  Range origin;  // in characters
  std::optional<std::string> lost;
  std::string matched = {};  // of an added token, with the whitespace that it took
  std::int32_t word = -1;    // the number of its pre-token or added token; none for the template's ids
};

// The most bytes that one thread's word cache takes in a long job, for every Encoder. A short job takes at most
// kShortJobBytes of them, so that a data loader's workers stay small.
inline std::atomic<std::size_t> cache_budget = std::size_t{64} << 20;
inline constexpr std::size_t kShortJobBytes = std::size_t{4} << 20;
inline constexpr std::size_t kLongJob = 1 << 20;  // characters in one call

// Safe to share between threads, and across fork(): nothing in it is ever locked.
class Encoder {
  using Pool = std::array<std::atomic<Scratch*>, 128>;

 public:
  // `cache_bytes` bounds the word cache further. Throws FormatError or LimitError, with the field of the Spec.
  Encoder(const spec::Spec& spec, FastPaths allowed, const HostRegex& host_regex, std::size_t cache_bytes = SIZE_MAX);
  ~Encoder();

  // A Scratch for a job of `size` characters. Its caches are kept for the next call. Long jobs have a pool of their
  // own, which a forked worker's short calls leave untouched.
  class Lease {
   public:
    explicit Lease(const Encoder& encoder, std::size_t size = 0);
    Lease(const Lease&) = delete;
    ~Lease();
    Scratch& operator*() const { return *scratch_; }
    Scratch* operator->() const { return scratch_; }

   private:
    Pool& pool_;
    std::size_t home_;
    Scratch* scratch_;
  };

  // Throws UnsupportedError for a Spec that only decodes. Call it before the next three.
  void check_encodes() const;
  bool only_decodes() const { return refusal_.has_value(); }
  // Appends the ids of `text` to `ids`. Throws UnsupportedError for unknown text that the Spec refuses, unless the
  // options keep it.
  void encode(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const;
  // The same for each of `texts`, whose ends among the ids are written to `ends`.
  void encode(std::span<const Text> texts, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids,
              std::int64_t* ends) const;
  // The same ids with their origins. Each pre-token goes to the model whole, and nothing is cached.
  std::vector<TracedToken> trace(const Text& text, const EncodeOptions& options, Scratch& scratch,
                                 const TraceOptions& how = {}) const;

  // Throws UnsupportedError, naming this text that no token covers, if the Spec refuses such text.
  void check_may_lose(std::string_view lost) const;
  std::string normalized(const Text& text) const;  // the steps' pre-tokens, joined

  // Whether a text may be cut where a space follows a letter, and its shards encoded apart.
  bool can_shard(const EncodeOptions& options) const {
    return plan_.paths[kShardText] && (!options.add_special || (before_.empty() && after_.empty()));
  }
  // For AllowedSpecial: the text in which a special token is sought, which normalizing may have changed.
  std::string special_text(std::string_view token) const;
  FastPaths paths() const { return plan_.paths; }
  Id unknown_id() const { return plan_.segmenter.unknown_id(); }

 private:
  void prepare(const EncodeOptions& options, Scratch& scratch) const;
  void segment(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const;
  // Turns the model's ids from `first` on into the text's, but for the template's start.
  void finish(const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids, std::size_t first) const;
  bool encode_directly(const Text& text, Scratch& scratch, Buffer<Id>& ids) const;

  void trim_offsets(spec::Spec::Trim trim, std::span<TracedToken> tokens) const;

  Plan plan_;
  Pipeline pipeline_;
  std::optional<CharSet> isolated_;
  SharedVocabulary vocabulary_;
  std::vector<Id> before_, after_, after_each_;
  spec::Spec::Trim trim_;
  bool refuses_unknown_, model_cuts_words_;
  std::map<std::string, std::string, std::less<>> normalized_special_;
  std::optional<std::string> refusal_;
  std::size_t cache_bytes_;
  mutable Pool short_jobs_{}, long_jobs_{};
};

}  // namespace vocable
