// Reads packed values: the bytes in which a Spec reaches the core. Nothing in them is trusted.
//
// A value is a one-byte tag, a little-endian uint32 size, and that many bytes:
//   N  none, with no bytes        I  an int64; a flag is 0 or 1
//   S  UTF-8 text                 B  bytes
//   L  a list: its values         R  a record: its class name as text, then a name and a value for each field
// Fields and options go by name, so nothing depends on an order. vocable.engine.packing writes them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vocable::packed {

inline constexpr std::string_view kMagic = "vocable\x1A";  // then a uint32 version, and one record

// A view of one value, which knows its path for messages. It must not outlive the value that it came from.
// Each accessor throws FormatError, with that path, if the value is of another type.
class Value {
 public:
  // Checks the magic number and the version. Throws UnsupportedError for a newer one.
  static Value root(std::string_view bytes);
  // The size of the header and the record at the start of a file, or of all of it if they are cut short.
  static std::size_t root_size(std::string_view file);

  bool is_none() const { return tag_ == 'N'; }
  bool flag() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  std::string_view text() const;
  std::string_view bytes() const { return payload('B'); }

  template <class Enum>
  Enum option(std::initializer_list<std::pair<std::string_view, Enum>> options) const {
    std::string names;
    for (const auto& [name, value] : options) {
      if (name == text()) return value;
      names.append(names.empty() ? "" : ", ").append(name);
    }
    fail("expected one of " + names + ", but found '" + std::string(text().substr(0, 60)) + "'");
  }

  // Returns read(item) for each item of a list.
  template <class Read>
  auto list(Read read) const {
    std::vector<decltype(read(*this))> items;
    for (std::string_view rest = payload('L'); !rest.empty();) items.push_back(read(take(rest, {}, items.size())));
    return items;
  }
  std::pair<Value, Value> pair() const;  // a list of two

  std::string path() const;  // such as "steps[2].pattern"
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  friend class Record;

  Value take(std::string_view& rest, std::string_view name, std::size_t index) const;
  std::string_view payload(char tag) const;

  char tag_ = 0;
  std::string_view payload_;
  const Value* parent_ = nullptr;
  std::string_view name_;  // in the parent record; empty in a list
  std::size_t index_ = 0;
};

class Record {
 public:
  explicit Record(const Value& value);
  Record(const Value& value, std::string_view expected_type);
  Record(const Record&) = delete;

  std::string_view type() const { return type_; }
  // Throws FormatError if the field is missing.
  Value operator[](std::string_view name);
  // For a field that earlier releases did not write.
  bool has(std::string_view name) const;
  // Throws FormatError for a field that was never asked for: ignoring it could change ids.
  void finish() const;

 private:
  Value value_;
  std::string_view type_;
  std::vector<Value> unread_;
};

}  // namespace vocable::packed
