#include "align/ctc_search.h"

#include <algorithm>
#include <limits>

#include "base/errors.h"

namespace vocable::align {

namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();
constexpr double kFloor = -1e4;  // for a probability of 0, so that some path is always left

// The low bits of a move are 0 to 2 for how many states back the best predecessor is, or one of the first two.
enum Move : std::uint8_t { kAfterWaiting = 3, kAfterSkip = 4, kWayIn = 7, kKeptWaiting = 8, kStartsSkip = 16 };

}  // namespace

CtcSearch::CtcSearch(Trellis trellis, Penalties penalties, std::size_t width, std::size_t history_bytes)
    : trellis_(std::move(trellis)), penalties_(penalties), width_(width), history_bytes_(history_bytes) {
  const auto& [labels, boundaries, columns, wildcard] = trellis_;
  const auto all_below = [](const std::vector<std::int32_t>& values, std::size_t limit) {
    return std::ranges::all_of(values, [&](std::int32_t value) { return std::size_t(value) < limit; });
  };
  if (width == 0 || labels.size() >> 31 || !all_below(labels, columns.size()) ||
      std::size_t(wildcard) >= columns.size() ||
      !std::ranges::all_of(columns, [&](const auto& own) { return all_below(own, width); }) || boundaries.empty() ||
      boundaries[0] != 0 || std::size_t(boundaries.back()) + 1 != labels.size() ||
      std::ranges::adjacent_find(boundaries, std::greater_equal()) != boundaries.end())
    throw FormatError("the states do not fit their labels and boundaries");
  for (std::size_t state = 0; state < labels.size(); ++state)
    skip_cost_.push_back(state % 2 == 1 && state >= 3 && labels[state] != labels[state - 2] ? 0 : kNever);
  scores_.assign(labels.size() + 2, kNever);
  next_ = scores_;
  scores_[2] = 0;  // before the first frame, from where both of the first states are one move away
  waiting_.assign(boundaries.size(), kNever);
  emissions_.resize(columns.size());
  scored_at_.assign(columns.size(), SIZE_MAX);
}

void CtcSearch::push(std::span<const float> rows, const std::int32_t* firsts, const std::int32_t* lasts,
                     Interrupt& interrupt) {
  for (; rows.size() >= width_; rows = rows.subspan(width_), ++frame_) {
    const auto first = std::size_t(*firsts++), last = std::size_t(*lasts++);
    if (first < first_ || first > last_ || last < last_ || last >= waiting_.size())
      throw FormatError("the states of each frame must follow on from those of the last");
    step(rows.data(), first, last);
    if (moves_.size() > history_bytes_ && bands_.size() > 1) commit();
    if (frame_ % 256 == 0) interrupt.poll();
  }
}

void CtcSearch::score_labels(const float* row, std::size_t first, std::size_t stop) {
  float top = row[0];
  for (std::size_t column = 1; column < width_; ++column) top = std::max(top, row[column]);
  const auto score_label = [&](std::size_t label) {
    double best = std::int32_t(label) == trellis_.wildcard ? -penalties_.speech : kFloor;
    for (const std::int32_t column : trellis_.columns[label]) best = std::max(best, double(row[column]) - top);
    emissions_[label] = best;
    scored_at_[label] = frame_;
  };
  score_label(std::size_t(trellis_.wildcard));
  for (std::size_t state = first; state < stop; ++state) {
    if (const auto label = std::size_t(trellis_.labels[state]); scored_at_[label] != frame_) score_label(label);
  }
}

// The states from the last frame's first boundary on are scored too, so that a skip can leave from them.
void CtcSearch::step(const float* row, std::size_t first_boundary, std::size_t last_boundary) {
  const std::int32_t *const labels = trellis_.labels.data(), *const boundaries = trellis_.boundaries.data();
  const auto first = std::size_t(boundaries[first_]), stop = std::size_t(boundaries[last_boundary]) + 1;
  score_labels(row, first, stop);
  bands_.push_back({first, moves_.size()});
  moves_.resize(moves_.size() + stop - first);

  std::uint8_t* const moves = moves_.data() + bands_.back().offset;
  const double *const from = scores_.data(), *const skip_cost = skip_cost_.data(), *const emissions = emissions_.data();
  double* const to = next_.data() + 2;
  for (std::size_t state = first; state < stop; ++state) {
    const double stay = from[state + 2], move = from[state + 1], skip = from[state] + skip_cost[state];
    const double near = std::max(stay, move);
    moves[state - first] = std::uint8_t(std::max(int(move > stay), 2 * int(skip > near)));
    to[state] = std::max(near, skip) + emissions[labels[state]];
  }
  double skipping = kNever;
  for (std::size_t boundary = first_; boundary <= last_boundary; ++boundary) {
    const auto state = std::size_t(boundaries[boundary]);
    const double here = from[state + 2], waited = waiting_[boundary], emission = emissions[labels[state]];
    std::uint8_t& move = moves[state - first];
    if (const double other = std::max(waited, skipping) + emission; other > to[state]) {
      to[state] = other;
      move = waited >= skipping ? kAfterWaiting : kAfterSkip;
    }
    if (waited >= here - penalties_.aside) move |= kKeptWaiting;
    waiting_[boundary] = std::max(waited, here - penalties_.aside) + emissions[trellis_.wildcard];
    if (here - penalties_.skip > skipping) {
      skipping = here - penalties_.skip;
      move |= kStartsSkip;
    }
  }
  std::fill(scores_.data() + 2 + first, scores_.data() + 2 + stop, kNever);
  // The first boundary must stay within reach, or a corridor that leaps would end every path.
  if (to[boundaries[first_boundary]] != kNever) {
    std::fill(to + first, to + boundaries[first_boundary], kNever);
    first_ = first_boundary;
  }
  scores_.swap(next_);
  last_ = last_boundary;
}

// Calls visit(node, score) for each state and each wait.
template <class Visit>
void CtcSearch::for_each_live(Visit visit) {
  const auto& boundaries = trellis_.boundaries;
  for (std::int32_t state = boundaries[first_]; state <= boundaries[last_]; ++state) {
    if (double& score = scores_[std::size_t(state) + 2]; score != kNever) visit(state, score);
  }
  for (std::size_t boundary = first_; boundary <= last_; ++boundary) {
    if (waiting_[boundary] != kNever) visit(~boundaries[boundary], waiting_[boundary]);
  }
}

// The node one frame earlier on the best path to `node`, whose score must be finite.
std::int32_t CtcSearch::before(std::size_t band, std::int32_t node) const {
  const auto move = [&](std::int32_t state) {
    return moves_[bands_[band].offset + std::size_t(state) - bands_[band].first];
  };
  if (node < 0) return move(~node) & kKeptWaiting ? node : ~node;
  const int way = move(node) & kWayIn;
  if (way != kAfterSkip) return way == kAfterWaiting ? ~node : node - way;
  while (!(move(--node) & kStartsSkip)) continue;
  return node;
}

// Makes final the path through the first `bands` that ends in `node`.
void CtcSearch::trace_back(std::size_t bands, std::int32_t node) {
  const std::size_t done = path_.size();
  path_.resize(done + bands);
  for (std::size_t band = bands; band-- > 0; node = before(band, node)) path_[done + band] = node;
}

void CtcSearch::commit() {
  const std::size_t half = bands_.size() / 2;
  const auto ancestor = [&](std::int32_t node) {
    for (std::size_t band = bands_.size(); band-- > half;) node = before(band, node);
    return node;
  };
  std::pair<double, std::int32_t> best{kNever, 0};
  for_each_live([&](std::int32_t node, double score) { best = std::max(best, {score, node}); });
  const std::int32_t kept = ancestor(best.second);
  for_each_live([&](std::int32_t node, double& score) {
    if (ancestor(node) != kept) score = kNever;
  });
  trace_back(half, kept);
  const std::size_t freed = bands_[half].offset;
  moves_.erase(moves_.begin(), moves_.begin() + std::ptrdiff_t(freed));
  bands_.erase(bands_.begin(), bands_.begin() + std::ptrdiff_t(half));
  for (Band& band : bands_) band.offset -= freed;
}

std::vector<std::int32_t> CtcSearch::finish() {
  const auto& boundaries = trellis_.boundaries;
  std::pair<double, std::int32_t> best{kNever, 0};
  for_each_live([&](std::int32_t node, double score) {
    const std::int32_t state = node < 0 ? ~node : node, gap = state + state % 2;
    const double cost = gap == boundaries.back()                      ? 0
                        : std::ranges::binary_search(boundaries, gap) ? penalties_.skip
                                                                      : -kFloor * 1e6;
    best = std::max(best, {score - cost, node});
  });
  trace_back(bands_.size(), best.second);
  bands_.clear();
  return path_;
}

}  // namespace vocable::align
