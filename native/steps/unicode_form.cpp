// NFC, NFD, NFKC and NFKD (UAX #15). Only runs that fail the quick check are decomposed.
#include <algorithm>

#include "base/simd.h"
#include "steps/steps.h"
#include "steps/writer.h"
#include "text/unicode.h"

namespace vocable {

namespace {

struct Part {
  char32_t code;
  std::uint8_t combining;
  std::uint32_t begin, end;  // in the source
  int starts;                // how many characters of the source have their first part in this one
};

void order_marks(std::vector<Part>& parts) {
  const auto is_mark = [](const Part& part) { return part.combining != 0; };
  for (auto at = parts.begin(); (at = std::find_if(at, parts.end(), is_mark)) != parts.end();) {
    const auto end = std::find_if_not(at, parts.end(), is_mark);
    if (end - at > 1) std::stable_sort(at, end, [](const Part& a, const Part& b) { return a.combining < b.combining; });
    at = end;
  }
}

void compose_parts(std::vector<Part>& parts) {
  std::size_t kept = 0;
  Part* starter = nullptr;
  for (const Part part : parts) {
    const bool is_unblocked = starter && (starter == &parts[kept - 1] || parts[kept - 1].combining < part.combining);
    if (const char32_t composed = is_unblocked ? unicode::compose(starter->code, part.code) : 0) {
      *starter = {composed, 0, starter->begin, std::max(starter->end, part.end), starter->starts + part.starts};
      continue;
    }
    parts[kept] = part;
    if (part.combining == 0) starter = &parts[kept];
    ++kept;
  }
  parts.resize(kept);
}

class UnicodeForm final : public Step {
 public:
  UnicodeForm(bool compose, bool compatible)
      : compose_(compose),
        compatible_(compatible),
        unstable_(compatible ? (compose ? unicode::kUnstableNfkc : unicode::kUnstableNfkd)
                             : (compose ? unicode::kUnstableNfc : unicode::kUnstableNfd)) {}

  void run(const Span& span, const Next& next) const override {
    const std::string_view text = span.text;
    std::size_t at = skip(text, 0, false);
    if (at == text.size()) return next.span(span);

    Writer writer(span, next);
    std::vector<Part> parts;
    std::u32string codes;
    std::size_t done = 0;
    for (; at < text.size(); at = skip(text, done, false)) {
      const std::size_t end = skip(text, at, true);
      if (compose_ && at > done) at -= read_char_before(&text[at]).size;  // marks may join it
      writer.copy(done, at);
      parts.clear();
      std::size_t aligned = at;
      for (Char c; at < end; at += c.size) {
        c = read_char(&text[at]);
        codes.clear();
        unicode::append_decomposed(c.code, compatible_, codes);
        for (const char32_t& code : codes) {
          parts.push_back({code, unicode::combining_class(code), std::uint32_t(at), std::uint32_t(at + c.size),
                           &code == codes.data()});
        }
        if (at % (1 << 16) < c.size) next.poll();
      }
      order_marks(parts);
      if (compose_) compose_parts(parts);
      for (const Part& part : parts) {
        writer.follows_tokenizers() ? writer.put_aligned(part.code, aligned, part.starts)
                                    : writer.put(part.code, part.begin, part.end);
      }
      done = end;
    }
    writer.copy(done, text.size());
    writer.finish();
  }

 private:
  // The end of the run of unstable, or of stable, characters at `at`.
  std::size_t skip(std::string_view text, std::size_t at, bool unstable) const {
    while (at < text.size()) {
      if (!unstable && Byte(text[at]) < 0x80 && Byte(text.data()[at + 1]) < 0x80) {  // every form keeps ASCII
        at += std::size_t(std::countr_zero(Block(&text[at]).non_ascii()));
        continue;
      }
      const Char c = read_char(&text[at]);
      if (bool(flags_(c.code) & unstable_) != unstable) return at;
      at += c.size;
    }
    return text.size();
  }

  const unicode::Flags& flags_ = unicode::flags();
  bool compose_, compatible_;
  unicode::Flag unstable_;
};

}  // namespace

std::unique_ptr<Step> make_unicode_form(spec::UnicodeForm::Form form) {
  using enum spec::UnicodeForm::Form;
  return std::make_unique<UnicodeForm>(form == kNfc || form == kNfkc, form == kNfkc || form == kNfkd);
}

}  // namespace vocable
