#include "spec/piece_scan.h"

#include <cmath>

namespace vocable {

namespace {

// Protobuf's tags: a field's number, times eight, plus its wire type.
constexpr char kPiece = 0x0A, kText = 0x0A, kScore = 0x15, kType = 0x18;

// `piece` is a text with its tag and length, then a score with its tag, then perhaps a type with its tag.
bool add_piece(std::string_view piece, Vocabulary& vocabulary) {
  if (piece.size() < 2 || piece[0] != kText || piece.size() < 2 + Byte(piece[1]) + 1 + sizeof(float)) return false;
  const std::string_view text = piece.substr(2, Byte(piece[1])), rest = piece.substr(2 + text.size());
  const auto score = load<float>(&rest[1]);
  const std::string_view type = rest.substr(1 + sizeof score);
  if (rest[0] != kScore || (!type.empty() && (type.size() != 2 || type[0] != kType))) return false;
  const Kind kind = type.empty() ? Kind::kNormal : Kind(type[1]);
  if (kind == Kind::kGap || kind > Kind::kByte || !std::isfinite(score)) return false;
  if (text.empty() || text[0] == '\0') return false;
  vocabulary.tokens.push_back(text);
  vocabulary.kinds.push_back(kind);
  vocabulary.scores.push_back(score);
  return true;
}

}  // namespace

std::optional<ScannedPieces> scan_pieces(std::string_view file) {
  Vocabulary vocabulary;
  const std::size_t most = std::min<std::size_t>(file.size() / 10, kIdLimit);  // a piece takes at least 10 bytes
  vocabulary.tokens.reserve(most, file.size()), vocabulary.scores.reserve(most);
  std::size_t at = 0;
  while (file.size() - at >= 2 && file[at] == kPiece) {
    const std::size_t size = Byte(file[at + 1]);  // from 0x80 on, a length takes more bytes
    if (size >= 0x80 || size > file.size() - at - 2 || vocabulary.size() == kIdLimit) return std::nullopt;
    if (!add_piece(file.substr(at + 2, size), vocabulary)) return std::nullopt;
    at += 2 + size;
  }
  if (!vocabulary.tokens.is_text() || Index(vocabulary.tokens).has_repeats()) return std::nullopt;
  return ScannedPieces{std::move(vocabulary), at};
}

}  // namespace vocable
