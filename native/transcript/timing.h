// When each token starts and ends: as given, as implied by the next one, or from Whisper's timestamp tokens.
#pragma once

#include <cmath>

#include "transcript/token_reader.h"

namespace vocable::transcript {

using Times = std::vector<double>;

// For each token. Without `ends`, they are not known.
struct Timing {
  Times starts, ends;
};

// The tokens between two timestamp tokens.
struct Stretch {
  std::size_t first, stop;
  double start, end;
  double window;  // when the window of audio that they came from starts
};

// To the microsecond, so that 3 frames of 0.04 s are 0.12 s; and half to even, as Python rounds.
inline double round_seconds(double time) { return std::nearbyint(time * 1e6) / 1e6 + 0.0; }

Times to_seconds(Times times, double unit, double offset);

void check_order(const Timing& timing);  // throws UsageError unless starts are in order, and no end precedes its own

// When the last token ends, if nothing says so: after one frame, or else after the median gap.
double last_end(const Times& starts, bool are_frames);

// The runs that `stamps` cut `count` tokens into. A timestamp that goes back opens a new window, and so does one with
// no time. As in Whisper, the new window starts where the last segment closed if another timestamp followed that one,
// and else 30 s after the old window. A run that nothing closes ends with its last token, by `ends`, or else with its
// window.
std::vector<Stretch> find_stretches(std::vector<Stamp> stamps, std::size_t count, double offset, const Times& ends);

// Puts the times of all ids in order, if they go back only where a new window of `runs` opens. transformers counts
// `token_timestamps` from each window's start, or in its `segments` from the recording's, and its windows overlap.
void join_windows(Timing& timing, std::span<const std::size_t> kept, std::span<const Stretch> runs, double unit);

// Shares out each stretch among its tokens, in proportion to `weights`.
Timing spread(std::span<const Stretch> runs, const std::vector<std::size_t>& weights);

}  // namespace vocable::transcript
