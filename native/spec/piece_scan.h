// The loop over the pieces that open a SentencePiece model file. model_scan.py reads the rest.
#pragma once

#include <optional>
#include <string_view>

#include "spec/vocabulary.h"

namespace vocable {

struct ScannedPieces {
  Vocabulary vocabulary;
  std::size_t bytes;  // of the file that they take
};

// Gives nothing unless each piece is laid out as SentencePiece writes it, is sound, and is spelled like no other.
std::optional<ScannedPieces> scan_pieces(std::string_view file);

}  // namespace vocable
