// A transcript as JSON, for programs that have no Python.
#include <charconv>
#include <cstdio>

#include "transcript/transcript.h"

namespace vocable::transcript {

namespace {

std::string quote(std::string_view text) {
  std::string json = "\"";
  for (std::size_t at = 0; at < text.size(); at += char_size(text[at])) {
    const char32_t code = read_char(&text[at]).code;
    if (code < ' ' || code == 0x85 || code == 0x2028 || code == 0x2029) {
      char escaped[8];
      json.append(escaped, std::size_t(std::snprintf(escaped, sizeof escaped, "\\u%04x", unsigned(code))));
    } else {
      append_char(code == '"' || code == '\\' ? json += '\\' : json, code);
    }
  }
  return json += '"';
}

std::string quote(std::u32string_view text) { return quote(to_utf8(text)); }

template <class... Format>
std::string number(double value, Format... format) {
  char digits[400];
  return std::isnan(value) ? "null"
                           : std::string(digits, std::to_chars(digits, std::end(digits), value, format...).ptr);
}

std::string exactly(double value) { return number(value); }
std::string in_hundredths(double value) { return number(value, std::chars_format::fixed, 2); }

template <class Items, class Write>
std::string list(const Items& items, Write write, std::string_view comma = ", ") {
  std::string json;
  for (const auto& item : items) json.append(json.empty() ? "" : comma) += write(item);
  return '[' + json + ']';
}

std::string list(const std::vector<std::string>& texts) {
  return list(texts, [](const std::string& text) { return quote(text); });
}

std::string timed(const Transcript& made, Span span, double start, double end) {
  return "{\"text\": " + quote(made.text_of(span)) + ", \"start\": " + number(start) + ", \"end\": " + number(end);
}

std::string in_own_style(const Transcript& made) {
  const auto word = [&](const Word& it) {
    return timed(made, it.span, it.start, it.end) +
           (std::isnan(it.confidence) ? "" : ", \"confidence\": " + number(it.confidence)) + '}';
  };
  const auto segment = [&](const Segment& it) { return timed(made, made.span_of(it), it.start, it.end) + '}'; };
  return "{\"text\": " + quote(made.text) + ", \"ids\": " + list(made.ids, [](Id id) { return std::to_string(id); }) +
         ", \"tokens\": " + list(made.tokens) + ", \"timestamps\": " + list(made.timing.starts, exactly) +
         ", \"words\": " + list(made.words, word) + ", \"segments\": " + list(made.segments, segment) +
         ", \"broken_bytes\": " + std::to_string(made.broken_bytes) +
         (made.tags.empty() ? "" : ", \"tags\": " + list(made.tags)) + '}';
}

std::string piece_of(const Vocabulary& vocabulary, Id id) {
  return replace_all(vocabulary.spelled(id), kSpaceMark, " ");
}

std::string as_sherpa_onnx_logs(const Vocabulary& vocabulary, Id id) {
  if (vocabulary.spelling == Spelling::kIcefall) return replace_all(vocabulary.spelled(id), " ", kSpaceMark);
  if (!vocabulary.on_bytes() || kAlwaysText.has(vocabulary.kinds[id])) return piece_of(vocabulary, id);
  if (is_utf8(vocabulary[id])) return std::string(vocabulary[id]);
  std::string bytes;
  for (char text[8]; const char byte : vocabulary[id])
    bytes.append(text, std::size_t(std::snprintf(text, sizeof text, "<0x%02X>", Byte(byte))));
  return bytes;
}

// Such as <|en|> or <en-US>.
bool is_language(std::string_view tag) {
  const std::size_t begin = tag.find_first_not_of("<|"),
                    end = tag.find_first_not_of("abcdefghijklmnopqrstuvwxyz", begin);
  return end != tag.npos && end - begin >= 2 && end - begin <= 3 && std::string_view("-|>").find(tag[end]) != tag.npos;
}

std::string in_sherpa_onnx_style(const Vocabulary& vocabulary, const Transcript& made) {
  // Only SenseVoice fills all three, and its emotions are in capitals.
  std::vector<std::string> tags = made.tags;
  const auto has_any = [&](char low, char high) {
    return std::ranges::any_of(tags[1], [=](char c) { return c >= low && c <= high; });
  };
  if (tags.size() < 3 || !tags[1].starts_with("<|") || has_any('a', 'z') || !has_any('A', 'Z')) {
    const auto language = std::ranges::find_if(made.tags, is_language);
    tags = {language != made.tags.end() ? *language : "", "", ""};
  }
  Times durations = made.timing.ends;
  for (std::size_t i = 0; i < durations.size(); ++i) durations[i] -= made.timing.starts[i];
  std::string json =
      "{\"lang\": " + quote(tags[0]) + ", \"emotion\": " + quote(tags[1]) + ", \"event\": " + quote(tags[2]) +
      ", \"text\": " + quote(vocabulary.spelling == Spelling::kGpt2 ? made.spaced_text : made.text) +
      ", \"timestamps\": " + list(made.timing.starts, in_hundredths) +
      ", \"durations\": " + list(durations, in_hundredths) +
      ", \"tokens\": " + list(made.ids, [&](Id id) { return quote(as_sherpa_onnx_logs(vocabulary, id)); }) +
      ", \"words\": []";
  if (made.segments.empty()) return json + '}';
  return json +
         ", \"segment_timestamps\": " + list(made.segments, [](const Segment& it) { return in_hundredths(it.start); }) +
         ", \"segment_durations\": " +
         list(made.segments, [](const Segment& it) { return in_hundredths(it.end - it.start); }) +
         ", \"segment_texts\": " +
         list(made.segments, [&](const Segment& it) { return quote(made.text_of(made.span_of(it))); }) + '}';
}

}  // namespace

std::string to_json(const Decoder& decoder, const Transcript& made, JsonStyle style) {
  if (style == JsonStyle::kOwn) return in_own_style(made);
  if (style == JsonStyle::kSherpaOnnx) return in_sherpa_onnx_style(decoder.vocabulary(), made);
  return "{\"text\": " + quote(made.spaced_text) + ", \"timestamps\": \"" +
         list(made.timing.starts, in_hundredths, ",") +
         "\", \"tokens\": " + list(made.ids, [&](Id id) { return quote(piece_of(decoder.vocabulary(), id)); }) + '}';
}

}  // namespace vocable::transcript
