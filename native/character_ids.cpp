#include "character_ids.h"

#include <algorithm>

#include "unicode.h"

namespace vocable {

namespace {

constexpr char32_t kPlane = 0x10000, kSurrogate = 0xD800;

// The higher planes are rare, and share the place of a surrogate, which is never alone.
constexpr char32_t place_of(char32_t code) { return code < kPlane ? code : kSurrogate; }

template <class Unit, class Use>
void use_stripped_units(const Text& text, Use use) {
  const Unit *at = static_cast<const Unit*>(text.data), *end = at + text.size;
  while (at != end && unicode::is_python_space(*at)) ++at;
  while (at != end && unicode::is_python_space(end[-1])) --end;
  for (; at != end; ++at) use(place_of(*at));
}

template <class Use>
void use_stripped(const Text& text, Use use) {
  if (text.width == 2) return use_stripped_units<std::uint16_t>(text, use);
  if (text.width == 4) return use_stripped_units<std::uint32_t>(text, use);
  if (text.width == 1) return use_stripped_units<Byte>(text, use);
  const std::string_view all(static_cast<const char*>(text.data), text.size);
  const std::string_view rest = strip_end(strip_start(all, unicode::is_python_space), unicode::is_python_space);
  for (std::size_t at = 0; at < rest.size(); at += char_size(rest[at])) use(place_of(read_char(&rest[at]).code));
}

}  // namespace

Id CharacterIds::look_up(const Text& text, Buffer<Id>& ids) {
  if (ids_.empty()) [[unlikely]] {
    ids_.assign(kPlane, kUnseen);
    std::fill_n(&ids_[kSurrogate], 0x800, kNotAlone);
  }
  const Id* const table = ids_.data();
  Id* out = ids.room(text.size);
  Id lowest = 0;
  use_stripped(text, [&](char32_t place) { lowest = std::min(lowest, *out++ = table[place]); });
  ids.grow_to(out);
  return lowest;
}

void CharacterIds::learn(const Text& text, const std::function<Id(char32_t)>& ask) {
  use_stripped(text, [&](char32_t place) {
    if (ids_[place] == kUnseen) ids_[place] = ask(place);
  });
}

}  // namespace vocable
