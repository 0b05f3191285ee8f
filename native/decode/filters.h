// The rules of decoding that work on text. Each takes it in parts, and rewrites a part in place to what has become
// certain; with `final`, to all that is left. Their state is plain values, so a stream can be copied.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "text/char_table.h"

namespace vocable {

// Python's error handlers. kSurrogateEscape writes a bad byte as the three bytes of U+DC80 to U+DCFF.
enum class Errors { kStrict, kReplace, kIgnore, kBackslashReplace, kSurrogateEscape };

// From any bytes to text, as Python's incremental UTF-8 decoder does it. With kStrict it throws BrokenTextError.
class Utf8Filter {
 public:
  explicit Utf8Filter(Errors errors) : errors_(errors) {}
  void feed(std::string& text, bool final);

  // The bytes of an unfinished character, the first lowest.
  std::uint32_t partial() const { return partial_; }
  void set_partial(std::uint32_t bytes) { partial_ = bytes; }

 private:
  void append_broken(std::string_view bytes, std::string& out) const;

  Errors errors_;
  std::uint32_t partial_ = 0;
};

// Python's str.strip().
class StripFilter {
 public:
  void feed(std::string& text);

 private:
  bool started_ = false;
  std::string held_;  // whitespace that is dropped unless more text follows
};

// Drops one whitespace character before each character of a set.
class AttachFilter {
 public:
  void feed(const CharSet& attached, std::string& text, bool final);

 private:
  std::string space_;  // the last character so far, if it is whitespace
};

// Drops the spaces between two characters of a set.
class SpacingFilter {
 public:
  void feed(const CharSet& unspaced, std::string& text, bool final);

 private:
  bool after_unspaced_ = false;
  std::size_t spaces_ = 0;  // held since that character
};

// Ends the text before the first of some strings to be complete; of two that end together, before the longer.
class StopFilter {
 public:
  using Stops = std::vector<std::string>;  // none is empty

  explicit StopFilter(std::shared_ptr<const Stops> stops) : stops_(std::move(stops)) {}
  void feed(std::string& text, bool final);
  const std::string* stopped() const { return stopped_; }

 private:
  std::shared_ptr<const Stops> stops_;
  const std::string* stopped_ = nullptr;
  std::string held_;  // the longest end of the text that starts one of them
};

}  // namespace vocable
