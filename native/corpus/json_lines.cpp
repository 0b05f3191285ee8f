// Every byte of a line is checked against JSON's grammar, so a line that Python's `json` refuses is never taken.
// Only the values that are wanted are unescaped.
#include <algorithm>
#include <bit>

#include "base/simd.h"
#include "corpus/blanks.h"
#include "corpus/records.h"
#include "text/utf8.h"

namespace vocable {

namespace {

// Python has limits of its own on the first two, far above these.
constexpr int kMaxDepth = 32;
constexpr std::ptrdiff_t kMaxNumberBytes = 100;
constexpr std::size_t kMaxShapes = 64;  // distinct lists of names in one run of lines

constexpr std::string_view kEscapes = "\"\\/bfnrt", kEscaped = "\"\\/\b\f\n\r\t";

constexpr bool is_hex(char byte) { return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'f'); }

// The names and values of one object, as JSON.
struct Members {
  std::vector<std::string_view> names, values;
};

// Each method passes over one thing, or returns false. None passes an LF, and the data ends with one.
class Scanner {
 public:
  explicit Scanner(std::string_view data) : at_(data.data()), end_(at_ + data.size()) {}

  bool is_done() const { return at_ == end_; }

  bool line_end() {
    space();
    return take('\n');
  }

  bool record(Members& members) {
    members.names.clear();
    members.values.clear();
    return object(0, &members) && line_end();
  }

  bool word(std::string_view text) {
    if (!std::string_view(at_, end_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

 private:
  bool take(char byte) { return *at_ == byte && (++at_, true); }

  void space() {
    while (is_blank(*at_) || *at_ == '\r') ++at_;
  }

  bool mark(char byte) {
    space();
    return take(byte);
  }

  bool object(int depth, Members* members) {
    if (!mark('{')) return false;
    if (mark('}')) return true;
    do {
      space();
      const char* const name = at_;
      if (!string()) return false;
      if (members) members->names.emplace_back(name, at_);
      if (!mark(':')) return false;
      space();
      const char* const start = at_;
      if (!value(depth + 1)) return false;
      if (members) members->values.emplace_back(start, at_);
    } while (mark(','));
    return take('}');
  }

  bool array(int depth) {
    ++at_;
    if (mark(']')) return true;
    do {
      space();
      if (!value(depth + 1)) return false;
    } while (mark(','));
    return take(']');
  }

  bool value(int depth) {
    if (*at_ == '"') return string();
    if (*at_ == '{') return depth < kMaxDepth && object(depth, nullptr);
    if (*at_ == '[') return depth < kMaxDepth && array(depth);
    return *at_ == '-' || is_digit(*at_) ? number() : word("null") || word("true") || word("false");
  }

  bool digits() {
    const char* const start = at_;
    while (is_digit(*at_)) ++at_;
    return at_ != start;
  }

  bool number() {
    const char* const start = at_;
    take('-');
    if (!take('0') && !digits()) return false;
    if (take('.') && !digits()) return false;
    if (take('e') || take('E')) {
      if (!take('+')) take('-');
      if (!digits()) return false;
    }
    return at_ - start <= kMaxNumberBytes;
  }

  bool string() {
    if (!take('"')) return false;
    for (to_special(); take('\\'); to_special()) {
      do {  // in most scripts but Latin, one escape follows another
        if (!escape()) return false;
      } while (take('\\'));
    }
    return take('"');
  }

  bool escape() {
    if (!take('u')) return kEscapes.find(*at_) != std::string_view::npos && (++at_, true);
    return is_hex(at_[0]) && is_hex(at_[1]) && is_hex(at_[2]) && is_hex(at_[3]) && (at_ += 4, true);
  }

  // Goes on to the next quote, backslash or control character.
  void to_special() {
    for (; end_ - at_ >= 64; at_ += 64) {
      const Block block(at_);
      if (const std::uint64_t found = block.equal('"') | block.equal('\\') | block.between(0, 0x1F)) {
        at_ += std::countr_zero(found);
        return;
      }
    }
    while (*at_ != '"' && *at_ != '\\' && Byte(*at_) >= 0x20) ++at_;
  }

  const char* at_;
  const char* const end_;
};

char32_t read_hex(const char* at) {
  char32_t code = 0;
  for (int i = 0; i < 4; ++i) code = code << 4 | char32_t((at[i] & 0xF) + 9 * (at[i] >> 6));
  return code;
}

// Appends the text of a string that the Scanner passed. Returns false for a lone surrogate.
bool unescape(std::string_view json, Buffer<char>& column, bool& has_line_end) {
  std::string_view rest = json.substr(1, json.size() - 2);
  char* out = column.room(rest.size());  // no escape is shorter than what it stands for
  while (!rest.empty()) {
    if (rest[0] != '\\') {
      const std::string_view plain = rest.substr(0, rest.find('\\'));
      out = std::copy(plain.begin(), plain.end(), out);
      rest.remove_prefix(plain.size());
      continue;
    }
    const bool is_code = rest[1] == 'u';
    char32_t code = is_code ? read_hex(&rest[2]) : char32_t(kEscaped[kEscapes.find(rest[1])]);
    rest.remove_prefix(is_code ? 6 : 2);
    if (is_surrogate(code)) {
      const char32_t low = rest.starts_with("\\u") ? read_hex(&rest[2]) : 0;
      if (code >= 0xDC00 || low < 0xDC00 || low > 0xDFFF) return false;
      code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
      rest.remove_prefix(6);
    }
    has_line_end |= code == '\n';
    out = write_char(out, code);
  }
  column.grow_to(out);
  return true;
}

// The first of the values that is an integer, or a string with something in it.
bool add_key(const Members& members, const Roles& roles, Buffer<char>& keys) {
  for (const std::size_t place : roles.keys) {
    const std::string_view value = members.values[place];
    if (value == "true" || value == "false" || value == "-0") return false;  // which Python spells otherwise
    if (value[0] == '"' && value.size() > 2) {
      bool has_line_end = false;
      return unescape(value, keys, has_line_end) && !has_line_end;
    }
    if (value.find_first_not_of("-0123456789") == std::string_view::npos) {
      keys.append(value.data(), value.size());
      break;
    }
  }
  return true;
}

void add_json(const Members& members, std::optional<std::size_t> place, Buffer<char>& column) {
  if (place && members.values[*place] != "null")
    column.append(members.values[*place].data(), members.values[*place].size());
}

// Remembers the roles for each list of names. The records of a manifest mostly share one.
class Shapes {
 public:
  explicit Shapes(const FindRoles& find_roles) : find_roles_(find_roles) {}

  const Roles* roles_of(const std::vector<std::string_view>& names) {
    for (const auto& [known, roles] : shapes_) {
      if (known == names) return &roles;
    }
    std::optional<Roles> roles = shapes_.size() < kMaxShapes ? find_roles_(names) : std::nullopt;
    const auto is_outside = [&](std::size_t place) { return place >= names.size(); };
    if (!roles || std::ranges::any_of(roles->keys, is_outside) ||
        is_outside(std::max({roles->text, roles->duration.value_or(0), roles->language.value_or(0)}))) {
      return nullptr;
    }
    return &shapes_.emplace_back(names, std::move(*roles)).second;
  }

 private:
  const FindRoles& find_roles_;
  std::vector<std::pair<std::vector<std::string_view>, Roles>> shapes_;
};

}  // namespace

std::optional<Records> read_json_lines(std::string_view data, const FindRoles& find_roles) {
  if (!data.ends_with('\n')) return {};
  Records records;
  records.texts.room(data.size());
  Scanner scanner(data);
  Shapes shapes(find_roles);
  Members members;
  for (std::size_t line = 0; !scanner.is_done(); ++line) {
    if (!scanner.word(kByteOrderMark) && scanner.line_end()) continue;
    const Roles* const roles = scanner.record(members) ? shapes.roles_of(members.names) : nullptr;
    if (!roles) return {};
    const std::string_view text = members.values[roles->text];
    if (text[0] != '"' || !unescape(text, records.texts, records.is_multiline)) return {};
    if (!add_key(members, *roles, records.keys)) return {};
    add_json(members, roles->duration, records.durations);
    add_json(members, roles->language, records.languages);
    records.end_row(line);
  }
  return records;
}

}  // namespace vocable
