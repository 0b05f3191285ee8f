#include "decode/filters.h"

#include <utility>

#include "base/errors.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace vocable {

namespace {

// The maximal subpart of an ill-formed sequence (The Unicode Standard, section 3.9): the bytes at the start that could
// begin a character, or 0.
std::size_t maximal_subpart(std::string_view bytes) {
  const Byte lead = Byte(bytes[0]);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const Byte least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const Byte most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (bytes.size() < 2 || Byte(bytes[1]) < least || Byte(bytes[1]) > most) return 1;
  return bytes.size() > 2 && is_continuation(bytes[2]) ? 3 : 2;
}

std::string escaped(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const char byte : bytes) text += {'\\', 'x', kDigits[Byte(byte) / 16], kDigits[Byte(byte) % 16]};
  return text;
}

}  // namespace

void Utf8Filter::feed(std::string& text, bool final) {
  for (std::size_t at = 0; partial_ != 0; partial_ >>= 8) text.insert(at++, 1, char(partial_));
  std::size_t valid = valid_prefix(text);
  if (valid == text.size()) return;
  std::string out;
  std::string_view rest = text;
  while (true) {
    out += rest.substr(0, valid);
    rest.remove_prefix(valid);
    if (rest.empty()) break;
    const std::size_t subpart = maximal_subpart(rest), broken = std::max<std::size_t>(subpart, 1);
    if (subpart == rest.size() && !final) break;
    append_broken(rest.substr(0, broken), out);
    rest.remove_prefix(broken);
    valid = valid_prefix(rest);
  }
  for (std::size_t at = 0; at < rest.size(); ++at) partial_ |= std::uint32_t{Byte(rest[at])} << 8 * at;
  text = std::move(out);
}

void Utf8Filter::append_broken(std::string_view bytes, std::string& out) const {
  if (errors_ == Errors::kStrict) throw BrokenTextError("the ids hold the bytes b'" + escaped(bytes) + "', not UTF-8");
  if (errors_ == Errors::kReplace) out += kReplacement;
  if (errors_ == Errors::kBackslashReplace) out += escaped(bytes);
  if (errors_ != Errors::kSurrogateEscape) return;
  for (const char byte : bytes) append_char(out, 0xDC00 + Byte(byte));
}

void StripFilter::feed(std::string& text) {
  if (!started_) text.erase(0, text.size() - strip_start(text, unicode::is_python_space).size());
  const std::size_t body = strip_end(text, unicode::is_python_space).size();
  if (body == 0) {
    held_ += text;
    return text.clear();
  }
  started_ = true;
  const std::string before = std::exchange(held_, text.substr(body));
  text.resize(body);
  text.insert(0, before);
}

void AttachFilter::feed(const CharSet& attached, std::string& text, bool final) {
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    const Char c = read_char(&text[at]);
    if (!attached.contains(c.code)) out += space_;
    space_.clear();
    (unicode::is_python_space(c.code) ? space_ : out).append(text, at, c.size);
    at += c.size;
  }
  text = final ? out + space_ : out;
}

void SpacingFilter::feed(const CharSet& unspaced, std::string& text, bool final) {
  std::string out;
  out.reserve(text.size());
  for (std::size_t at = 0; at < text.size();) {
    const Char c = read_char(&text[at]);
    if (c.code == ' ' && after_unspaced_) {
      ++spaces_;
    } else {
      after_unspaced_ = c.code > ' ' && unspaced.contains(c.code);
      if (!after_unspaced_) out.append(spaces_, ' ');
      spaces_ = 0;
      out.append(text, at, c.size);
    }
    at += c.size;
  }
  if (final) out.append(std::exchange(spaces_, 0), ' ');
  text = std::move(out);
}

void StopFilter::feed(std::string& text, bool final) {
  if (stopped_) return text.clear();
  text.insert(0, std::exchange(held_, {}));
  std::size_t end = text.npos, certain = text.size();
  for (const std::string& stop : *stops_) {
    const std::size_t at = text.find(stop);
    if (at == text.npos || std::pair(at + stop.size(), at) >= std::pair(end, certain)) continue;
    end = at + stop.size(), certain = at, stopped_ = &stop;
  }
  if (!stopped_ && !final) {
    for (const std::string& stop : *stops_) {
      for (std::size_t at = text.size() - std::min(text.size(), stop.size()); at < certain; ++at) {
        if (stop.starts_with(std::string_view(text).substr(at))) certain = at;
      }
    }
    held_ = text.substr(certain);
  }
  text.resize(certain);
}

}  // namespace vocable
