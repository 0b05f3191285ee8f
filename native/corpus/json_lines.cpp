// The texts and keys in JSON lines. Only the values that are wanted are unescaped.
#include "corpus/json_scanner.h"
#include "corpus/records.h"

namespace vocable {

namespace {

using json::Scanner;
using json::unescape;

constexpr std::size_t kMaxShapes = 64;  // distinct lists of names in one run of lines

// The names and values of one object, as JSON.
struct Members {
  std::vector<std::string_view> names, values;
};

bool read_record(Scanner& scanner, Members& members) {
  members.names.clear();
  members.values.clear();
  const auto member = [&](std::string_view name) {
    members.names.push_back(name);
    return !members.values.emplace_back(scanner.value()).empty();
  };
  return scanner.object(member) && scanner.line_end();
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
  Scanner scanner(data, true);
  Shapes shapes(find_roles);
  Members members;
  for (std::size_t line = 0; !scanner.is_done(); ++line) {
    if (!scanner.word(kByteOrderMark) && scanner.line_end()) continue;
    const Roles* const roles = read_record(scanner, members) ? shapes.roles_of(members.names) : nullptr;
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
