// The small rewrites: strip, prepend, replace, and marking spaces.
#include "normalize/normalize.h"
#include "normalize/writer.h"
#include "unicode.h"

namespace vocable {

namespace {

class Strip final : public Step {
 public:
  Strip(bool left, bool right, bool python_spaces) : left_(left), right_(right), python_spaces_(python_spaces) {}

  void run(const Span& span, const Next& next) const override {
    const auto is_space = python_spaces_ ? unicode::is_python_space : unicode::is_space;
    const std::string_view rest = left_ ? strip_start(span.text, is_space) : span.text;
    const std::size_t begin = span.text.size() - rest.size();
    Span stripped = span.slice(begin, begin + (right_ ? strip_end(rest, is_space) : rest).size());
    stripped.opens_text = span.opens_text;
    next.span(stripped);
  }

 private:
  bool left_, right_, python_spaces_;
};

class DropBlank final : public Step {
 public:
  void run(const Span& span, const Next& next) const override {
    if (!strip_start(span.text, unicode::is_python_space).empty()) next.span(span);
  }
};

class PrependText final : public Step {
 public:
  explicit PrependText(std::string text) : text_(std::move(text)) {}

  void run(const Span& span, const Next& next) const override {
    Writer writer(span, next);
    writer.put(text_, 0, 0);
    writer.copy(0, span.text.size());
    writer.finish();
  }

 private:
  std::string text_;
};

class Replace final : public Step {
 public:
  Replace(std::shared_ptr<const Matcher> matcher, std::string text)
      : matcher_(std::move(matcher)), text_(std::move(text)) {}

  void run(const Span& span, const Next& next) const override {
    Writer writer(span, next);
    std::size_t done = 0;
    bool any = false;
    for_each_batch(*matcher_, span, next, [&](std::span<const Range> matches) {
      for (const Range match : matches) {
        writer.copy(done, match.begin);
        writer.put(text_, match.begin, match.end);
        done = match.end;
        any = true;
      }
    });
    if (!any) return next.span(span);
    writer.copy(done, span.text.size());
    writer.finish();
  }

 private:
  std::shared_ptr<const Matcher> matcher_;
  std::string text_;
};

class MarkSpaces final : public Step {
 public:
  MarkSpaces(std::string marker, std::string written, Prepend prepend)
      : marker_(std::move(marker)),
        written_(std::move(written)),
        changed_(written_ == " " ? marker_ : " "),
        prepend_(prepend) {}

  void run(const Span& span, const Next& next) const override {
    const std::string_view text = span.text;
    Writer writer(span, next);
    const bool wanted = prepend_ == Prepend::kAlways || (prepend_ == Prepend::kFirst && span.opens_text);
    if (wanted && text[0] != ' ' && !text.starts_with(marker_)) writer.put(written_, 0, 0);
    std::size_t done = 0;
    for (std::size_t at; changed_ != written_ && (at = text.find(changed_, done)) != text.npos;) {
      writer.copy(done, at);
      done = at + changed_.size();
      writer.put(written_, at, done);
    }
    writer.copy(done, text.size());
    writer.finish();
  }

 private:
  std::string marker_, written_;
  std::string changed_;  // whichever of the marker and the space is not `written_`
  Prepend prepend_;
};

}  // namespace

std::unique_ptr<Step> make_strip(bool left, bool right, bool python_spaces) {
  return std::make_unique<Strip>(left, right, python_spaces);
}
std::unique_ptr<Step> make_drop_blank() { return std::make_unique<DropBlank>(); }
std::unique_ptr<Step> make_prepend(std::string text) { return std::make_unique<PrependText>(std::move(text)); }

std::unique_ptr<Step> make_replace(std::shared_ptr<const Matcher> matcher, std::string text) {
  return std::make_unique<Replace>(std::move(matcher), std::move(text));
}

std::unique_ptr<Step> make_mark_spaces(std::string marker, std::string written, Prepend prepend) {
  if (count_chars(marker) != 1) throw FormatError("the marker for spaces must be one character");
  return std::make_unique<MarkSpaces>(std::move(marker), std::move(written), prepend);
}

}  // namespace vocable
