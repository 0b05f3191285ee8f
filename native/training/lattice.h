// Every way to cut the words into pieces, in four bytes for each symbol.
//
// The pieces that match at a position are all prefixes of the longest one. So a position holds only that piece,
// and each piece links to its longest prefix that is a piece too. Pruning relinks, and never searches again.
// A symbol that no longer piece covers is used whatever the scores are, so it is counted once and taken out.
#pragma once

#include <span>
#include <vector>

#include "training/piece_matcher.h"
#include "training/words.h"

namespace vocable::training {

class Lattice {
 public:
  struct Split {
    double score;
    std::vector<PieceId> pieces;
  };

  // `pieces` holds distinct pieces, each followed by kEnd. Every symbol that is used must be a piece by itself.
  Lattice(Words words, Buffer<Symbol> pieces, unsigned threads, Interrupt& interrupt);

  std::size_t size() const { return pieces_.size(); }
  std::uint32_t length(PieceId piece) const { return pieces_[piece].length; }
  std::span<const Symbol> symbols(PieceId piece) const {
    return spellings_.view().subspan(starts_[piece], length(piece));
  }

  double score(PieceId piece) const { return scores_[piece]; }
  void set_score(PieceId piece, double log_probability);

  // The E-step: how often each piece is used, over all ways to cut each word, weighted by their probability.
  // The sums are in fixed point, so the threads' shares of the work cannot change them.
  std::vector<double> expected_counts();
  // The best way to write a piece of two symbols or more without it.
  void best_split(PieceId piece, Split& split) const;
  // Drops the other pieces, never a single symbol, and renumbers the rest in order.
  void keep(const std::vector<bool>& kept);

 private:
  static constexpr PieceId kNone = kEnd;
  struct Piece {
    double probability;
    PieceId prefix;
    std::uint32_t length;
  };
  // The prefixes of a piece that have up to kShort symbols, by length. Most matches are that short, and to take all
  // four, there or not, is quicker than a loop whose end cannot be predicted.
  static constexpr std::uint32_t kShort = 4;
  struct alignas(64) Short {
    double probabilities[kShort];  // 0 where there is none
    PieceId pieces[kShort];        // and then a spare number past the last piece
    PieceId longer;                // the piece itself if it is longer, or kNone
  };
  struct Sums;
  // Whole words of one count, in `symbols_`.
  struct Run {
    Position begin, end;
    Count count;
  };

  void match_all();
  void each_run(const std::function<void(std::size_t run, unsigned thread)>& work) const;
  void settle(Run& run, std::span<const PieceId> renamed, std::vector<Count>& settled);
  bool add_word(std::span<const PieceId> word, double weight, Sums& sums) const;
  void add_unlikely_word(std::span<const PieceId> word, double weight, Sums& sums) const;

  Buffer<PieceId> symbols_;  // the words, with each symbol replaced by the longest piece that starts there
  std::vector<Run> runs_;
  std::vector<std::size_t> chunks_;  // where each thread's task starts in `runs_`
  std::vector<Count> settled_;       // by piece: its uses that were taken out
  double unit_;                      // 1, in fixed point
  Buffer<Symbol> spellings_;
  Buffer<PieceId> inner_;  // the same as `symbols_`, for `spellings_`
  std::vector<Position> starts_;
  std::vector<Piece> pieces_;
  HugePageVector<Short> shorts_;  // by piece; each E-step fills them
  std::vector<double> scores_;
  unsigned threads_;
  Interrupt& interrupt_;
};

}  // namespace vocable::training
