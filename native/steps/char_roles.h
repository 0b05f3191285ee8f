// What each character is to a split pattern: a letter, a number or a sign. The roles are read off the pattern's own
// automaton. A character has the role of a known one that the automaton cannot tell it from, or else it is odd.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "text/regex.h"
#include "text/utf8.h"

namespace vocable {

enum Role : char { kSign, kOdd, kNumber, kLower, kUpper, kUncased, kMark };

class CharRoles {
 public:
  explicit CharRoles(const Regex& regex) : regex_(regex) {
    by_class_.fill(kOdd);
    // Of those that share a class, the last counts.
    for (const auto& [code, role] : {std::pair(U'\u0660', kNumber),
                                     {U'\u00C9', kUpper},
                                     {U'\u00E9', kLower},
                                     {U'\u0301', kMark},
                                     {U'\u4E2D', kUncased},
                                     {U'\u20AC', kSign},
                                     {U'\u00A1', kSign}})
      by_class_[regex.class_of(code)] = role;
    for (char role = 0; role <= kMark; ++role) roles_.insert(roles_.end(), 64, role);
    for (char32_t code = 0x80; code < 0x800; ++code) page_of(code) = std::uint16_t(role_of(code));
    for (char32_t first = 0x800; first < 0x10000; first += 64) {
      std::array<char, 64> page;
      for (char32_t i = 0; i < 64; ++i) page[i] = role_of(first + i);
      const bool is_even = std::ranges::count(page, page[0]) == 64;
      page_of(first) = std::uint16_t(is_even ? std::size_t(page[0]) : roles_.size() / 64);
      if (!is_even) roles_.insert(roles_.end(), page.begin(), page.end());
    }
  }

  // `leads` has a bit for each character of several bytes, and `long_leads` for those of four. Writes their roles to
  // the same places of `out`.
  void write(const char* text, std::uint64_t leads, std::uint64_t long_leads, char* __restrict out) const {
    const char* const roles = roles_.data();
    for (; leads != 0; leads &= leads - 1) {
      const auto i = std::size_t(std::countr_zero(leads));
      out[i] = roles[std::size_t{pages_[place_of(text + i)]} * 64 + Byte(text[i + 2]) % 64];
    }
    for (; long_leads != 0; long_leads &= long_leads - 1) {
      const int i = std::countr_zero(long_leads);
      out[i] = role_of(read_char(text + i).code);
    }
  }

 private:
  static std::size_t place_of(const char* at) {
    return std::size_t{Byte(at[0])} * 64 + Byte(at[1]) - (0xC0 * 64 + 0x80);
  }
  std::uint16_t& page_of(char32_t code) {
    char bytes[4];
    write_char(bytes, code);
    return pages_[place_of(bytes)];
  }
  Role role_of(char32_t code) const { return by_class_[regex_.class_of(code)]; }

  const Regex& regex_;
  std::array<Role, 256> by_class_;
  std::array<std::uint16_t, 64 * 64> pages_{};  // by a character's first two bytes
  std::vector<char> roles_;                     // in pages of 64, by the third; first a page of each role alone
};

}  // namespace vocable
