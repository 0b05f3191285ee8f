// What each of a recognizer's ids is: text, a tag, a timestamp, or none of them.
#pragma once

#include <optional>

#include "base/errors.h"
#include "decode/decoder.h"

namespace vocable::transcript {

// As vocable.speech.token_reader.Role. The last three are Whisper's: earlier text follows, a window starts, and the
// end.
enum class Role { kText = 1, kHidden, kTag, kTimestamp, kPrompt, kStart, kEnd };

Role role_of(const Decoder& decoder, Id id);
bool is_lone_mark(const Decoder& decoder, Id id);  // the token is just a space

// The ids are those of a Whisper model with this many languages, and the tokenizer is another's.
struct OtherWhisper : UsageError {
  OtherWhisper(const std::string& message, int count) : UsageError(message), languages(count) {}
  int languages;
};

// A timestamp, after so many tokens of text. With no time, it is the start of a window after the first.
using Stamp = std::pair<std::size_t, std::optional<double>>;

// A run of ids, separated into text, tags and timestamps. A token's position is its index in `ids`.
struct Read {
  std::vector<std::size_t> kept;  // where the tokens of text were in the run
  std::vector<Id> ids;
  std::vector<std::string> parts;  // what each adds to the text; the unknown token is spelled out, and `▁` is a space
  std::vector<std::size_t> cuts;   // positions at which a new word must start
  std::vector<std::string> tags;
  std::vector<Stamp> stamps;
};

// Reads ids in runs. The results of several runs add up to that of one.
struct TokenReader {
  bool in_prompt = false, window_used = false;
  std::optional<std::vector<std::string>> opening;  // the tokens since the start of a Whisper window, until its text
  bool at_start = true;                             // where the decoder may drop a token's `▁`
  std::vector<Id>
      context;  // the last id that gave more than spaces, and the very last: they restore the decoder's state
  bool keeps_repeats = false;  // the ids are collapsed already, so a CTC decoder's rule must not do it again

  // Every id must be a token's. Throws OtherWhisper.
  Read read(const Decoder& decoder, std::span<const Id> ids);

 private:
  void note(const Decoder& decoder, Role role, Id id, Read& read);
  std::vector<std::string> decode_in_context(const Decoder& decoder, std::span<const Id> ids);
  void decode_text(const Decoder& decoder, std::span<const Id> ids, Read& read);
};

}  // namespace vocable::transcript
