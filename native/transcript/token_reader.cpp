#include "transcript/token_reader.h"

#include "text/unicode.h"

namespace vocable::transcript {

namespace {

using Names = std::initializer_list<std::string_view>;

constexpr bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
bool is_among(std::string_view name, Names names) { return std::ranges::count(names, name) != 0; }
bool is_blank(std::string_view part) { return part.find_first_not_of(" \t\n\r\v\f") == part.npos; }

// A token without its leading `▁`.
std::string spelling_of(const Decoder& decoder, Id id) {
  std::string token = decoder.vocabulary().spelled(id);
  return token.erase(0, token.starts_with(kSpaceMark) ? kSpaceMark.size() : 0);
}

std::string_view name_of(std::string_view token) {
  const auto is_bracket = [](char32_t c) { return c == '<' || c == '|' || c == '>'; };
  return strip_end(strip_start(token, is_bracket), is_bracket);
}

template <class Test>
bool has_only(std::string_view text, Test test) {
  return strip_start(text, test).empty();
}

// Whisper's <|1.20|> and OWSM's <1.20>. `inside` is between the angle brackets.
bool is_timestamp(std::string_view inside) {
  if (inside.size() > 2 && inside.starts_with('|') && inside.ends_with('|'))
    inside = inside.substr(1, inside.size() - 2);
  const std::size_t point = inside.find('.');
  return point >= 1 && point <= 4 && inside.size() == point + 3 && has_only(inside.substr(0, point), is_digit) &&
         has_only(inside.substr(point + 1), is_digit);
}

// <|name|>, <name> or </name>.
bool is_tag(std::string_view inside) {
  if (inside.size() > 2 && inside.starts_with('|') && inside.ends_with('|')) {
    return has_only(inside.substr(1, inside.size() - 2),
                    [](char32_t c) { return !unicode::is_python_space(c) && c != '|' && c != '<' && c != '>'; });
  }
  inside.remove_prefix(inside.starts_with('/'));
  return inside.size() > 1 && is_ascii_letter(Byte(inside[0])) && has_only(inside, [](char32_t c) {
           return unicode::classes()(c) & (unicode::kLetter | unicode::kNumber) || c == '_' || c == '/' || c == '-';
         });
}

// The tokens that open a Whisper window should be a language and a task. Large-v3 added <|yue|> before the tasks, which
// moved every later id up.
void check_languages(const std::vector<std::string>& opening) {
  const auto are = [&](std::size_t first, Names names) {
    return std::ranges::equal(std::span(opening).subspan(first), names);
  };
  const bool is_newer = are(1, {"<|startoflm|>"}) || are(0, {"<|translate|>", "<|transcribe|>"});
  if (!is_newer && !are(1, {"<|yue|>"}) && !are(1, {"<|translate|>", "<|nospeech|>"})) return;
  std::string message = "the prompt reads as ";
  for (const std::string& token : opening) message += token;
  throw OtherWhisper(message + ", so these ids are those of " +
                         (is_newer ? "large-v3 or turbo" : "a Whisper model before large-v3") +
                         ", and every time would be wrong. Load that model's own tokenizer",
                     is_newer ? 100 : 99);
}

}  // namespace

Role role_of(const Decoder& decoder, Id id) {
  const Vocabulary& vocabulary = decoder.vocabulary();
  if (!vocabulary[id].ends_with('>') && !decoder.tokens().is_special(id)) [[likely]]
    return decoder.has_role(id) ? Role::kHidden : Role::kText;
  const std::string token = vocabulary[id].ends_with('>') ? spelling_of(decoder, id) : "";
  const bool is_bracketed = token.starts_with('<') && token.size() > 2 &&
                            (kAlwaysText.has(vocabulary.kinds[id]) || !vocabulary.on_bytes() || token[1] == '|');
  const std::string_view inside = is_bracketed ? std::string_view(token).substr(1, token.size() - 2) : "";
  if (inside == "|startofprev|") return Role::kPrompt;
  if (inside == "|startoftranscript|") return Role::kStart;
  if (inside == "|endoftext|") return Role::kEnd;
  if (decoder.has_role(id)) return Role::kHidden;  // the unknown token too, where it doubles as the end or the padding
  if (id == decoder.unknown_id()) return Role::kText;
  if (is_bracketed && is_timestamp(inside)) return Role::kTimestamp;
  if (is_bracketed && is_tag(inside)) {
    std::string name(name_of(token));
    for (char& c : name) c = is_ascii_letter(Byte(c)) ? char(c | 0x20) : c;
    if (is_among(name, {"blank", "blk", "ctc_blank", "pad", "eps", "sos", "eos", "bos", "sos/eos", "/s", "sop", "mask",
                        "cls", "sep", "startoflm", "notimestamps"}))
      return Role::kHidden;
    if (!is_among(name, {"unk", "oov", "space"})) return Role::kTag;  // those stand for text
  }
  return decoder.tokens().is_special(id) ? Role::kHidden : Role::kText;
}

bool is_lone_mark(const Decoder& decoder, Id id) { return is_among(decoder.vocabulary()[id], {kSpaceMark, " "}); }

Read TokenReader::read(const Decoder& decoder, std::span<const Id> ids) {
  Read read;
  read.kept.reserve(ids.size()), read.ids.reserve(ids.size());
  for (const Id id : ids) prefetch(decoder.vocabulary()[id].data());
  for (std::size_t at = 0; at < ids.size(); ++at) {
    if (const Role role = role_of(decoder, ids[at]); role != Role::kText) {
      note(decoder, role, ids[at], read);
    } else if (!in_prompt) {
      if (ids[at] == decoder.unknown_id()) read.cuts.insert(read.cuts.end(), {read.ids.size(), read.ids.size() + 1});
      read.kept.push_back(at);
      read.ids.push_back(ids[at]);
      window_used = true;
      opening.reset();
    }
  }
  decode_text(decoder, ids, read);
  return read;
}

void TokenReader::note(const Decoder& decoder, Role role, Id id, Read& read) {
  const std::size_t position = read.ids.size();
  if (role == Role::kStart) {
    opening.emplace();
  } else if (opening && opening->size() < 3) {
    opening->push_back(spelling_of(decoder, id));
    check_languages(*opening);
  }
  if (role == Role::kPrompt || role == Role::kStart) {
    if (std::exchange(window_used, false)) read.stamps.emplace_back(read.cuts.emplace_back(position), std::nullopt);
    in_prompt = role == Role::kPrompt;
  } else if (in_prompt || role == Role::kHidden) {
    return;
  } else if (role == Role::kTag) {
    read.tags.push_back(spelling_of(decoder, id));
    read.cuts.push_back(position);
  } else {
    window_used = true;
    if (role != Role::kTimestamp) return;
    int hundredths = 0;
    for (const char c : spelling_of(decoder, id))
      hundredths = is_digit(Byte(c)) ? 10 * hundredths + c - '0' : hundredths;
    read.stamps.emplace_back(read.cuts.emplace_back(position), hundredths / 100.0);
  }
}

std::vector<std::string> TokenReader::decode_in_context(const Decoder& decoder, std::span<const Id> ids) {
  std::vector<Id> run = context;
  run.insert(run.end(), ids.begin(), ids.end());
  std::vector<std::string> parts;
  parts.reserve(ids.size());
  Joiner joiner(decoder.tokens(), false, false);
  Buffer<char> bytes;
  std::size_t written = run.size() - 1;
  for (std::size_t at = 0; at < run.size(); ++at, bytes.clear()) {
    if (keeps_repeats) joiner.forget_last_id();
    joiner.push({&run[at], 1}, bytes);
    if (!is_blank({bytes.data(), bytes.size()})) written = at;
    if (at >= context.size()) parts.emplace_back(bytes.begin(), bytes.end());
  }
  if (!run.empty())
    context = written + 1 == run.size() ? std::vector{run.back()} : std::vector{run[written], run.back()};
  return parts;
}

void TokenReader::decode_text(const Decoder& decoder, std::span<const Id> ids, Read& read) {
  const spec::Decoder& rules = decoder.rules();
  const Vocabulary& vocabulary = decoder.vocabulary();
  const bool follows = !context.empty();
  if (rules.collapse_repeats) {  // a blank that is left out must still part two equal ids
    std::vector<std::string> every = decode_in_context(decoder, ids);
    for (const std::size_t at : read.kept) read.parts.push_back(std::move(every[at]));
  } else {
    read.parts = decode_in_context(decoder, read.ids);
  }
  at_start = at_start && rules.lead != spec::Decoder::Lead::kKeep;
  for (std::size_t at = 0; at < read.ids.size(); ++at) {
    std::string& part = read.parts[at];
    const std::string_view token = vocabulary[read.ids[at]];
    if (rules.paraformer) {
      part.ends_with("@@") ? part.resize(part.size() - 2) : part.push_back(' ');
      continue;
    }
    if (at_start && (token.starts_with(kSpaceMark) || token.starts_with(' ')) && !part.starts_with(' '))
      part.insert(part.begin(), ' ');
    at_start = at_start && is_blank(part);
    if (rules.unknown_text && vocabulary.kinds[read.ids[at]] == Kind::kUnknown)
      part = (at != 0 || follows ? rules.separator : "") + std::string(token);
    if (!vocabulary.on_bytes() && part.find(kSpaceMark) != part.npos) part = replace_all(part, kSpaceMark, " ");
  }
}

}  // namespace vocable::transcript
