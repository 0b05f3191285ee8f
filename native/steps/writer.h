// Builds a step's output and, when tracing, the origin of each byte.
#pragma once

#include <algorithm>
#include <string_view>

#include "base/errors.h"
#include "steps/pipeline.h"

namespace vocable {

// The least range that holds the origins of `span`. Empty ones, of inserted text, count only if all are.
inline Range origin_of(const Span& span) {
  Range all{~0u, 0};
  for (std::size_t i = 0; i < span.text.size(); ++i) {
    const Range origin = span.origins[i];
    if (origin.begin != origin.end) all = {std::min(all.begin, origin.begin), std::max(all.end, origin.end)};
  }
  return all.end != 0 ? all : Range{span.origins[0].begin, span.origins[0].begin};
}

class Writer {
 public:
  Writer(const Span& source, const Next& next) : source_(source), next_(next), scratch_(next.scratch()) {
    scratch_.text.clear();
    scratch_.origins.clear();
  }

  // The source's bytes from `begin` to `end`, unchanged.
  void copy(std::size_t begin, std::size_t end) {
    append(source_.text.data() + begin, end - begin);
    if (source_.origins) scratch_.origins.append(source_.origins + begin, end - begin);
  }

  // `text` in place of the source's bytes from `begin` to `end`; if there are none, it is inserted there.
  void put(std::string_view text, std::size_t begin, std::size_t end) {
    append(text.data(), text.size());
    if (!source_.origins || text.empty()) return;
    const std::uint32_t point =
        begin < source_.text.size() || begin == 0 ? source_.origins[begin].begin : source_.origins[begin - 1].end;
    Range origin = begin == end ? Range{point, point} : origin_of(source_.slice(begin, end));
    if (begin == end && follows_tokenizers() && !source_.text.empty()) origin = source_.origins[begin - (begin != 0)];
    scratch_.origins.grow_to(std::fill_n(scratch_.origins.room(text.size()), text.size(), origin));
  }

  void put(char32_t code, std::size_t begin, std::size_t end) {
    char bytes[4];
    put(std::string_view(bytes, std::size_t(write_char(bytes, code) - bytes)), begin, end);
  }

  bool follows_tokenizers() const { return next_.options().departs_from_tokenizers; }

  // `code` as tokenizers aligns it: in place of the `count` characters at `at`, which it passes, it comes from the
  // first of them. In place of none, it comes from the character before.
  void put_aligned(char32_t code, std::size_t& at, int count) {
    put(code, at, at + (count > 0));
    for (; count > 0; --count) at += char_size(source_.text[at]);
  }

  std::string_view text() const { return {scratch_.text.data(), scratch_.text.size()}; }

  void drop_last(std::size_t bytes) {
    scratch_.text.resize(scratch_.text.size() - bytes);
    if (source_.origins) scratch_.origins.resize(scratch_.text.size());
  }

  // For a loop that writes through a pointer. Only when not tracing.
  Buffer<char>& raw() { return scratch_.text; }

  // Hands the result to the next step.
  void finish() {
    check_budget();
    scratch_.budget -= scratch_.text.size();
    next_.span({text(), source_.origins ? scratch_.origins.data() : nullptr, source_.opens_text});
  }

 private:
  void check_budget() const {
    if (scratch_.text.size() > scratch_.budget)
      throw LimitError("normalizing makes the text over 64 times as long, or over 2 GiB");
  }

  void append(const char* bytes, std::size_t size) {
    scratch_.text.append(bytes, size);
    if (scratch_.text.size() >= next_check_) [[unlikely]] {
      next_check_ = scratch_.text.size() + kCheckEvery;
      check_budget();
      next_.poll();
    }
  }

  static constexpr std::size_t kCheckEvery = 1 << 18;  // bytes

  const Span& source_;
  const Next& next_;
  StepScratch& scratch_;
  std::size_t next_check_ = kCheckEvery;
};

}  // namespace vocable
