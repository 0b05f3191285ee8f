#include "corpus/id_lines.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "base/hash.h"
#include "corpus/blanks.h"

namespace vocable {

namespace {

using namespace std::string_view_literals;

constexpr auto npos = std::string_view::npos;
constexpr std::uint64_t kEachByte = 0x0101010101010101;

constexpr bool is_list_mark(char byte) { return byte == ',' || byte == '[' || byte == ']'; }

// `passes_for_id` of corpus/id_lines.py.
bool passes_for_id(std::string_view word) {
  const auto skip = [&](auto test, std::size_t most = npos) {
    std::size_t count = 0;
    while (count < std::min(most, word.size()) && test(word[count])) ++count;
    word.remove_prefix(count);
    return count != 0;
  };
  skip(is_list_mark);
  if (word.empty()) return true;
  skip([](char byte) { return byte == '-' || byte == '+'; }, 1);
  if (!skip(is_digit, word.starts_with('0') ? 1 : npos)) return false;
  if (skip([](char byte) { return byte == '.' || byte == 'e'; }, 1)) skip(is_digit);
  return word.empty() || is_list_mark(word[0]);
}

// Writing

// The four digits of each number, one in each byte, with the first in the lowest.
constexpr auto kDigits = [] {
  std::array<std::uint32_t, 10000> digits{};
  for (std::uint32_t n = 0; n < 10000; ++n) digits[n] = n / 1000 | n / 100 % 10 << 8 | n / 10 % 10 << 16 | n % 10 << 24;
  return digits;
}();

constexpr std::size_t kMaxIdBytes = 11;

// No branch depends on the number of digits, which is beyond prediction.
char* write_id(char* out, Id id) {
  const auto number = std::uint32_t(id);
  if (number >= 100'000'000) [[unlikely]]
    return std::to_chars(out, out + kMaxIdBytes, id).ptr;
  const std::uint64_t digits = kDigits[number / 10000] | std::uint64_t{kDigits[number % 10000]} << 32;
  const int zeros = std::countr_zero(digits | std::uint64_t{1} << 56) / 8;
  const std::uint64_t text = (digits | '0' * kEachByte) >> 8 * zeros;
  std::memcpy(out, &text, 8);
  return out + 8 - zeros;
}

template <std::size_t kSize>
void append_ids(Buffer<char>& text, std::span<const Id> ids, const char (&separator)[kSize]) {
  if (ids.empty()) return;
  char* out = text.room(ids.size() * (kMaxIdBytes + kSize));
  for (const Id id : ids) out = std::copy_n(separator, kSize - 1, write_id(out, id));
  text.grow_to(out - (kSize - 1));
}

// Reading

// Reads up to eight digits, and returns how many there were. Eight bytes at `at` must be readable.
int read_digits(const char* at, std::uint32_t& number) {
  std::uint64_t digits = load<std::uint64_t>(at) ^ '0' * kEachByte;
  // A byte over 9 gets its top bit. A carry out of one spoils only the bytes after it.
  const int count = std::countr_zero(((digits + 0x76 * kEachByte) | digits) & 0x80 * kEachByte) / 8;
  if (count == 0) return 0;
  digits <<= 64 - 8 * count;
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  number = std::uint32_t(digits * 10000 + (digits >> 32));
  return count;
}

// Whether no line has two tabs. One tab then marks the end of a key, and does not part ids.
bool has_marks(std::string_view data) {
  if (data.find('\t') == npos) return false;
  while (!data.empty()) {
    if (const std::string_view line = take_line(data); line.find('\t') != line.rfind('\t')) return false;
  }
  return true;
}

class LineDecoder {
 public:
  LineDecoder(const Decoder& decoder, std::string_view data, std::optional<bool> keys, const DecodeOptions& options)
      : decoder_(decoder),
        options_(options),
        end_(data.data() + data.size()),
        keys_(keys),
        has_marks_(keys != false && has_marks(data)) {}

  bool add(std::string_view line, DecodedLines& out) {
    const std::optional<std::string_view> key = keys_ == false ? std::string_view() : take_key(line);
    // Python takes more control characters for blanks.
    if (!key || std::ranges::any_of(*key, [](char byte) { return Byte(byte) < ' '; }) || !read_ids(line)) return false;
    if (!key->empty()) keys_ = out.has_key = true;
    std::string_view text = decode();
    out.text.append(key->data(), key->size());
    if (!key->empty() && !text.empty()) out.text.push_back(' ');
    if (text.find('\n') != npos) {
      ++out.multiline;
      text = filtered_ = replace_all(text, "\n", "\\n");
    }
    out.text.append(text.data(), text.size());
    out.text.push_back('\n');
    return true;
  }

 private:
  // Takes the key off `line`. It is empty if there is none, and absent if that is in doubt.
  std::optional<std::string_view> take_key(std::string_view& line) const {
    if (const std::size_t tab = has_marks_ ? line.find('\t') : npos; tab != npos) {
      const std::string_view key = trimmed(line.substr(0, tab));
      if (key.find('\r') != npos || key.find('\v') != npos || key.find('\f') != npos) return {};
      if (key.find(' ') == npos) return line.remove_prefix(tab), key;
    }
    line = trimmed(line);
    const std::string_view word = first_word(line);
    if (!keys_) {
      if (passes_for_id(word)) return std::string_view();
      if (word.size() < 2 || word.find_first_of("0123456789_./-") == npos) return {};
    }
    line.remove_prefix(word.size());
    return word;
  }

  bool read_ids(std::string_view row) {
    Id* out = ids_.resize(row.size() / 2 + 1);
    const TokenTable& tokens = decoder_.tokens();
    // No digit follows a row, so a number cannot run past its end.
    for (const char *at = row.data(), *const end = at + row.size(); at < end; ++at) {
      char last[8] = {};
      const char* const eight = end_ - at >= 8 ? at : (std::copy(at, end_, last), last);
      std::uint32_t id = 0;
      if (const int count = read_digits(eight, id)) {
        if (!tokens.has(id)) return false;
        *out++ = Id(id);
        if ((at += count) == end) break;
      }
      if (*at != ' ' && *at != '\t' && !is_list_mark(*at)) return false;
    }
    ids_.grow_to(out);
    return true;
  }

  std::string_view decode() {
    if (decoder_.only_joins(options_)) {
      bytes_.clear();
      Joiner joiner(decoder_.tokens(), options_.skip_special, !options_.errors);
      joiner.push(ids_.view(), bytes_);
      joiner.finish(bytes_);
      if (const std::string_view text(bytes_.data(), bytes_.size()); is_utf8(text)) return text;
    }
    filtered_.clear();
    DecodeStream stream(decoder_, options_);
    stream.push(ids_.view(), bytes_, filtered_);
    stream.finish(bytes_, filtered_);
    return filtered_;
  }

  const Decoder& decoder_;
  const DecodeOptions& options_;
  const char* const end_;  // of the data
  std::optional<bool> keys_;
  const bool has_marks_;
  Buffer<Id> ids_;
  Buffer<char> bytes_;
  std::string filtered_;
};

}  // namespace

Buffer<char> write_id_lines(const Rows& rows, std::optional<std::string_view> keys) {
  Buffer<char> text;
  text.room(rows.ids.size() * 5 + rows.size() + keys.value_or("").size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::span<const Id> ids = rows[row];
    if (keys) {
      const std::string_view key = take_line(*keys);
      text.append(key.data(), key.size());
      if (const bool is_marked = passes_for_id(key); is_marked || !ids.empty()) text.push_back(is_marked ? '\t' : ' ');
    }
    append_ids(text, ids, " ");
    text.push_back('\n');
  }
  return text;
}

Buffer<char> write_json_lines(const Rows& rows, std::string_view keys) {
  Buffer<char> text;
  text.room(rows.ids.size() * 6 + rows.size() * 24 + keys.size());
  const auto append = [&](auto... parts) { (text.append(parts.data(), parts.size()), ...); };
  for (std::size_t row = 0; row < rows.size(); ++row) {
    text.push_back('{');
    if (const std::string_view key = take_line(keys); !key.empty()) append(R"("key": ")"sv, key, R"(", )"sv);
    append(R"("ids": [)"sv);
    append_ids(text, rows[row], ", ");
    append("]}\n"sv);
  }
  return text;
}

std::optional<DecodedLines> decode_id_lines(const Decoder& decoder, std::string_view data, std::optional<bool> keys,
                                            const DecodeOptions& options) {
  LineDecoder lines(decoder, data, keys, options);
  DecodedLines decoded;
  decoded.text.room(data.size());
  while (!data.empty()) {
    if (!lines.add(take_line(data), decoded)) return {};
  }
  return decoded;
}

}  // namespace vocable
