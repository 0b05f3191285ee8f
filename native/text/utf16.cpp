#include "text/utf16.h"

#include <algorithm>

#include "base/simd.h"
#include "text/utf8.h"

#if defined(VOCABLE_SSE2) && defined(__GNUC__) && !defined(_MSC_VER) && !defined(__wasm__)
#define VOCABLE_BYTE_SHUFFLE
#include <tmmintrin.h>
#endif

namespace vocable {

namespace {

#ifdef VOCABLE_BYTE_SHUFFLE

// For each choice among eight code units, the shuffle that moves the chosen to the front.
struct Packing {
  alignas(16) std::uint8_t order[256][16];
  std::uint8_t count[256];
};

constexpr Packing kPacking = [] {
  Packing made{};
  for (unsigned chosen = 0; chosen < 256; ++chosen) {
    for (unsigned byte = 0, at = 0; byte < 16; ++byte) {
      if (chosen >> byte / 2 & 1) made.order[chosen][at++] = std::uint8_t(byte);
      made.count[chosen] = std::uint8_t(at / 2);
    }
  }
  return made;
}();

// Works out a character at each of 16 bytes as if one started there, and keeps those where one does. No branch depends
// on the text: in most scripts, spaces and letters differ in length and alternate beyond prediction.
__attribute__((target("ssse3"))) Utf16 by_shuffles(std::string_view bytes, std::uint16_t* out) {
  const auto all = [](int value) { return _mm_set1_epi8(char(value)); };
  const auto from = [](const void* at) { return _mm_loadu_si128(static_cast<const __m128i*>(at)); };
  const auto at_least = [&](__m128i some, int least) { return _mm_cmpeq_epi8(_mm_max_epu8(some, all(least)), some); };
  const auto continues = [&](__m128i some) { return _mm_cmplt_epi8(some, all(0xC0)); };
  const auto either = [](__m128i mask, __m128i yes, __m128i no) { return (mask & yes) | _mm_andnot_si128(mask, no); };
  // The last 16 bytes are moved down to their place, with zeros after them, so that nothing is read past the end.
  static constexpr std::uint8_t kDown[48] = {0,   1,   2,   3,   4,   5,   6,   7,   8,   9,   10,  11,
                                             12,  13,  14,  15,  128, 128, 128, 128, 128, 128, 128, 128,
                                             128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128,
                                             128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128};
  const std::size_t size = bytes.size(), last = size - 16;
  if (is_continuation(bytes[0]) || is_continuation(bytes[1]) != (Byte(bytes[0]) >= 0xC0)) return {};
  __m128i first = from(bytes.data()), bad = all(0), highest = all(0);
  for (std::size_t at = 0; at < size; at += 16) {
    const std::size_t start = std::min(at + 16, last);
    const __m128i next = _mm_shuffle_epi8(from(bytes.data() + start), from(kDown + (at + 16 - start)));
    const __m128i second = _mm_alignr_epi8(next, first, 1), third = _mm_alignr_epi8(next, first, 2);
    const __m128i past_one = at_least(first, 0xC0), past_two = at_least(first, 0xE0);
    const __m128i before_last = either(past_two, second, first), last_byte = either(past_two, third, second);
    const __m128i low = either(past_one, either(all(0xC0), _mm_slli_epi16(before_last, 6), last_byte), first);
    const __m128i high =
        past_one & either(all(0xF0), _mm_slli_epi16(first, 4) & past_two, _mm_srli_epi16(before_last, 2));
    const __m128i top = high & all(0xF8);
    bad |= continues(third) ^ (past_two | at_least(second, 0xC0));
    bad |= past_two & (_mm_cmpeq_epi8(top, all(0)) | _mm_cmpeq_epi8(top, all(0xD8)));  // overlong, or a surrogate
    bad |= _mm_cmpeq_epi8(first & all(0xFE), all(0xC0));
    highest = _mm_max_epu8(highest, first);

    const unsigned starts = ~unsigned(_mm_movemask_epi8(continues(first))), early = starts & 0xFF,
                   late = starts >> 8 & 0xFF;
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out),
                     _mm_shuffle_epi8(_mm_unpacklo_epi8(low, high), from(kPacking.order[early])));
    out += kPacking.count[early];
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out),
                     _mm_shuffle_epi8(_mm_unpackhi_epi8(low, high), from(kPacking.order[late])));
    out += kPacking.count[late];
    first = next;
  }
  if (_mm_movemask_epi8(bad | at_least(highest, 0xF0)) != 0) return {};
  return {out - (0 - size) % 16, _mm_movemask_epi8(at_least(highest, 0xC4)) == 0};  // less the zeros
}

#endif

}  // namespace

Utf16 to_utf16(std::string_view bytes, std::uint16_t* out) {
#ifdef VOCABLE_BYTE_SHUFFLE
  if (bytes.size() >= 16 && __builtin_cpu_supports("ssse3")) return by_shuffles(bytes, out);
#endif
  std::uint16_t* const end = read_bmp(bytes, out);
  return {end, end && std::all_of(out, end, [](std::uint16_t unit) { return unit < 0x100; })};
}

}  // namespace vocable
