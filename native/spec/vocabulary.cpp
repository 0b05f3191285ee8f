#include "spec/vocabulary.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/buffer.h"
#include "base/errors.h"
#include "spec/lead_replacer.h"
#include "text/char_table.h"

namespace vocable {

namespace {

int hex_digit(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

bool is_byte_token(std::string_view token) {
  return token.size() == 6 && token.starts_with("<0x") && token[5] == '>' && hex_digit(token[3]) >= 0 &&
         hex_digit(token[4]) >= 0;
}

// A printable byte is its own letter, and the others take the letters from U+0100 on, in order.
constexpr std::array<char32_t, 256> byte_letters(Spelling spelling) {
  std::array<char32_t, 256> letters{};
  const bool is_gpt2 = spelling == Spelling::kGpt2;
  for (char32_t byte = 0, spare = 0x100; byte < 256; ++byte) {
    // icefall passes over the letters that NFKC would change.
    while (!is_gpt2 && (spare / 2 == 0x132 / 2 || spare == 0x13F || spare == 0x140 || spare == 0x149 || spare == 0x17F))
      ++spare;
    const bool is_printable = (byte > ' ' && byte <= '~') || (is_gpt2 && byte > 0xA0 && byte != 0xAD);
    letters[byte] = is_printable ? byte : byte == ' ' && !is_gpt2 ? U'▁' : spare++;
  }
  return letters;
}

char* write_swapped(std::string_view text, char* out) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == ' ') {
      out = std::ranges::copy(kSpaceMark, out).out;
    } else if (text[at] == kSpaceMark[0] && text.substr(at).starts_with(kSpaceMark)) {
      *out++ = ' ';
      at += kSpaceMark.size() - 1;
    } else {
      *out++ = text[at];
    }
  }
  return out;
}

}  // namespace

Column::Column(std::string_view blob, std::string_view offsets) : blob_(blob), offsets_(offsets.size() / 4) {
  if (offsets_.empty() || offsets.size() % 4 != 0) throw FormatError("a column's offsets are not whole 32-bit numbers");
  std::memcpy(offsets_.data(), offsets.data(), offsets.size());
  if (offsets_[0] != 0 || offsets_.back() != blob.size() || !std::is_sorted(offsets_.begin(), offsets_.end())) {
    throw FormatError("a column's offsets do not run in order from 0 to its end");
  }
}

// If the whole is valid, so is each string that starts and ends at a character.
bool Column::is_text() const {
  return is_utf8(blob_) && std::ranges::none_of(offsets_, [&](std::uint32_t at) { return is_continuation(blob_[at]); });
}

Vocabulary Vocabulary::from_columns(Column tokens, std::string_view kinds, std::string_view scores, Spelling spelling) {
  Vocabulary made{std::move(tokens), {}, {}, spelling};
  const auto size = std::size_t(made.size());
  if (size > std::size_t{kIdLimit}) throw LimitError("the vocabulary has over " + std::to_string(kIdLimit) + " ids");
  if (kinds.size() != size || (!scores.empty() && scores.size() != size * sizeof(double))) {
    throw FormatError("the vocabulary's columns differ in length");
  }
  made.kinds.resize(size);
  made.scores.resize(scores.size() / sizeof(double));
  const bool all_valid = made.tokens.is_text();
  for (Id id = 0; id < made.size(); ++id) {
    const auto token_that = [id](const char* fault) { return "token " + std::to_string(id) + " " + fault; };
    const auto kind = made.kinds[id] = Kind(kinds[id]);
    if (kind > Kind::kAdded) throw FormatError(token_that("is of no known kind"));
    if (made[id].size() > kMaxTokenBytes) throw LimitError(token_that("is over the limit of 8,000 bytes"));
    const bool is_text = !made.on_bytes() || kAlwaysText.has(kind);
    if (is_text && !all_valid && !is_utf8(made[id])) throw FormatError(token_that("is not valid UTF-8"));
    if (kind == Kind::kByte && !is_byte_token(made[id]))
      throw FormatError(token_that("is a byte, but not spelled like <0x0A>"));
    if (scores.empty()) continue;
    made.scores[id] = load<double>(scores.data() + id * sizeof(double));
    if (!std::isfinite(made.scores[id])) throw FormatError(token_that("has a score that is not a finite number"));
  }
  return made;
}

Vocabulary Vocabulary::swapped() const {
  const LeadReplacer replacer(kSpaceMark, " ");
  const auto spaces = std::size_t(std::ranges::count(tokens.blob(), ' '));
  std::string blob(tokens.blob().size() + spaces * kSpaceMark.size() + LeadReplacer::kRoom, '\0');
  std::vector<std::uint32_t> offsets(kinds.size() + 1);
  char* out = blob.data();
  for (Id id = 0; id < size(); ++id) {
    const std::optional<std::size_t> written = replacer.write(tokens, id, ' ', out);
    out = written ? out + *written : write_swapped(tokens[id], out);
    offsets[id + 1] = std::uint32_t(out - blob.data());
  }
  blob.resize(offsets.back());
  return {Column(std::move(blob), std::move(offsets)), kinds, scores, spelling};
}

std::string Vocabulary::spell(std::string_view bytes) const {
  if (!on_bytes()) return std::string(bytes);
  static constexpr auto kGpt2 = byte_letters(Spelling::kGpt2), kIcefall = byte_letters(Spelling::kIcefall);
  std::string text;
  for (const char byte : bytes) append_char(text, (spelling == Spelling::kGpt2 ? kGpt2 : kIcefall)[Byte(byte)]);
  return text;
}

std::string Vocabulary::spelled(Id id) const {
  return kAlwaysText.has(kinds[id]) ? std::string(tokens[id]) : spell(tokens[id]);
}

bool Vocabulary::has_normal(std::string_view token) const {
  for (Id id = 0; id < size(); ++id) {
    if (tokens[id] == token && kinds[id] == Kind::kNormal) return true;
  }
  return false;
}

void Vocabulary::check(Id id, const char* role) const {
  if (id < 0 || id >= size() || kinds[id] == Kind::kGap) {
    throw FormatError(std::string(role) + " has the id " + std::to_string(id) + ", which is not in the vocabulary");
  }
}

std::optional<Column> unspelled(const Column& tokens, Spelling spelling) {
  CharTable<int> bytes(-1);
  for (int byte = 0; const char32_t letter : byte_letters(spelling)) bytes.at(letter) = byte++;
  Column made;
  made.reserve(std::size_t(tokens.size()), tokens.blob().size());
  std::string token;
  for (Id id = 0; id < tokens.size(); ++id, token.clear()) {
    for (std::string_view rest = tokens[id]; !rest.empty(); rest.remove_prefix(char_size(rest[0]))) {
      const int byte = bytes[read_char(rest.data()).code];
      if (byte < 0) return std::nullopt;
      token += char(byte);
    }
    made.push_back(token);
  }
  return made;
}

std::string swap_space_mark(std::string_view text) {
  std::string swapped(text.size() * kSpaceMark.size(), '\0');
  swapped.resize(std::size_t(write_swapped(text, swapped.data()) - swapped.data()));
  return swapped;
}

Byte byte_of(std::string_view byte_token) { return Byte(hex_digit(byte_token[3]) * 16 + hex_digit(byte_token[4])); }

// takes(id, earlier) says whether a string goes in, given the id that has its spelling so far, or kNoId.
template <class Takes>
void Index::fill(Takes takes) {
  const Column& column = *column_;
  slots_.resize(std::bit_ceil(std::size_t(column.size()) * 3 / 2 + 2));
  shift_ = 64 - std::countr_zero(slots_.size());
  constexpr Id kRun = 64;  // whose slots are prefetched before any is read
  for (Id first = 0; first < column.size(); first += kRun) {
    const Id end = std::min(first + kRun, column.size());
    std::uint64_t hashes[kRun];
    for (Id id = first; id < end; ++id) prefetch(&slots_[(hashes[id - first] = hash_bytes(column[id])) >> shift_]);
    for (Id id = first; id < end; ++id) {
      Slot& slot = slots_[locate(column[id], hashes[id - first])];
      has_repeats_ |= slot.id != kNoId;
      if (takes(id, slot.id)) slot = {id, tag_of(hashes[id - first])};
    }
  }
}

Index::Index(const Column& column) : column_(&column) {
  fill([](Id, Id) { return true; });
}

Index::Index(const Vocabulary& vocabulary, Kinds kinds) : column_(&vocabulary.tokens) {
  fill([&](Id id, Id earlier) {
    return kinds.has(vocabulary.kinds[id]) && (vocabulary.kinds[id] != Kind::kUnused || earlier == kNoId);
  });
}

}  // namespace vocable
