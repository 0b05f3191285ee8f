#include "text/utf8.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/hash.h"
#include "base/vectors.h"

namespace vocable {

namespace {

bool starts_with_eight_ascii(const char* at) { return (load<std::uint64_t>(at) & 0x8080808080808080u) == 0; }

// Writes a character of the Basic Multilingual Plane with no branch: in most scripts, spaces and letters
// differ in length and alternate beyond prediction.
char* write_bmp(char* out, std::uint32_t code) {
  const std::uint32_t two = 0x80C0 | code >> 6 | (code & 0x3F) << 8;
  const std::uint32_t three = 0x8080E0 | code >> 12 | (code << 2 & 0x3F00) | (code & 0x3F) << 16;
  const std::uint32_t past_one = 0u - (code >= 0x80), past_two = 0u - (code >= 0x800);
  const std::uint32_t bytes = (code & ~past_one) | (two & past_one & ~past_two) | (three & past_two);
  std::memcpy(out, &bytes, 4);
  return out + (1 - past_one - past_two);
}

#ifdef VOCABLE_AVX2
// For four characters of 32 bits each, by which of them have two bytes or more and which three: the shuffle that
// packs their bytes, whose last place holds how many those are.
alignas(16) constexpr auto kPackings = [] {
  std::array<std::array<std::uint8_t, 16>, 256> packings{};
  for (unsigned sizes = 0; sizes < 256; ++sizes) {
    std::uint8_t& count = packings[sizes][15];
    for (unsigned i = 0; i < 4; ++i) {
      for (unsigned j = 0; j <= (sizes >> 2 * i & 1) + (sizes >> (2 * i + 1) & 1); ++j)
        packings[sizes][count++] = std::uint8_t(4 * i + j);
    }
  }
  return packings;
}();

// Sixteen characters at a time, up to the first sixteen that hold a surrogate. It moves `from` on.
template <class Unit>
VOCABLE_AVX2 char* write_sixteens(const Unit*& from, const Unit* end, char* out) {
  const Unit* at = from;
  for (; end - at >= 16; at += 16) {
    const __m256i codes = sizeof(Unit) == 2
                              ? _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at))
                              : _mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(at)));
    const __m256i zero = _mm256_setzero_si256(), one = _mm256_cmpeq_epi16(_mm256_srli_epi16(codes, 7), zero);
    if (_mm256_movemask_epi8(one) == -1) {
      _mm_storeu_si128(reinterpret_cast<__m128i*>(out),
                       _mm_packus_epi16(_mm256_castsi256_si128(codes), _mm256_extracti128_si256(codes, 1)));
      out += 16;
      continue;
    }
    const __m256i top = _mm256_srli_epi16(codes, 11), under_three = _mm256_cmpeq_epi16(top, zero);
    if (_mm256_movemask_epi8(_mm256_cmpeq_epi16(top, _mm256_set1_epi16(0xD800 >> 11))) != 0) break;
    const __m256i last = _mm256_or_si256(_mm256_and_si256(codes, _mm256_set1_epi16(0x3F)), _mm256_set1_epi16(0x80));
    const __m256i of_two = _mm256_or_si256(_mm256_or_si256(_mm256_srli_epi16(codes, 6), _mm256_set1_epi16(0xC0)),
                                           _mm256_slli_epi16(last, 8));
    const __m256i of_three =
        _mm256_or_si256(_mm256_or_si256(_mm256_srli_epi16(codes, 12), _mm256_set1_epi16(short(0x80E0))),
                        _mm256_and_si256(_mm256_slli_epi16(codes, 2), _mm256_set1_epi16(0x3F00)));
    const __m256i first_two = _mm256_blendv_epi8(_mm256_blendv_epi8(of_three, of_two, under_three), codes, one);
    const __m256i low = _mm256_unpacklo_epi16(first_two, last), high = _mm256_unpackhi_epi16(first_two, last);
    const __m128i fours[] = {_mm256_castsi256_si128(low), _mm256_castsi256_si128(high),
                             _mm256_extracti128_si256(low, 1), _mm256_extracti128_si256(high, 1)};
    const std::uint32_t sizes = ~((std::uint32_t(_mm256_movemask_epi8(one)) & 0x55555555u) |
                                  (std::uint32_t(_mm256_movemask_epi8(under_three)) & 0xAAAAAAAAu));
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const auto& packing = kPackings[sizes >> 8 * i & 0xFF];
      _mm_storeu_si128(reinterpret_cast<__m128i*>(out),
                       _mm_shuffle_epi8(fours[i], _mm_load_si128(reinterpret_cast<const __m128i*>(packing.data()))));
      out += packing[15];
    }
  }
  from = at;
  return out;
}
#endif

template <class Unit>
char* write_text(const Text& text, char* out, [[maybe_unused]] bool avx2) {
  const Unit *at = static_cast<const Unit*>(text.data), *const end = at + text.size;
  while (at != end) {
#ifdef VOCABLE_AVX2
    if constexpr (sizeof(Unit) != 4) {
      if (avx2 && end - at >= 16) out = write_sixteens(at, end, out);
    }
#endif
    if (end - at >= 8) {
      Unit any = 0;
      for (int i = 0; i < 8; ++i) any |= at[i];
      if (any < 0x80) {
        char narrow[8];
        for (int i = 0; i < 8; ++i) narrow[i] = char(at[i]);
        std::memcpy(out, narrow, 8);
        at += 8;
        out += 8;
        continue;
      }
    }
    for (const Unit* stop = at + std::min<std::ptrdiff_t>(end - at, 8); at < stop;) {
      std::uint32_t code = *at++;
      if (!is_surrogate(code) && code < 0x10000) [[likely]] {
        out = write_bmp(out, code);
        continue;
      }
      if (code < 0x10000) {
        const bool paired = code < 0xDC00 && at != end && (*at & ~0x3FFu) == 0xDC00;
        code = paired ? 0x10000 + ((code & 0x3FF) << 10 | (*at++ & 0x3FFu)) : 0xFFFD;
      }
      out = write_char(out, code);
    }
  }
  return out;
}

// How many of the 64 bytes at `at`, where a character starts, are surely valid: 62 or more, or else 0.
// Characters of four bytes are left to the caller.
std::size_t valid_block(const char* at) {
  const Block block(at);
  if (block.non_ascii() == 0) return 64;
  const std::uint64_t known = low_bits(62), tails = block.between(0x80, 0xBF), high_tails = block.between(0xA0, 0xBF);
  const std::uint64_t leads = block.between(0xC2, 0xEF) & known, long_leads = block.between(0xE0, 0xEF) & known;
  const std::uint64_t wanted = leads << 1 | long_leads << 2;
  const std::uint64_t overlong = (block.equal(char(0xE0)) & known) << 1 & ~high_tails,
                      surrogates = (block.equal(char(0xED)) & known) << 1 & high_tails;
  if ((wanted & ~tails) | (block.non_ascii() & known & ~(leads | wanted)) | overlong | surrogates) return 0;
  return std::size_t(std::bit_width(known | wanted));
}

}  // namespace

char* write_utf8(const Text& text, char* out, bool avx2) {
  if (text.width == 1) return write_text<std::uint8_t>(text, out, avx2);
  return text.width == 2 ? write_text<std::uint16_t>(text, out, avx2) : write_text<std::uint32_t>(text, out, avx2);
}

std::size_t valid_prefix(std::string_view bytes) {
  std::size_t at = 0;
  while (at < bytes.size()) {
    if (const std::size_t size = bytes.size() - at >= 64 ? valid_block(&bytes[at]) : 0) {
      at += size;
      continue;
    }
    for (const std::size_t stop = std::min(bytes.size(), at + 64); at < stop;) {
      const bool are_eight = bytes.size() - at >= 8 && starts_with_eight_ascii(&bytes[at]);
      const std::uint32_t size = are_eight ? 8 : valid_char_size({bytes.data() + at, bytes.size() - at});
      if (size == 0) return at;
      at += size;
    }
  }
  return at;
}

bool is_ascii(std::string_view bytes) {
  if (bytes.size() < 8) return std::ranges::all_of(bytes, [](char byte) { return Byte(byte) < 0x80; });
  for (std::size_t at = 0; at + 8 < bytes.size(); at += 8) {
    if (!starts_with_eight_ascii(&bytes[at])) return false;
  }
  return starts_with_eight_ascii(&bytes[bytes.size() - 8]);
}

std::uint16_t* read_bmp(std::string_view bytes, std::uint16_t* out) {
  const char *at = bytes.data(), *const end = at + bytes.size();
  while (end - at >= 8) {
    const auto four = load<std::uint32_t>(at);
    if ((four & 0xC0C0F0) == 0x8080E0) {
      const std::uint32_t code = (four & 0x0F) << 12 | (four & 0x3F00) >> 2 | (four >> 16 & 0x3F);
      if (code < 0x800 || is_surrogate(code)) return nullptr;
      *out++ = std::uint16_t(code);
      at += 3;
      if (four >> 31 == 0) *out++ = Byte(*at++);  // Chinese with a space after each character
    } else if ((four & 0x80) == 0) {
      *out++ = Byte(*at++);
      for (Byte eight[8]; (four & 0x80808080) == 0 && end - at >= 8 && starts_with_eight_ascii(at); at += 8) {
        std::memcpy(eight, at, 8);
        out = std::copy_n(eight, 8, out);
      }
    } else if ((four & 0xC0E0) == 0x80C0 && (four & 0x1E) != 0) {
      *out++ = std::uint16_t((four & 0x1F) << 6 | (four >> 8 & 0x3F));
      at += 2;
    } else {
      return nullptr;
    }
  }
  for (std::uint32_t size; at != end; at += size) {
    if ((size = valid_char_size({at, end})) % 4 == 0) return nullptr;
    *out++ = std::uint16_t(read_char(at).code);
  }
  return out;
}

std::size_t count_chars(std::string_view text) {
  return text.size() - std::size_t(std::count_if(text.begin(), text.end(), is_continuation));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at; (at = text.find(from)) != text.npos; text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  return result.append(text);
}

}  // namespace vocable
