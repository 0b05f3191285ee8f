// Split: cutting a pre-token at the matches of a pattern.
#include "base/errors.h"
#include "steps/steps.h"

namespace vocable {

namespace {

using Behavior = spec::Split::Behavior;

class Literal final : public Matcher {
 public:
  explicit Literal(std::string text) : text_(std::move(text)) {}

  std::size_t find(std::string_view text, std::size_t from, Buffer<Range>& matches) const override {
    while (matches.size() < kBatch) {
      const std::size_t at = text_.size() == 1 ? text.find(text_[0], from) : text.find(text_, from);
      if (at == text.npos) return text.size();
      from = at + text_.size();
      matches.push_back({std::uint32_t(at), std::uint32_t(from)});
    }
    return from;
  }

 private:
  std::string text_;
};

// Takes matches and the stretches between them in order, and makes pre-tokens of them.
class SpanBuilder {
 public:
  SpanBuilder(Behavior behavior, const Span& span, const Next& next)
      : behavior_(behavior), span_(span), next_(next), ranges_(next.scratch().ranges) {
    ranges_.clear();
  }

  void add(Range range, bool is_match) {
    if (behavior_ == Behavior::kFields && is_match && last_is_match_) empty_field(range.begin);
    if (started_ && joins(is_match)) {
      open_.end = range.end;
    } else {
      close();
      const bool dropped = is_match && (behavior_ == Behavior::kRemoved || behavior_ == Behavior::kFields);
      open_ = dropped ? Range{} : range;
    }
    started_ = true;
    last_is_match_ = is_match;
  }

  void flush() {
    next_.spans(span_, ranges_.view());
    ranges_.clear();
  }

  void finish() {
    close();
    flush();
    if (behavior_ == Behavior::kFields && last_is_match_) empty_field(span_.text.size());
  }

 private:
  bool joins(bool is_match) const {
    if (behavior_ == Behavior::kMergedWithPrevious) return is_match && !last_is_match_;
    if (behavior_ == Behavior::kMergedWithNext) return !is_match && last_is_match_;
    return behavior_ == Behavior::kContiguous && is_match == last_is_match_;
  }

  void close() {
    if (open_.begin != open_.end) ranges_.push_back(open_);
    open_ = {};
  }

  void empty_field(std::size_t at) {
    flush();
    // An empty pre-token still needs an origin to stand at, and the end of the text has none.
    if (at == span_.text.size()) --at;
    next_.token(kNoId, span_.slice(at, at));
  }

  Behavior behavior_;
  const Span& span_;
  const Next& next_;
  Buffer<Range>& ranges_;
  Range open_{};
  bool started_ = false;
  bool last_is_match_ = true;  // so that a separator at the very start has an empty field before it
};

class Split final : public Step {
 public:
  Split(SharedMatcher matcher, Behavior behavior, bool invert, bool matches_are_spans)
      : matcher_(std::move(matcher)), behavior_(behavior), invert_(invert), matches_are_spans_(matches_are_spans) {}

  bool cuts() const override { return true; }
  bool keeps_empty_text() const override { return behavior_ == Behavior::kFields; }
  void run_on_empty_text(const Span& nothing, const Next& next) const override { next.token(kNoId, nothing); }

  void run(const Span& span, const Next& next) const override {
    if (matches_are_spans_) {
      return for_each_batch(*matcher_, span, next, [&](std::span<const Range> matches) { next.spans(span, matches); });
    }
    SpanBuilder builder(behavior_, span, next);
    std::uint32_t done = 0;
    for_each_batch(*matcher_, span, next, [&](std::span<const Range> matches) {
      for (const Range match : matches) {
        if (match.begin != done) builder.add({done, match.begin}, invert_);
        builder.add(match, !invert_);
        done = match.end;
      }
      builder.flush();
    });
    if (done != span.text.size()) builder.add({done, std::uint32_t(span.text.size())}, invert_);
    builder.finish();
  }

 private:
  SharedMatcher matcher_;
  Behavior behavior_;
  bool invert_, matches_are_spans_;
};

}  // namespace

SharedMatcher make_literal(std::string text) {
  if (text.empty()) throw FormatError("a pattern to split at or to replace is empty");
  return std::make_shared<Literal>(std::move(text));
}

std::unique_ptr<Step> make_split(SharedMatcher matcher, Behavior behavior, bool invert) {
  if (SharedMatcher gaps = behavior == Behavior::kRemoved && !invert ? matcher->gaps() : nullptr)
    return make_split(std::move(gaps), behavior, true);
  const bool keeps_matches = behavior == Behavior::kRemoved && invert && !matcher->may_match_nothing();
  const bool matches_are_spans = keeps_matches || (behavior == Behavior::kIsolated && matcher->covers());
  return std::make_unique<Split>(std::move(matcher), behavior, invert, matches_are_spans);
}

}  // namespace vocable
