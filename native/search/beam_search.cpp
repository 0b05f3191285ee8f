#include "search/beam_search.h"

#include <cmath>
#include <limits>

#include "base/errors.h"
#include "base/vectors.h"

namespace vocable::search {

namespace {

constexpr float kNever = -std::numeric_limits<float>::infinity();
constexpr std::size_t kBlock = 128, kLanes = 16, kMostBeam = 1 << 16;
constexpr float kHotwordMargin = 40;  // a bonus can lift a token from far down
constexpr double kMostBonus = 200;    // in one step, so that chances stay finite

// The highest of a block, or NaN. It is written so that compilers use vectors.
inline float peak_of(const float* scores, std::size_t count) {
  float peaks[kLanes], peak = kNever;
  std::int32_t bits[kLanes] = {}, all_bits = 0;
  std::fill_n(peaks, kLanes, kNever);
  std::size_t at = 0;
  for (; at + kLanes <= count; at += kLanes) {
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      peaks[lane] = scores[at + lane] > peaks[lane] ? scores[at + lane] : peaks[lane];
      bits[lane] |= -std::int32_t(scores[at + lane] != scores[at + lane]);
    }
  }
  for (; at < count; ++at) peak = std::max(peak, scores[at]), all_bits |= std::isnan(scores[at]);
  for (std::size_t half = kLanes / 2; half != 0; half /= 2) {
    for (std::size_t lane = 0; lane < half; ++lane)
      peaks[lane] = std::max(peaks[lane], peaks[lane + half]), bits[lane] |= bits[lane + half];
  }
  return (all_bits | bits[0]) != 0 ? NAN : std::max(peak, peaks[0]);
}

double factor_of(double bonus) { return bonus == 0 ? 1 : std::exp(std::clamp(bonus, -kMostBonus, kMostBonus)); }

}  // namespace

// A wider beam also looks further down, so that a very wide one is exact.
BeamSearch::BeamSearch(const TokenTable& tokens, Options options)
    : tokens_(&tokens),
      options_(options),
      margin_(std::max(options.hotwords ? kHotwordMargin : 8.0f, 3.2f * std::log(float(options.beam + 1)))),
      least_(std::exp(-double(margin_))),
      avx2_(has_avx2()) {
  if (options.beam == 0 || options.beam > kMostBeam) throw UsageError("the beam must be from 1 to 65,536");
  if (options.blank < 0) throw UsageError("the tokenizer's files name no blank, so give its id");
  if (options.hotwords && options.hotwords->id_limit() != tokens.size())
    throw UsageError("the hotwords are another tokenizer's");
  reset();
}

void BeamSearch::reset() {
  beam_.assign(1, {.in_blank = {1}});
  nodes_.clear();
  kept_nodes_ = frame_ = 0;
  scale_ = 0;
  are_logits_ = false;
}

void BeamSearch::push(const float* rows, std::size_t frames, std::size_t width) {
  if (width <= std::size_t(options_.blank) || width > std::max(tokens_->size(), std::size_t(options_.blank) + 1))
    throw UsageError("the scores must have a column for each id and the blank, but have " + std::to_string(width));
  if (frames >= kNone - frame_) throw LimitError("a search takes under 2^32 frames");
  for (; frames-- > 0; rows += width, ++frame_) {
    choose_candidates(rows, width);
    step();
    if (nodes_.size() > 2 * kept_nodes_ + 4096) collect_garbage();
  }
}

void BeamSearch::choose_candidates(const float* row, std::size_t width) {
  const auto refuse = [&](const char* what) {
    throw UsageError(std::string("log_probs has ") + what + " in frame " + std::to_string(frame_));
  };
  peaks_.resize((width + kBlock - 1) / kBlock);
  with_vectors(avx2_, [&](auto) {
    for (std::size_t i = 0; i < peaks_.size(); ++i)
      peaks_[i] = peak_of(row + i * kBlock, std::min(kBlock, width - i * kBlock));
  });
  float top = kNever;
  for (const float peak : peaks_) std::isnan(peak) ? refuse("NaN") : void(top = std::max(top, peak));
  if (std::isinf(top)) refuse(top > 0 ? "+inf" : "only -inf");

  candidates_.clear();
  for (std::size_t i = 0; i < peaks_.size(); ++i) {
    for (std::size_t id = i * kBlock, stop = peaks_[i] >= top - margin_ ? std::min(id + kBlock, width) : 0; id < stop;
         ++id) {
      if (row[id] >= top - margin_ && (Id(id) == options_.blank || tokens_->has(Id(id))))
        candidates_.push_back({Id(id), row[id]});
    }
  }
  if (candidates_.empty()) refuse("no likely id that is a token");
  if (const std::size_t most = std::max<std::size_t>(options_.beam, 16); candidates_.size() > most) {
    std::ranges::nth_element(candidates_, candidates_.begin() + std::ptrdiff_t(most), std::greater(),
                             &Candidate::chance);
    candidates_.resize(most);
  }
  // Summing a whole row would cost more than the search, so that is left out while the rows look like log
  // probabilities.
  float shift = 0;
  if (frame_ == 0 || are_logits_ || top > 1e-3f || top < -1) {
    double sum = 0, plain_sum = 0;
    for (std::size_t id = 0; id < width; ++id)
      sum += std::exp(row[id] - top), plain_sum += row[id] >= 0 ? row[id] : NAN;
    if (std::abs(plain_sum - 1) < 0.01) throw UsageError("log_probs holds probabilities. Take their log");
    shift = top + float(std::log(sum));
    if (!(are_logits_ |= std::abs(shift) > 0.02f)) shift = 0;
  }
  for (Candidate& candidate : candidates_) candidate.chance = std::min(std::exp(candidate.chance - shift), 1.0f);
}

void BeamSearch::step() {
  const auto chance_of = [&](Id id) {
    const auto found = std::ranges::find(candidates_, id, &Candidate::id);
    return found != candidates_.end() ? found->chance : 0.0f;
  };
  const float blank = chance_of(options_.blank);
  double best = 0;
  next_ = beam_;
  for (Hypothesis& same : next_) {
    const float again = chance_of(same.id);
    same.in_blank = {same.chance() * blank, same.likelier().last};
    same.in_token.chance *= again;
    same.in_token.last.token.end = frame_ + 1;
    same.in_token.last.token.confidence += again;
    best = std::max(best, same.chance());
  }
  for (const Candidate candidate : candidates_) {
    if (candidate.id == options_.blank) continue;
    for (const Hypothesis& from : beam_) extend(from, candidate, beam_.size(), best);
  }
  if (best == 0) {  // only a repeat is likely, and each path to it was pruned
    next_ = beam_;
    return;
  }
  prune(best);
}

void BeamSearch::extend(const Hypothesis& from, Candidate candidate, std::size_t old_count, double& best) {
  const bool repeats = candidate.id == from.id;
  double chance = (repeats ? from.in_blank.chance : from.chance()) * candidate.chance;
  const auto [state, bonus] =
      options_.hotwords ? options_.hotwords->step(from.state, candidate.id) : hotwords::Graph::Step{};
  if ((chance *= factor_of(bonus)) <= best * least_ * 1e-3) return;
  const std::uint64_t labels = mix(from.labels + 1, std::uint64_t(candidate.id) + 1);
  auto to = std::find_if(next_.begin(), next_.begin() + std::ptrdiff_t(old_count),
                         [&](const Hypothesis& it) { return it.labels == labels; });
  if (to == next_.begin() + std::ptrdiff_t(old_count)) {
    if (chance < best * least_) return;
    next_.push_back(
        {labels,
         {from.recent[0] << 16 | std::uint16_t(candidate.id + 1), from.recent[1] << 16 | from.recent[0] >> 48},
         state,
         candidate.id});
    to = next_.end() - 1;
  }
  if (chance > to->in_token.chance) {
    const Node& last = (repeats ? from.in_blank : from.likelier()).last;
    if (last.token.id != kNoId) nodes_.push_back(last);
    to->in_token.last = {{candidate.id, frame_, frame_ + 1, candidate.chance},
                         last.token.id != kNoId ? std::uint32_t(nodes_.size() - 1) : kNone};
  }
  to->in_token.chance += chance;
  best = std::max(best, to->chance());
}

void BeamSearch::prune(double best) {
  std::erase_if(next_, [&](const Hypothesis& it) { return it.chance() < best * least_; });
  const auto is_better = [](const Hypothesis& a, const Hypothesis& b) {
    return a.chance() != b.chance() ? a.chance() > b.chance() : a.labels < b.labels;
  };
  if (!std::ranges::is_sorted(next_, is_better)) std::ranges::sort(next_, is_better);
  beam_.clear();
  for (const Hypothesis& it : next_) {
    const auto ends_alike = [&](const Hypothesis& other) {
      return other.recent == it.recent && other.id == it.id && other.state == it.state;
    };
    if (!options_.keeps_alternatives && std::ranges::any_of(beam_, ends_alike)) continue;
    Hypothesis& kept = beam_.emplace_back(it);
    for (Paths* paths : {&kept.in_blank, &kept.in_token})
      paths->chance = paths->chance >= best * least_ * 1e-3 ? paths->chance : 0;
    if (beam_.size() == options_.beam) break;
  }
  if (best > 1e-20 && best < 1e20) return;
  scale_ += std::log(best);
  for (Hypothesis& it : beam_) it.in_blank.chance /= best, it.in_token.chance /= best;
}

void BeamSearch::collect_garbage() {
  std::vector<std::uint32_t> places(nodes_.size(), kNone);
  const auto for_each_link = [&](auto visit) {
    for (Hypothesis& it : beam_) {
      for (Paths* paths : {&it.in_blank, &it.in_token})
        visit(paths->chance > 0 ? paths->last.before : paths->last.before = kNone);
    }
  };
  for_each_link([&](std::uint32_t at) {
    for (; at != kNone && places[at] == kNone; at = nodes_[at].before) places[at] = 0;
  });
  const auto move = [&](std::uint32_t& link) { link = link == kNone ? kNone : places[link]; };
  kept_nodes_ = 0;
  for (std::size_t at = 0; at < nodes_.size(); ++at) {
    if (places[at] == kNone) continue;
    move((nodes_[kept_nodes_] = nodes_[at]).before);
    places[at] = std::uint32_t(kept_nodes_++);
  }
  nodes_.resize(kept_nodes_);
  for_each_link(move);
}

std::vector<Token> BeamSearch::trace(Node last) const {
  std::vector<Token> tokens;
  for (; last.token.id != kNoId; last = last.before != kNone ? nodes_[last.before] : Paths().last) {
    tokens.push_back(last.token);
    tokens.back().confidence /= float(last.token.end - last.token.start);
  }
  std::ranges::reverse(tokens);
  return tokens;
}

std::vector<Token> BeamSearch::take_certain() {
  // Nodes come after those before them, so the latest of the chains' ends moves back until all meet.
  std::vector<std::uint32_t> ends;
  for (const Hypothesis& it : beam_) {
    for (const Paths* paths : {&it.in_blank, &it.in_token}) {
      if (paths->chance > 0) ends.push_back(paths->last.before);
    }
  }
  for (;;) {
    const auto [earliest, latest] = std::ranges::minmax(ends);
    if (latest == kNone) return {};
    if (earliest == latest) break;
    std::ranges::replace(ends, latest, nodes_[latest].before);
  }
  const std::uint32_t shared = ends[0];
  std::vector<Token> certain = trace(nodes_[shared]);
  nodes_[shared] = Paths().last;  // which ends every later trace
  return certain;
}

std::vector<Result> BeamSearch::finish(std::size_t count) {
  std::vector<std::pair<double, const Hypothesis*>> ranked;
  for (const Hypothesis& it : beam_)
    ranked.emplace_back(scale_ + std::log(it.chance()) + (options_.hotwords ? options_.hotwords->finish(it.state) : 0),
                        &it);
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
  std::vector<Result> results;
  for (const auto& [score, it] : std::span(ranked).first(std::min(count, ranked.size())))
    results.push_back({trace(it->likelier().last), score});
  reset();
  return results;
}

}  // namespace vocable::search
