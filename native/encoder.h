// Text to ids: a pipeline, a segmenter, and the working memory that threads borrow.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "character_ids.h"
#include "lost.h"
#include "pipeline.h"
#include "segment/cache.h"
#include "segment/character_cache.h"
#include "segment/segmenter.h"

namespace vocable {

struct TracedToken {
  Id id;
  Range origin;  // in characters
  std::optional<std::string> lost;
};

struct EncodeOptions {
  bool allow_special = false;
  bool add_special = false;
  Interrupt* interrupt = nullptr;
  bool keep_lost = false;  // leave the numbers of lost text among the ids; Scratch::lost has them until the next text
  Sampler* sampler = nullptr;
};

struct Scratch {
  PipelineScratch pipeline;
  Work work;
  WordCache cache;
  CharacterCache lone_characters, spaced_characters;  // as parts of words, and as words
  LostTexts lost;
  CharacterIds characters;
  Buffer<std::uint16_t> units;
  Buffer<Range> words;
  std::array<Ahead, Ahead::kMost> ahead;
  Buffer<Id> ids;  // free for the caller's use

  void forget_lost_if_full();
  void trim();  // gives back what one huge text made it take
};

// Safe to share between threads, and across fork(): nothing in it is ever locked.
class Encoder {
 public:
  struct Shape {
    bool presplit;   // the pipeline leaves single words, so it is no use looking for spaces in them
    bool word_gaps;  // a text's ids are those of its parts, if it is cut where a space follows a letter
    // Set if the steps strip a text, and then each character but these few gives its ids whatever is beside it.
    std::optional<std::vector<std::uint32_t>> by_character_but;
    CodeRanges spaced;  // if the steps do no more than upper-case, make a word of each of these, and squeeze spaces
    std::vector<Id> before, after;
  };

  Encoder(std::shared_ptr<const Pipeline> pipeline, Segmenter segmenter, Shape shape);
  ~Encoder();

  // A Scratch on loan. Its cache is kept for the next borrower.
  class Loan {
   public:
    explicit Loan(const Encoder& encoder);
    Loan(const Loan&) = delete;
    ~Loan();
    Scratch& operator*() const { return *scratch_; }
    Scratch* operator->() const { return scratch_; }

   private:
    const Encoder& encoder_;
    Scratch* scratch_;
  };

  // Appends the ids of `text` to `ids`.
  void encode(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const;
  // The same ids with their origins, worked out with no cut and no cache.
  std::vector<TracedToken> trace(const Text& text, const EncodeOptions& options, Scratch& scratch) const;

  bool parts_at_word_gaps(const EncodeOptions& options) const {
    return shape_.word_gaps && (!options.add_special || (shape_.before.empty() && shape_.after.empty()));
  }
  const Segmenter& segmenter() const { return segmenter_; }

 private:
  bool take_shortcut(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const;
  void run_steps(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const;
  Id id_alone(char32_t code, Scratch& scratch, Buffer<Id>& ids) const;  // leaves `ids` as they were

  std::shared_ptr<const Pipeline> pipeline_;
  Segmenter segmenter_;
  Shape shape_;
  bool cut_at_spaces_;
  std::optional<CharSet> spaced_;  // for SpacedWriter, where it applies
  mutable std::array<std::atomic<Scratch*>, 128> idle_{};
};

}  // namespace vocable
