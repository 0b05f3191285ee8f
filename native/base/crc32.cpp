#include "base/crc32.h"

#include <array>

#include "base/hash.h"
#include "base/vectors.h"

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

std::uint32_t update(std::uint32_t crc, std::string_view bytes) {
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const std::uint64_t eight = load<std::uint64_t>(bytes.data()) ^ crc;
    crc = 0;
    for (int i = 0; i < 8; ++i) crc ^= kRemainders[7 - i][eight >> 8 * i & 0xFF];
  }
  for (const char byte : bytes) crc = crc >> 8 ^ kRemainders[0][(crc ^ std::uint8_t(byte)) & 0xFF];
  return crc;
}

#ifdef VOCABLE_AVX2
// The same for all whole blocks of 64 bytes, which it takes from `bytes`. Each is folded into the next, which keeps the
// remainder (Gopal et al., 2009). The factors are x^544 and x^480, modulo the polynomial.
__attribute__((target("pclmul"))) std::uint32_t fold_blocks(std::uint32_t crc, std::string_view& bytes) {
  const __m128i factors = _mm_set_epi64x(0x1C6E41596, 0x154442BD4);
  __m128i lanes[4];
  std::memcpy(lanes, bytes.data(), sizeof lanes);
  lanes[0] ^= _mm_cvtsi32_si128(int(crc));
  while (bytes.remove_prefix(sizeof lanes), bytes.size() >= sizeof lanes) {
    for (int i = 0; i < 4; ++i) {
      lanes[i] = _mm_clmulepi64_si128(lanes[i], factors, 0x00) ^ _mm_clmulepi64_si128(lanes[i], factors, 0x11) ^
                 _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes.data()) + i);
    }
  }
  return update(0, {reinterpret_cast<const char*>(lanes), sizeof lanes});
}
#endif

}  // namespace

std::uint32_t crc32(std::string_view bytes, std::uint32_t before) {
  std::uint32_t crc = ~before;
#ifdef VOCABLE_AVX2
  if (bytes.size() >= 128 && __builtin_cpu_supports("pclmul")) crc = fold_blocks(crc, bytes);
#endif
  return ~update(crc, bytes);
}

}  // namespace vocable
