// Finding the matches of a pattern.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "spec/spec.h"
#include "steps/pipeline.h"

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

using SharedMatcher = std::shared_ptr<const Matcher>;

// Compiles a regex that the core cannot run. Empty where the host has no regex engine.
using HostRegex = std::function<SharedMatcher(const std::string& regex)>;

SharedMatcher make_literal(std::string text);

}  // namespace vocable
