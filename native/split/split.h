// Split: finding the matches of a pattern, and cutting at them.
#pragma once

#include <memory>
#include <string>

#include "pipeline.h"

namespace vocable {

class Matcher {
 public:
  static constexpr std::size_t kBatch = 1024;  // matches; about as many as one find() should give

  virtual ~Matcher() = default;
  // Appends the next matches at or after `from`, and returns where to go on: the text's size after the last.
  // Matches are in order, do not overlap, and lie on character boundaries.
  virtual std::size_t find(std::string_view text, std::size_t from, Buffer<Range>& matches) const = 0;
  // Whether every character of any text is in a match.
  virtual bool covers() const { return false; }
  // A quicker way to the stretches between the matches, or null.
  virtual std::shared_ptr<const Matcher> gaps() const { return nullptr; }
  // Whether a match can be empty.
  virtual bool may_match_nothing() const { return false; }
};

template <class Use>
void for_each_batch(const Matcher& matcher, const Span& span, const Next& next, Use use) {
  Buffer<Range>& matches = next.scratch().matches;
  for (std::size_t at = 0;; next.poll()) {
    matches.clear();
    at = matcher.find(span.text, at, matches);
    use(matches.view());
    if (at >= span.text.size()) return;
  }
}

std::shared_ptr<const Matcher> make_literal(std::string text);
// `name` is one from vocable.patterns, where the regex that it stands for is written.
std::shared_ptr<const Matcher> make_scanner(std::string_view name);

// As vocable.spec.Split.
enum class Behavior { kIsolated, kRemoved, kMergedWithPrevious, kMergedWithNext, kContiguous, kFields };
std::unique_ptr<Step> make_split(std::shared_ptr<const Matcher> matcher, Behavior behavior, bool invert);

}  // namespace vocable
