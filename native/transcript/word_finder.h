// Natural text from tokens' bytes, its words, and their times from those of the tokens.
#pragma once

#include "transcript/timing.h"

namespace vocable::transcript {

using Span = std::pair<std::size_t, std::size_t>;  // of characters

struct Word {
  Span span;
  double start = NAN, end = NAN, confidence = NAN;  // where they are not known
  double last_start = NAN;                          // of its last token
};

bool is_silent(char32_t code);  // punctuation, a space or a control

// Each word of `text`, or with `cjk_words` each run that only a dictionary can cut. A Chinese or Japanese character is
// otherwise a word, as is one that the decoder has as unspaced. Appends those from `begin` to `end`.
void find_runs(const Decoder& decoder, std::u32string_view text, std::size_t begin, bool cjk_words,
               std::vector<Span>& runs);

std::string to_utf8(std::u32string_view text);

class WordFinder {
 public:
  // A new word starts at each position of `read.cuts`. `errors` replaces the Spec's rule for bytes that are not UTF-8.
  // The decoder and `read` must outlive it. Throws BrokenTextError.
  WordFinder(const Decoder& decoder, const Read& read, std::optional<Errors> errors, bool cjk_words);

  // `spans` are `runs`, or their parts. `timing` and `scores` have an entry for each token, or none.
  // No word starts before `earliest`. Punctuation takes no part in a word's time.
  std::vector<Word> words(std::span<const Span> spans, const Timing& timing, const Times& scores,
                          double earliest) const;

  std::u32string text;  // without the whitespace at its ends, and the spaces that tokenizing put in
  std::u32string spaced_text;
  std::vector<std::size_t> first, last;  // for each character, the tokens that hold its first and its last byte
  std::vector<Span> runs;
  std::size_t broken_bytes = 0;

 private:
  void decode_characters(std::optional<Errors> errors);
  void make_natural();
  double interpolate(const Timing& timing, std::size_t token, std::size_t at) const;

  const Decoder& decoder_;
  const Read& read_;
};

}  // namespace vocable::transcript
