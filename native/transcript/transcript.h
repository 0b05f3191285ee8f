// From a recognizer's ids and times to timed words. vocable.Tokenizer.transcript gives the rules.
#pragma once

#include <functional>

#include "transcript/word_finder.h"

namespace vocable::transcript {

struct Options {
  std::optional<double> frame_shift = {};  // with it, times count frames
  double offset = 0;
  std::optional<Errors> errors = {};
  bool cjk_words = false, keeps_repeats = false;
  std::vector<std::pair<std::size_t, double>> segment_edges = {};  // for timestamp tokens that a recognizer took out
  // Cuts runs into dictionary words, where a script needs that. Without it, each run is one word.
  std::function<std::vector<Span>(const WordFinder&)> dictionary = {};
};

struct Segment {
  std::size_t first_word, stop_word;
  double start, end;
};

struct Transcript {
  std::u32string text, spaced_text;
  std::vector<Id> ids;
  std::vector<std::string> tokens;  // the part of the text that starts in each
  Timing timing;                    // with `ends` only if they were not just implied
  std::vector<Word> words;          // `last_start` is when the silence after each may start
  std::vector<Segment> segments;
  std::size_t broken_bytes;
  std::vector<std::string> tags;

  std::u32string_view text_of(Span span) const {
    return std::u32string_view(text).substr(span.first, span.second - span.first);
  }
  Span span_of(const Segment& segment) const {
    return {words[segment.first_word].span.first, words[segment.stop_word - 1].span.second};
  }
};

// Each of `timing` and `scores` is empty, or has a number for each id. Every id must be a token's.
// Throws UsageError or BrokenTextError.
Transcript transcribe(const Decoder& decoder, std::span<const Id> ids, Timing timing, Times scores,
                      const Options& options);

enum class JsonStyle { kOwn, kSherpa, kSherpaOnnx };

// What vocable.speech.Transcript.to_json gives.
std::string to_json(const Decoder& decoder, const Transcript& transcript, JsonStyle style);

}  // namespace vocable::transcript
