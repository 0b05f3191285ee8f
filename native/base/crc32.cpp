#include "base/crc32.h"

#include <array>

#include "base/hash.h"

namespace vocable {

namespace {

// Slicing by eight (Kounavis and Berry, 2005): entry [k][b] is the remainder of the byte b and then k zero bytes.
constexpr auto kRemainders = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * 0xEDB88320u;
      table[byte] = remainder;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t crc32(std::string_view bytes) {
  std::uint32_t crc = ~0u;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const std::uint64_t eight = load<std::uint64_t>(bytes.data()) ^ crc;
    crc = 0;
    for (int i = 0; i < 8; ++i) crc ^= kRemainders[7 - i][eight >> 8 * i & 0xFF];
  }
  for (const char byte : bytes) crc = crc >> 8 ^ kRemainders[0][(crc ^ std::uint8_t(byte)) & 0xFF];
  return ~crc;
}

}  // namespace vocable
