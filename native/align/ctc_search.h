// CTC forced alignment: the Viterbi path through a sequence of tokens (Graves et al. 2006), a frame at a time.
// Between two words the path may pass over text that is not spoken, or wait during speech that the text lacks.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/parallel.h"

namespace vocable::align {

// The states are gap, token, gap, ..., token, gap. A path starts in one of the first two and ends in one of the last
// two. It may skip a gap, unless the tokens on both sides have the same label.
struct Trellis {
  std::vector<std::int32_t> labels;                // of each state
  std::vector<std::int32_t> boundaries;            // the gaps between words, in order, with the first and last gap
  std::vector<std::vector<std::int32_t>> columns;  // of each label, which scores as the best of them
  std::int32_t wildcard;                           // the label that may also take any other column, as speech
};

// In the unit of the scores.
struct Penalties {
  double speech;  // for each frame of speech that no token explains
  double aside;   // to start waiting
  double skip;    // to pass over any number of words
};

class CtcSearch {
 public:
  // Past `history_bytes` of back pointers, the older half of the best path is made final.
  // Throws FormatError unless the trellis is well formed.
  CtcSearch(Trellis trellis, Penalties penalties, std::size_t width, std::size_t history_bytes);

  // Takes the next rows of `width` log probabilities, none of them NaN, and each row with a finite maximum.
  // Each is scored from the boundary numbered in `firsts` to that in `lasts`. Neither may ever go back.
  void push(std::span<const float> rows, const std::int32_t* firsts, const std::int32_t* lasts, Interrupt& interrupt);
  // The state of each frame, as ~state while it waits. Any text that is left is skipped.
  std::vector<std::int32_t> finish();

 private:
  struct Band {  // the states of one frame that were scored
    std::size_t first, offset;
  };

  void step(const float* row, std::size_t first_boundary, std::size_t last_boundary);
  void score_labels(const float* row, std::size_t first, std::size_t stop);
  std::int32_t before(std::size_t band, std::int32_t node) const;
  void trace_back(std::size_t bands, std::int32_t node);
  void commit();
  template <class Visit>
  void for_each_live(Visit visit);

  Trellis trellis_;
  Penalties penalties_;
  std::size_t width_, history_bytes_;
  std::vector<double> skip_cost_;      // of coming from two states back: 0 or -infinity
  std::vector<double> scores_, next_;  // after two states of padding; -infinity outside the live states
  std::vector<double> waiting_;        // by boundary
  std::vector<double> emissions_;      // of each label, relative to the frame's best column
  std::vector<std::size_t> scored_at_;
  std::size_t frame_ = 0, first_ = 0, last_ = 0;  // the live boundaries
  std::vector<Band> bands_;
  std::vector<std::uint8_t> moves_;
  std::vector<std::int32_t> path_;  // the part that is final
};

}  // namespace vocable::align
