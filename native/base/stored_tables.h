// Built tables as a .vocable file keeps them: arrays of plain values, each after its size in bytes.
// Whoever reads one checks all that memory safety rests on.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/errors.h"
#include "base/hash.h"

namespace vocable {

// Raise it with any change to what a table holds, so that the older ones in files are built again.
inline constexpr std::uint32_t kTableLayout = 1;

class TableWriter {
 public:
  template <class Values>
  void array(const Values& values) {
    const auto raw = std::as_bytes(std::span(values));
    const auto size = std::uint32_t(raw.size());
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size);
    bytes.append(reinterpret_cast<const char*>(raw.data()), raw.size());
  }
  void number(std::uint64_t value) { array(std::span(&value, 1)); }

  std::string bytes;
};

// Each method throws FormatError if the bytes do not fit.
class TableReader {
 public:
  explicit TableReader(std::string_view bytes) : rest_(bytes) {}

  static void check(bool is_sound) {
    if (!is_sound) throw FormatError("the file's built tables are damaged");
  }

  // The bytes of an array, which need not be aligned.
  std::string_view raw(std::size_t value_size) {
    check(rest_.size() >= sizeof(std::uint32_t));
    const std::size_t size = load<std::uint32_t>(rest_.data());
    rest_.remove_prefix(sizeof(std::uint32_t));
    check(size <= rest_.size() && size % value_size == 0);
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  template <class Vector>
  Vector array() {
    using Value = typename Vector::value_type;
    const std::string_view bytes = raw(sizeof(Value));
    Vector values(bytes.size() / sizeof(Value));
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }
  std::uint64_t number() {
    const std::string_view bytes = raw(sizeof(std::uint64_t));
    check(!bytes.empty());
    return load<std::uint64_t>(bytes.data());
  }

 private:
  std::string_view rest_;
};

}  // namespace vocable
