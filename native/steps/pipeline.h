// The steps before the model (added-token matching, normalizing, pre-tokenizing), and how pre-tokens pass from one to
// the next.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/parallel.h"
#include "base/types.h"
#include "text/utf8.h"

namespace vocable {

inline constexpr std::size_t kMaxTextBytes = 0x7FFFFF00;  // of one text, at any step

// Valid UTF-8, with kPadding readable bytes after it.
struct Span {
  std::string_view text;
  const Range* origins;  // for each byte, the characters of the original text it came from; null unless tracing
  bool opens_text;       // nothing was split off before it

  Span slice(std::size_t begin, std::size_t end) const {
    return {{text.data() + begin, end - begin}, origins ? origins + begin : nullptr, opens_text && begin == 0};
  }
};

// Receives what the last step leaves, in order.
class Sink {
 public:
  // Each range of `whole` is a pre-token, and none is empty. Taking many at once saves a call for each word.
  virtual void spans(const Span& whole, std::span<const Range> ranges) = 0;
  // An added token. With kNoId it is unknown, and `matched` may be empty.
  virtual void token(Id id, const Span& matched) = 0;

 protected:
  ~Sink() = default;
};

// One step's working memory.
struct StepScratch {
  Buffer<char> text;
  Buffer<Range> origins;
  Buffer<Range> matches;
  Buffer<Range> ranges;
  std::size_t budget;  // bytes that the step may still write for this text, so that rewriting cannot explode
};

// One thread's working memory for one Pipeline. Keep it between calls.
struct PipelineScratch {
  Buffer<char> input;
  Buffer<Range> input_origins;
  std::vector<StepScratch> steps;
};

// The special tokens that are matched in text.
struct AllowedSpecial {
  using Texts = std::set<std::string, std::less<>>;

  bool all = false;
  const Texts* only = nullptr;               // besides
  std::span<const std::uint32_t> ends = {};  // and when tracing, those that end at one of these characters, in order

  bool any() const { return all || only || !ends.empty(); }
  bool has(std::string_view text, const Span& matched) const {
    return all || (only && only->contains(text)) ||
           (matched.origins && std::ranges::binary_search(ends, matched.origins[matched.text.size() - 1].end));
  }
};

struct RunOptions {
  AllowedSpecial allow_special = {};
  bool trace = false;              // fill Span::origins
  Interrupt* interrupt = nullptr;  // polled during a long text
  bool continues = false;          // the text follows another: nothing is put before it, and a first space stays
  // If set, origins follow Hugging Face's tokenizers, where each character comes from one other. It is set to true for
  // a text on which their bookkeeping slips, as these origins do not.
  bool* departs_from_tokenizers = nullptr;
  bool keeps_ends = false;  // the text is from the middle of a longer one, so Strip leaves it alone
};

class Step;

// A step's view of one run: its scratch, and the way on to the steps after it.
class Next {
 public:
  Next(std::span<const std::unique_ptr<Step>> later, StepScratch* own, const RunOptions& options, Sink& sink)
      : later_(later), scratch_(own), options_(options), sink_(sink) {}

  void span(const Span& span) const;  // an empty one goes no further
  void spans(const Span& whole, std::span<const Range> ranges) const;
  void token(Id id, const Span& matched) const { sink_.token(id, matched); }

  StepScratch& scratch() const { return *scratch_; }
  const RunOptions& options() const { return options_; }
  bool continues(const Span& span) const { return options_.continues && span.opens_text; }
  void poll() const {
    if (options_.interrupt) options_.interrupt->poll();
  }

 private:
  std::span<const std::unique_ptr<Step>> later_;
  StepScratch* scratch_;
  const RunOptions& options_;
  Sink& sink_;
};

class Step {
 public:
  virtual ~Step() = default;
  virtual void run(const Span& span, const Next& next) const = 0;
  // run() for each range of `whole`. A step that often gets single words can save the call for each.
  virtual void run_each(const Span& whole, std::span<const Range> ranges, const Next& next) const;
  // Whether it makes something of a text that is empty, or became so: "".split(" ") has one field.
  virtual bool keeps_empty_text() const { return false; }
  // For such a step. `nothing` is an empty pre-token at the start of the text.
  virtual void run_on_empty_text(const Span& /*nothing*/, const Next&) const {}
  // Whether it passes every pre-token on as it is, unless special tokens are allowed.
  virtual bool only_seeks_special() const { return false; }
  // Whether it may cut a pre-token in parts, of which empty ones are dropped.
  virtual bool cuts() const { return false; }
};

// Immutable once built, so threads may share it.
class Pipeline {
 public:
  explicit Pipeline(bool avx2 = false) : avx2_(avx2) {}
  Pipeline(Pipeline&&) = default;

  void add(std::unique_ptr<Step> step);

  // Runs the steps on one text, which needs no padding. Throws LimitError past kMaxTextBytes.
  void run(const Text& text, const RunOptions& options, PipelineScratch& scratch, Sink& sink) const;

 private:
  std::vector<std::unique_ptr<Step>> steps_;
  bool avx2_;
  bool cuts_ = false;
  std::size_t idle_ = 0;                         // the steps at the start that only seek special tokens
  std::optional<std::size_t> keeps_empty_text_;  // the first such step, if none before it cuts
};

// The pre-tokens that the steps leave of `text`, added tokens too.
std::vector<std::string> collect_spans(const Pipeline& pipeline, const Text& text, const RunOptions& options);

}  // namespace vocable
