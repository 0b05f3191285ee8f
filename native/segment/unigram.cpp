// The unigram model (Kudo, 2018): the best path through all pieces that match, by Viterbi.
//
// The references add scores along the whole span in floating point, so a near-tie inside a word can fall
// either way, depending on the total so far. A word is therefore solved alone together with its margin over
// the next best path, and that answer stands only as far into a span as rounding could not use up the margin.
// Past that, the span is run as the reference runs it, from the last place where the total is known.
#include <cmath>
#include <limits>

#include "errors.h"
#include "segment/cuts.h"
#include "segment/model.h"
#include "trie.h"

namespace vocable {

namespace {

constexpr double kUnknownPenalty = 10;
constexpr float kResetBeyond = 100000;  // sentencepiece 0.2.3 takes the running total back to 0 past this

template <class Real>
class Unigram final : public Model {
  static constexpr bool kAsSentencePiece = std::is_same_v<Real, float>;
  static constexpr Real kLowest = -std::numeric_limits<Real>::infinity();
  // tokenizers matches byte pieces by their spelling too.
  static constexpr Kinds kMatched = kAsSentencePiece ? Kinds{Kind::kNormal, Kind::kUserDefined}
                                                     : Kinds{Kind::kNormal, Kind::kUserDefined, Kind::kByte};

 public:
  Unigram(SharedVocabulary pieces, const std::vector<std::pair<Id, double>>& rescored, Id spelled_unknown)
      : pieces_(std::move(pieces)),
        spelled_unknown_(spelled_unknown),
        trie_(read_pieces(rescored), pieces_->on_bytes),
        cuts_(*pieces_, kMatched, false, spelled_unknown) {}

  const Vocabulary& pieces() const override { return *pieces_; }
  const Cuts* cuts() const override { return &cuts_; }

  Reach segment(std::string_view word, Work& work) const override {
    const Path path = viterbi(word, 0, work);
    // Each of the two paths rounds once for each unit, alone and in place, by at most half a unit in the
    // last place of the running total. That total grows by at most `steepest_` for each byte.
    const double most_total = path.margin / (double(2 * path.units + 4) * std::numeric_limits<Real>::epsilon());
    if (kAsSentencePiece && most_total > kResetBeyond + 2 * steepest_ * double(word.size())) return kAnywhere;
    const double most_bytes = most_total / steepest_;
    return most_bytes >= 0x1p31 ? kAnywhere
           : most_bytes >= 1    ? Reach(std::bit_width(std::uint32_t(most_bytes)) - 1)
                                : 0;
  }

  void segment_in_place(std::string_view text, std::uint32_t begin, Progress& progress, Work& work) const override {
    auto total = Real(progress.score);
    // Every path passes through `begin`, and through each cut before it.
    for (std::size_t done = progress.done; done < begin;) {
      std::size_t stop = std::min<std::size_t>(done + kStretch, begin);
      while (stop < begin && !(text[stop] == ' ' && cuts_.ends_word(&text[stop]))) ++stop;
      total = viterbi(text.substr(done, stop - done), total, work).total;
      done = stop;
    }
    progress = {std::uint32_t(text.size()), viterbi(text.substr(begin), total, work).total};
  }

  // Forward filtering, backward sampling: with the sum over all paths from each place to the end known,
  // each next piece is drawn in proportion to the paths that begin with it.
  void sample(std::string_view span, Sampler& sampler, Work& work) const override {
    const Steps steps = read_units(span, work);
    double* const log_rest = work.reals.resize(steps.count + 1);
    log_rest[steps.count] = 0;
    for (std::uint32_t i = steps.count; i-- > 0;) {
      work.poll_at(i);
      double peak = kLowest, sum = 0;
      for_each_edge(steps, i, [&](std::uint32_t end, Id, Real score) {
        const double weight = sampler.strength() * score + log_rest[end];
        sum = weight > peak ? sum * std::exp(peak - weight) + 1 : sum + std::exp(weight - peak);
        peak = std::max(peak, weight);
      });
      log_rest[i] = peak + std::log(sum);
    }
    work.pieces.clear();
    for (std::uint32_t i = 0, chosen_end = 0; i < steps.count; i = chosen_end) {
      double left = sampler.uniform();
      Id chosen = kNoId;
      for_each_edge(steps, i, [&](std::uint32_t end, Id id, Real score) {
        if (left < 0) return;
        left -= std::exp(sampler.strength() * score + log_rest[end] - log_rest[i]);
        chosen = id;
        chosen_end = end;
      });
      work.pieces.push_back({chosen, steps.offsets[i], steps.offsets[chosen_end]});
    }
  }

 private:
  static constexpr std::size_t kStretch = 4096;  // bytes; keeps the lattice in cache

  static constexpr std::uint32_t kWindow = 32, kMostDepth = 24;  // units

  struct Edge {
    Id id;
    float score;
    std::uint8_t begin, size;  // units
  };
  struct Steps {
    std::uint32_t* labels;   // of each unit, then 0
    std::uint32_t* offsets;  // bytes before each unit, then the size
    std::uint32_t count;
  };
  // The best path that ends at one place.
  struct Best {
    Real total;
    Real runner_up;
    Id id;
    std::uint32_t from;
  };
  struct Path {
    Real total;
    double margin;
    std::uint32_t units;
  };

  std::vector<Trie::Entry> read_pieces(const std::vector<std::pair<Id, double>>& rescored) {
    const Vocabulary& pieces = *pieces_;
    if (pieces.scores.size() != std::size_t(pieces.size())) throw FormatError("a unigram model needs scores");
    std::vector<double> scores = pieces.scores;
    for (const auto& [id, score] : rescored) scores.at(id) = score;
    std::vector<Trie::Entry> entries;
    entries.reserve(scores.size());
    double lowest = std::numeric_limits<double>::infinity();
    for (Id id = 0; id < pieces.size(); ++id) {
      if (!kMatched.has(pieces.kinds[id])) continue;
      if (std::abs(scores[id]) > 1e20)
        throw LimitError("token " + std::to_string(id) + " has a score past 1e20, which sums could not hold");
      entries.push_back({pieces[id], id, float(scores[id])});
      if (!kAsSentencePiece || pieces.kinds[id] == Kind::kNormal) lowest = std::min(lowest, scores[id]);
      longest_ = std::max(longest_, pieces[id].size());
      steepest_ = std::max(steepest_, std::abs(scores[id]) + kUnknownPenalty);
    }
    unknown_score_ = Real(std::isinf(lowest) ? 0 : lowest) - Real(kUnknownPenalty);
    if (!kAsSentencePiece) wide_scores_ = std::move(scores);
    return entries;
  }

  Steps read_units(std::string_view text, Work& work) const {
    std::uint32_t* const labels = work.words.resize(2 * text.size() + 2);
    Steps steps{labels, labels + text.size() + 1, 0};
    for (std::uint32_t at = 0; at < text.size(); ++steps.count) {
      const Trie::Unit unit = trie_.unit(&text[at]);
      steps.labels[steps.count] = unit.label;
      steps.offsets[steps.count] = at;
      at += unit.size;
    }
    steps.labels[steps.count] = 0;
    steps.offsets[steps.count] = std::uint32_t(text.size());
    return steps;
  }

  // Calls use(end, id, score) for each piece that starts at unit `begin`, or for the unit as unknown text.
  template <class Use>
  void for_each_edge(const Steps& steps, std::uint32_t begin, Use use) const {
    std::uint32_t node = trie_.child(Trie::kRoot, steps.labels[begin]);
    if (node == Trie::kNone || trie_[node].id == kNoId) use(begin + 1, kNoId, unknown_score_);
    for (std::uint32_t end = begin + 1; node != Trie::kNone; node = trie_.child(node, steps.labels[end++])) {
      const Trie::Node& found = trie_[node];
      if (found.id != kNoId) use(end, found.id, kAsSentencePiece ? found.score : Real(wide_scores_[found.id]));
    }
  }

  // What for_each_edge() gives for the first `count` units, in its order, and between them the prefixes that are
  // no piece, with no score. The walks advance together a unit at a time, with no branch on what they find,
  // so their cache misses overlap. Returns 0 if one is deeper than kMostDepth.
  std::size_t find_edges(const std::uint32_t* labels, std::uint32_t count, Edge* edges) const {
    struct Walk {
      std::uint32_t node, begin;
    };
    Walk walks[kWindow * kMostDepth + 1];
    std::uint32_t places[kWindow + 1];
    std::size_t done = 0, total = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      const std::uint32_t slot = trie_.slot(Trie::kRoot, labels[i]);
      walks[total++] = {trie_[slot].parent == Trie::kRoot ? slot : trie_.nowhere(), i};
      places[i + 1] = 1;
    }
    for (std::uint32_t depth = 1; done != total; ++depth) {
      if (depth == kMostDepth) return 0;
      // The loop below stores where its loads say, which makes each wait for the last, so they are asked for first.
      for (const Walk walk : std::span(walks + done, walks + total)) {
        prefetch(&trie_[trie_.slot(walk.node, labels[walk.begin + depth])]);
      }
      for (const std::size_t level_end = total; done != level_end; ++done) {
        const Walk walk = walks[done];
        const std::uint32_t slot = trie_.slot(walk.node, labels[walk.begin + depth]);
        const bool goes_on = trie_[slot].parent == walk.node;
        walks[total] = {slot, walk.begin};
        total += goes_on;
        places[walk.begin + 1] += goes_on;
      }
    }
    std::uint8_t sizes[kWindow] = {};
    places[0] = 0;
    for (std::uint32_t i = 0; i < count; ++i) places[i + 1] += places[i];
    for (const Walk walk : std::span(walks, total)) {
      const Trie::Node& node = trie_[walk.node];
      const std::uint8_t size = ++sizes[walk.begin];
      edges[places[walk.begin] + size - 1] = {node.id, node.score, std::uint8_t(walk.begin), size};
    }
    return total;
  }

  Path viterbi(std::string_view text, Real start, Work& work) const {
    const Steps steps = read_units(text, work);
    static_assert(sizeof(Best) % sizeof(double) == 0);
    Best* const best = reinterpret_cast<Best*>(work.reals.resize((steps.count + 1) * (sizeof(Best) / sizeof(double))));
    std::uninitialized_fill_n(best, steps.count + 1, Best{kLowest, kLowest, kNoId, 0});
    best[0].total = start;
    const auto relax = [best](std::uint32_t begin, std::uint32_t end, Id id, Real score) {
      Best& target = best[end];
      const Real total = score + best[begin].total;
      // Masks, not a branch: which path wins cannot be predicted. On a tie the earlier start stays.
      const std::uint32_t wins = 0u - std::uint32_t(total > target.total);
      const Real higher = total > target.total ? total : target.total,
                 lower = total < target.total ? total : target.total;
      target.runner_up = lower > target.runner_up ? lower : target.runner_up;
      target.total = higher;
      target.id = Id((std::uint32_t(id) & wins) | (std::uint32_t(target.id) & ~wins));
      target.from = (begin & wins) | (target.from & ~wins);
    };
    for (std::uint32_t first = 0; first < steps.count; first += kWindow) {
      work.poll_at(first);
      const std::uint32_t count = std::min(steps.count - first, kWindow);
      const bool may_reset =
          kAsSentencePiece && std::abs(best[first].total) + 2 * steepest_ * double(count + longest_) > kResetBeyond;
      Edge edges[kWindow * kMostDepth];
      const std::size_t found = may_reset ? 0 : find_edges(steps.labels + first, count, edges);
      for (const Edge& edge : std::span(edges, found)) {
        const bool is_unknown = edge.size == 1 && edge.id == kNoId;
        const Real score = is_unknown                             ? unknown_score_
                           : kAsSentencePiece || edge.id == kNoId ? edge.score
                                                                  : Real(wide_scores_[edge.id]);
        relax(first + edge.begin, first + edge.begin + edge.size, edge.id, score);
      }
      for (std::uint32_t i = first; found == 0 && i < first + count; ++i) {
        if (kAsSentencePiece && std::abs(best[i].total) > kResetBeyond) reset(best + i, steps.count - i);
        for_each_edge(steps, i, [&](std::uint32_t end, Id id, Real score) { relax(i, end, id, score); });
      }
    }
    Path path{best[steps.count].total, std::numeric_limits<double>::infinity(), steps.count};
    work.pieces.clear();
    for (std::uint32_t end = steps.count; end != 0; end = best[end].from) {
      path.margin = std::min(path.margin, double(best[end].total) - double(best[end].runner_up));
      work.pieces.push_back({best[end].id, steps.offsets[best[end].from], steps.offsets[end]});
    }
    std::reverse(work.pieces.begin(), work.pieces.end());
    if (!kAsSentencePiece) fuse_spelled_unknown(work.pieces);
    return path;
  }

  // tokenizers matches the unknown piece by its spelling too. Beside other unknown text, it is part of that.
  void fuse_spelled_unknown(Buffer<Piece>& pieces) const {
    const auto is_unknown = [&](const Piece& piece) { return piece.id == kNoId || piece.id == spelled_unknown_; };
    for (std::size_t i = 1; i < pieces.size(); ++i) {
      if (is_unknown(pieces[i]) && is_unknown(pieces[i - 1])) pieces[i].id = pieces[i - 1].id = kNoId;
    }
  }

  void reset(Best* here, std::uint32_t units_left) const {
    const Real offset = here->total;
    for (std::size_t i = 0; i <= std::min<std::size_t>(units_left, longest_); ++i) {
      here[i].total -= offset;
      here[i].runner_up -= offset;
    }
  }

  SharedVocabulary pieces_;
  Id spelled_unknown_;
  Real unknown_score_ = 0;
  double steepest_ = kUnknownPenalty;  // no piece's score is further from 0
  std::size_t longest_ = 1;            // bytes
  std::vector<double> wide_scores_;
  Trie trie_;
  Cuts cuts_;
};

}  // namespace

std::unique_ptr<Model> make_sentencepiece_unigram(SharedVocabulary pieces,
                                                  const std::vector<std::pair<Id, double>>& rescored) {
  return std::make_unique<Unigram<float>>(std::move(pieces), rescored, kNoId);
}

std::unique_ptr<Model> make_tokenizers_unigram(SharedVocabulary pieces, Id unknown) {
  if (unknown != kNoId) pieces->check(unknown, "the unknown token");
  return std::make_unique<Unigram<double>>(std::move(pieces), std::vector<std::pair<Id, double>>{}, unknown);
}

}  // namespace vocable
