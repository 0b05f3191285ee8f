// What a tokenizer is: the classes of vocable.spec, which documents every field. The core builds all else from these.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "spec/vocabulary.h"
#include "text/regex.h"

namespace vocable::spec {

struct ProtectedToken {
  std::string text;
  Id id;
  bool special, lstrip, rstrip, single_word;
};
struct Protect {
  std::vector<ProtectedToken> tokens;
  bool whole;
};
struct ProtectCharacters {
  CodeRanges ranges;
};

// Case, Clean and SpaceAround: each maps one character at a time, and leaves a space a space.
struct CharRule {
  enum Kind { kUpper, kLower, kLowerEach, kBert, kNonspacingMarks, kMarks, kNmt, kSpaceAround } kind;
  CodeRanges ranges;  // for kSpaceAround

  bool changes_case() const { return kind <= kLowerEach; }
};
struct UnicodeForm {
  enum Form { kNfc, kNfd, kNfkc, kNfkd } form;
};
struct Squeeze {};
struct Strip {
  bool left, right, python_spaces;
};
struct DropBlank {};
struct Prepend {
  std::string text;
};
struct Append {
  std::string text;
};
struct Pattern {
  std::string text;
  bool is_regex;
  std::shared_ptr<const Regex> regex;  // null for a literal, and for a regex that only the host can run

  bool is(std::string_view literal) const { return !is_regex && text == literal; }
};
struct Replace {
  Pattern pattern;
  std::string text;
};
struct MarkSpaces {
  std::string marker;
  enum When { kAlways, kFirst, kNever } prepend;
};
struct GraphemeMap {
  std::string charsmap;
};
struct PieceNormalize {
  std::string charsmap;
  std::vector<std::string> keep;
  bool add_dummy_prefix, remove_extra_whitespaces, escape_whitespaces, whitespace_as_suffix;
};

struct Split {
  Pattern pattern;
  enum Behavior { kIsolated, kRemoved, kMergedWithPrevious, kMergedWithNext, kContiguous, kFields } behavior;
  bool invert;
};

using Step = std::variant<Protect, ProtectCharacters, CharRule, UnicodeForm, Squeeze, Strip, DropBlank, Prepend, Append,
                          Replace, MarkSpaces, GraphemeMap, PieceNormalize, Split>;

struct Characters {};
struct Words {
  Column words, pieces;
  CodeRanges spell_out;
};
struct Bpe {
  enum Rank { kNoMerges, kMerges, kIds, kScores } rank;
  std::string merges;
  bool whole_spans;
  std::string prefix, suffix;
};
struct Unigram {
  enum Arithmetic { kSentencePiece, kSentencePiece021, kTokenizers } arithmetic;
};
struct WordPiece {
  std::string prefix;
  std::size_t max_characters;
};
struct DecodeOnly {
  std::string reason;
};

using Segmenter = std::variant<Characters, Words, Bpe, Unigram, WordPiece, DecodeOnly>;

struct Unknown {
  Id id;
  bool fuse, byte_fallback;
  bool refuse = false;
};

struct Decoder {
  enum class Lead { kKeep, kMarks, kOneMark, kFirstToken, kOneSpace };
  enum class Broken { kReplace, kIgnore, kEach, kRun };

  std::vector<std::pair<std::string, std::string>> replace;
  std::string separator;
  std::optional<std::string> continuation;
  std::string word_end;
  Lead lead = Lead::kKeep;
  Broken broken = Broken::kReplace;
  bool byte_tokens = false;
  std::optional<std::string> unknown_text;
  std::unordered_map<Id, std::string> respell;
  bool collapse_repeats = false, strip = false, paraformer = false, funasr = false;
  CodeRanges attach;
  std::optional<PieceNormalize> denormalize;
};

struct Spec {
  SharedVocabulary vocabulary;
  std::vector<Step> steps;
  Segmenter segmenter;
  Unknown unknown;
  Decoder decoder;
  SharedVocabulary pieces;  // the model's own: `vocabulary` itself, unless ids come from a separate table
  std::vector<Id> special, before, after, after_each;
  enum class Trim { kNo, kSpaces, kSpacesButPrefix } trim_offsets;
  std::vector<std::pair<std::string, Id>> roles;
  std::string_view tables;  // the segmenter's, if a file holds them as this release builds them; a view of that file
};

// The one way in. Each checks every field's type and range, and that every id is a token's.
// They throw FormatError or LimitError, with the path of the field.
Spec read_spec(std::string_view packed);
std::vector<Step> read_steps(std::string_view packed);  // a list of steps alone

}  // namespace vocable::spec
