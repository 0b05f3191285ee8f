// The small rewrites: strip, prepend, append, replace, and marking spaces.
#include "steps/steps.h"
#include "steps/writer.h"
#include "text/unicode.h"

namespace vocable {

namespace {

class Strip final : public Step {
 public:
  explicit Strip(const spec::Strip& options) : options_(options) {}

  void run(const Span& span, const Next& next) const override {
    if (next.options().keeps_ends) return next.span(span);
    const auto is_space = options_.python_spaces ? unicode::is_python_space : unicode::is_space;
    const std::string_view rest = options_.left && !next.continues(span) ? strip_start(span.text, is_space) : span.text;
    const std::size_t begin = span.text.size() - rest.size();
    Span stripped = span.slice(begin, begin + (options_.right ? strip_end(rest, is_space) : rest).size());
    stripped.opens_text = span.opens_text;
    next.span(stripped);
  }

 private:
  spec::Strip options_;
};

class DropBlank final : public Step {
 public:
  void run(const Span& span, const Next& next) const override {
    if (!strip_start(span.text, unicode::is_python_space).empty()) next.span(span);
  }
};

class Affix final : public Step {
 public:
  Affix(std::string text, bool at_end) : text_(std::move(text)), at_end_(at_end) {}

  bool keeps_empty_text() const override { return at_end_; }
  void run_on_empty_text(const Span& nothing, const Next& next) const override { run(nothing, next); }

  void run(const Span& span, const Next& next) const override {
    if (!at_end_ && next.continues(span)) return next.span(span);
    Writer writer(span, next);
    if (!at_end_) writer.put(text_, 0, 0);
    writer.copy(0, span.text.size());
    if (at_end_) writer.put(text_, span.text.size(), span.text.size());
    writer.finish();
  }

 private:
  std::string text_;
  bool at_end_;
};

class Replace final : public Step {
 public:
  Replace(SharedMatcher matcher, std::string text) : matcher_(std::move(matcher)), text_(std::move(text)) {}

  void run(const Span& span, const Next& next) const override {
    Writer writer(span, next);
    std::size_t done = 0;
    bool any = false;
    for_each_batch(*matcher_, span, next, [&](std::span<const Range> matches) {
      for (const Range match : matches) {
        writer.copy(done, match.begin);
        const bool takes_last = writer.follows_tokenizers() && match.begin != match.end;
        writer.put(text_, takes_last ? match.end - 1 : match.begin, match.end);
        done = match.end;
        any = true;
      }
    });
    if (!any) return next.span(span);
    writer.copy(done, span.text.size());
    writer.finish();
  }

 private:
  SharedMatcher matcher_;
  std::string text_;
};

class MarkSpaces final : public Step {
 public:
  MarkSpaces(const spec::MarkSpaces& step, bool compact)
      : marker_(step.marker),
        written_(compact ? " " : marker_),
        changed_(written_ == " " ? marker_ : " "),
        prepend_(step.prepend) {}

  void run(const Span& span, const Next& next) const override {
    const std::string_view text = span.text;
    Writer writer(span, next);
    const bool wanted =
        prepend_ == spec::MarkSpaces::kAlways || (prepend_ == spec::MarkSpaces::kFirst && span.opens_text);
    if (wanted && !next.continues(span) && text[0] != ' ' && !text.starts_with(marker_)) writer.put(written_, 0, 0);
    std::size_t done = 0;
    for (std::size_t at; changed_ != written_ && (at = text.find(changed_, done)) != text.npos;) {
      writer.copy(done, at);
      done = at + changed_.size();
      writer.put(written_, at, done);
    }
    writer.copy(done, text.size());
    writer.finish();
  }

  // Words with no space or marker in them only get one in front, and go on together.
  void run_each(const Span& whole, std::span<const Range> ranges, const Next& next) const override {
    const std::string_view all = whole.text.substr(ranges.front().begin, ranges.back().end - ranges.front().begin);
    if (prepend_ != spec::MarkSpaces::kAlways || written_ != " " || whole.origins || next.continues(whole) ||
        all.find(marker_) != all.npos)
      return Step::run_each(whole, ranges, next);
    StepScratch& scratch = next.scratch();
    char* const text = scratch.text.resize(all.size() + ranges.size());
    Range* out = scratch.ranges.resize(ranges.size());
    std::uint32_t at = 0;
    for (const Range range : ranges) {
      const char* const word = whole.text.data() + range.begin;
      const std::uint32_t begin = at;
      text[at] = ' ';
      at += *word != ' ';
      copy_padded(text + at, word, range.end - range.begin);
      *out++ = {begin, at += range.end - range.begin};
    }
    next.spans({{text, at}, nullptr, whole.opens_text && ranges.front().begin == 0}, scratch.ranges.view());
  }

 private:
  std::string marker_, written_;
  std::string changed_;  // whichever of the marker and the space is not `written_`
  spec::MarkSpaces::When prepend_;
};

}  // namespace

std::unique_ptr<Step> make_strip(const spec::Strip& strip) { return std::make_unique<Strip>(strip); }
std::unique_ptr<Step> make_drop_blank() { return std::make_unique<DropBlank>(); }
std::unique_ptr<Step> make_prepend(std::string text) { return std::make_unique<Affix>(std::move(text), false); }
std::unique_ptr<Step> make_append(std::string text) { return std::make_unique<Affix>(std::move(text), true); }

std::unique_ptr<Step> make_replace(SharedMatcher matcher, std::string text) {
  return std::make_unique<Replace>(std::move(matcher), std::move(text));
}

std::unique_ptr<Step> make_mark_spaces(const spec::MarkSpaces& marking, bool compact) {
  if (count_chars(marking.marker) != 1) throw FormatError("the marker for spaces must be one character");
  return std::make_unique<MarkSpaces>(marking, compact);
}

}  // namespace vocable
