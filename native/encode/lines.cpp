#include "encode/lines.h"

#include <algorithm>
#include <string>

#include "base/errors.h"

namespace vocable {

namespace {

constexpr std::size_t kPieceBytes = 1 << 18;  // so that its second reading finds it in the processor's cache
constexpr std::size_t kPieceTexts = 1 << 11;

struct Piece {
  std::string_view bytes;  // whole lines
  std::size_t valid = 0;   // bytes
  std::vector<Text> lines = {};

  void split() {
    valid = valid_prefix(bytes);
    for (std::size_t begin = 0, end; begin < bytes.size(); begin = end + 1) {
      end = std::min(bytes.find('\n', begin), bytes.size());
      const bool has_return = end != bytes.size() && end != begin && bytes[end - 1] == '\r';
      lines.push_back({&bytes[begin], end - begin - has_return, 0});
    }
  }
};

}  // namespace

std::vector<Text> split_lines(std::string_view data, unsigned threads, Interrupt& interrupt) {
  std::vector<Piece> pieces;
  for (; !data.empty(); data.remove_prefix(pieces.back().bytes.size()))
    pieces.push_back({data.substr(0, std::min(data.find('\n', kPieceBytes), data.size()) + 1)});
  parallel_for(pieces.size(), threads, interrupt, [&](std::size_t task, unsigned) { pieces[task].split(); });
  std::size_t count = 0;
  for (const Piece& piece : pieces) {
    if (piece.valid != piece.bytes.size()) {
      count += std::size_t(std::ranges::count(piece.bytes.substr(0, piece.valid), '\n'));
      throw FormatError("line " + std::to_string(count + 1) + " is not valid UTF-8");
    }
    count += piece.lines.size();
  }
  std::vector<Text> lines;
  lines.reserve(count);
  for (Piece& piece : pieces) {
    const std::vector<Text> own = std::move(piece.lines);
    lines.insert(lines.end(), own.begin(), own.end());
  }
  return lines;
}

void check_utf8(std::span<const Text> texts, unsigned threads, Interrupt& interrupt) {
  std::vector<std::size_t> faults(texts.size() / kPieceTexts + 1, texts.size());
  parallel_for(faults.size(), threads, interrupt, [&](std::size_t task, unsigned) {
    for (std::size_t i = std::min(texts.size(), (task + 1) * kPieceTexts); i-- > task * kPieceTexts;) {
      if (!is_utf8({static_cast<const char*>(texts[i].data), texts[i].size})) faults[task] = i;
    }
  });
  if (const std::size_t first = std::ranges::min(faults); first != texts.size())
    throw FormatError("text " + std::to_string(first) + " is not valid UTF-8");
}

}  // namespace vocable
