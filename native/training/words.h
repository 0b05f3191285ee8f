// Counted words as one flat array of symbols: what the trainers work on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "base/buffer.h"
#include "base/parallel.h"
#include "training/span_table.h"

namespace vocable::training {

using Symbol = std::uint32_t;    // an index into an alphabet
using Position = std::uint32_t;  // an index into Words::symbols
inline constexpr Symbol kEnd = ~0u;

// Characters or single bytes, numbered in the order given.
class Alphabet {
 public:
  Alphabet(std::vector<std::string> texts, bool bytes);

  // Appends a symbol for each unit of `text`, and kEnd for one that the alphabet lacks.
  void spell(std::string_view text, Buffer<Symbol>& out) const;
  const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::vector<std::string> texts_;
  bool bytes_;
  std::vector<Symbol> symbols_;  // by code point or byte
};

// No trainer's result depends on the order of the words.
struct Words {
  // Words of the same count lie together, so no count is stored for each word.
  struct Run {
    Position end;
    Count count;
  };

  // Takes each word's count and index, and a function that appends the symbols of the word with an index, on any
  // thread.
  static Words gather(std::vector<std::pair<Count, std::size_t>> counts, unsigned threads, Interrupt& interrupt,
                      const std::function<void(std::size_t, Buffer<Symbol>&)>& spell);

  Buffer<Symbol> symbols;  // kEnd comes first, and after each word
  std::vector<Run> runs;

  void end_word(Count count, std::size_t end);
};

// Finds the count of the word at a position; quickest when positions ascend.
class CountCursor {
 public:
  explicit CountCursor(const Words& words) : runs_(words.runs) {}

  Count at(Position position) {
    if (position < begin_ || position >= end_) {
      const auto run = std::partition_point(runs_.begin(), runs_.end(), [=](auto& r) { return r.end <= position; });
      begin_ = run == runs_.begin() ? 0 : run[-1].end;
      end_ = run->end;
      count_ = run->count;
    }
    return count_;
  }

 private:
  std::span<const Words::Run> runs_;
  Position begin_ = 0, end_ = 0;
  Count count_ = 0;
};

// For each symbol, the ascending positions where it is followed by another.
class SymbolIndex {
 public:
  // `widths` says how many positions each symbol takes.
  SymbolIndex(const Words& words, std::span<const std::uint32_t> widths, unsigned threads, Interrupt& interrupt);

  std::span<const Position> of(Symbol symbol) const {
    return positions_.view().subspan(starts_[symbol], starts_[symbol + 1] - starts_[symbol]);
  }

 private:
  std::vector<Position> starts_;
  Buffer<Position> positions_;
};

// What both trainers are asked for.
struct Goal {
  std::size_t pieces = 0;                    // of two symbols or more
  std::uint32_t longest = 16;                // in characters, or bytes for a byte alphabet
  std::unordered_set<std::string> reserved;  // no piece may have one of these texts
  unsigned threads = 1;
  std::function<void(double)> progress = [](double) {};  // the share done; called on the calling thread
  std::size_t most_words = SIZE_MAX;                     // in one BPE token
};

}  // namespace vocable::training
