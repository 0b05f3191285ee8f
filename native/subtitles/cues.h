// Timed words laid out as cues. vocable.speech.Transcript.to_srt gives the rules.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace vocable::subtitles {

struct Layout {
  std::size_t line_width, max_lines;
  double pause, max_seconds, min_seconds;
  bool balance;
};

struct Word {
  std::size_t at, stop;  // in the text
  double start, heard_until, end;
  bool closes_segment;
};

// The two questions go to ICU, so they are only asked where the characters at hand do not settle them.
struct Source {
  std::u32string_view text;  // with no control characters
  std::string_view widths;   // the columns of each character
  std::function<bool(std::size_t at)> may_start_line;
  std::function<bool(std::size_t word)> opens_sentence;
};

struct Cue {
  std::int64_t start, end;  // milliseconds
  std::vector<std::u32string> lines;
};

// The cues hold every word, and never overlap. No word may be empty.
std::vector<Cue> make_cues(const Source& source, std::span<const Word> words, const Layout& layout);

// Whether a cut before text[at], which is not the first, would fall inside a grapheme, or part a vowel from its
// consonant.
bool splits_syllable(std::u32string_view text, std::size_t at);
inline constexpr std::size_t kSyllableContext = 32;  // the characters before `at` that it may read

}  // namespace vocable::subtitles
