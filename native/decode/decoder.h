// Ids to text. The Joiner makes bytes of them, and the filters that the Spec and the options ask for make the text.
// Decoding all at once is a stream that is pushed once, so the two cannot differ.
#pragma once

#include <algorithm>
#include <optional>

#include "decode/filters.h"
#include "decode/joiner.h"
#include "decode/paraformer.h"
#include "steps/pipeline.h"

namespace vocable {

struct DecodeOptions {
  bool skip_special = false;
  std::optional<Errors> errors = {};  // in place of the Spec's rule for broken bytes
  bool natural_spacing = false;
};

// The scripts that are written without spaces between words, with their punctuation. Hangul is not among them.
// They are grouped by how their words are found. Python reads this table too, in this order.
enum ScriptGroup { kChineseAndJapanese, kNeedsDictionary, kHasNoDictionary };
const std::vector<CodeRanges>& unspaced_scripts();

// Immutable, so threads may share it.
class Decoder {
 public:
  // Throws FormatError or LimitError, with the field of the Spec.
  explicit Decoder(const spec::Spec& spec);

  const TokenTable& tokens() const { return tokens_; }
  // Whether a Joiner's bytes are the text, as long as they are valid UTF-8.
  bool only_joins(const DecodeOptions& options) const {
    return !strips_ && !attached_ && !denormalizer_ && !(options.natural_spacing && (keeps_marks_ || unspaced_));
  }
  // What the token adds to the spoken text in the middle of it, with the space after it if it ends a word. That is
  // nothing for a special token or one with a role, and U+FFFD for the unknown token.
  std::string running_text(Id id) const;
  Id blank_id() const { return blank_; }  // or kNoId
  // The characters between which a decoded space was put by tokenizing, not by the writer.
  const CodeRanges& unspaced_ranges() const { return unspaced_ranges_; }

  // What timed words need.
  const Vocabulary& vocabulary() const { return *vocabulary_; }
  const spec::Decoder& rules() const { return rules_; }
  Id unknown_id() const { return unknown_; }
  bool has_role(Id id) const { return std::ranges::count(role_ids_, id) != 0; }
  // Whether a lone `▁` belongs to the word after it. Among characters, it is only the gap between two.
  bool marks_open_words() const { return marks_open_words_; }
  bool is_unspaced(char32_t code) const { return unspaced_ && unspaced_->contains(code); }
  bool attaches(char32_t code) const { return attached_ && attached_->contains(code); }
  std::string denormalized(std::string text) const;

 private:
  friend class DecodeStream;

  TokenTable tokens_;
  Id unknown_, blank_ = kNoId;
  std::vector<Id> role_ids_;
  Errors errors_;
  bool paraformer_, funasr_, strips_;
  bool keeps_marks_;  // the rules leave `▁` as it is
  std::optional<CharSet> attached_;
  std::optional<Pipeline> denormalizer_;
  CodeRanges unspaced_ranges_;
  std::optional<CharSet> unspaced_;
  SharedVocabulary vocabulary_;
  spec::Decoder rules_;
  bool marks_open_words_;
};

// One run of decoding. A copy goes on from there on its own. The decoder must outlive it.
class DecodeStream {
 public:
  DecodeStream(const Decoder& decoder, const DecodeOptions& options);

  // Each appends the text that has become certain to `out`, and never half a character. Every id must be a token's.
  // `bytes` is working memory.
  void push(std::span<const Id> ids, Buffer<char>& bytes, std::string& out);
  void push_spelled(std::string_view token, Buffer<char>& bytes, std::string& out);  // one that has no id
  void finish(Buffer<char>& bytes, std::string& out);  // the rest; the stream is then spent

  // A number that settles all that a push will do, as long as the stream holds nothing but the start of a character.
  std::optional<std::uint32_t> short_state() const {
    return only_joins_ && joiner_.is_steady() ? std::optional(options_ << 24 | utf8_.partial()) : std::nullopt;
  }
  void set_short_state(std::uint32_t state) { utf8_.set_partial(state & 0xFFFFFF); }  // of a stream that has one

 private:
  void filter(Buffer<char>& bytes, bool final, std::string& out);
  void denormalize(std::string& text, bool final);

  const Decoder* decoder_;
  bool natural_spacing_, only_joins_;
  std::uint32_t options_;  // as a number below 256
  Joiner joiner_;
  Utf8Filter utf8_;
  ParaformerFilter paraformer_;
  AttachFilter attach_;
  StripFilter strip_;
  std::string to_denormalize_;
  SpacingFilter spacing_;
};

}  // namespace vocable
