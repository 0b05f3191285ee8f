// The unigram model (Kudo, 2018): the best path through all pieces that match, by Viterbi.
//
// The references add scores along the whole pre-token in floating point, so a near-tie inside a word can fall
// either way, depending on the total so far. A word is therefore segmented alone together with its margin over
// the next best path, and that result is valid only as far into a pre-token as rounding could not use up the margin.
// Past that, the pre-token is run as the reference runs it, from the last place where the total is known.
#include <cmath>
#include <limits>

#include "base/errors.h"
#include "segment/boundaries.h"
#include "segment/model.h"
#include "text/trie.h"

namespace vocable {

namespace {

constexpr double kUnknownPenalty = 10;
constexpr float kResetBeyond = 100000;  // sentencepiece 0.2.3 takes the running total back to 0 past this

template <spec::Unigram::Arithmetic kArithmetic>
class Unigram final : public Model {
  static constexpr bool kAsSentencePiece = kArithmetic != spec::Unigram::kTokenizers;
  static constexpr bool kResets = kArithmetic == spec::Unigram::kSentencePiece;
  // Up to 0.2.1 a candidate is summed in double, and compared with the best so far, which was rounded to float.
  static constexpr bool kSumsWide = kArithmetic == spec::Unigram::kSentencePiece021;
  using Real = std::conditional_t<kAsSentencePiece, float, double>;
  static constexpr Real kLowest = -std::numeric_limits<Real>::infinity();
  // tokenizers matches byte pieces by their spelling too.
  static constexpr Kinds kMatched = kAsSentencePiece ? Kinds{Kind::kNormal, Kind::kUserDefined}
                                                     : Kinds{Kind::kNormal, Kind::kUserDefined, Kind::kByte};

 public:
  Unigram(SharedVocabulary pieces, Id spelled_unknown, bool compact, TableReader* stored)
      : pieces_(std::move(pieces)),
        spelled_unknown_(spelled_unknown),
        trie_(read_pieces(compact, stored)),
        boundaries_(stored ? Boundaries(*stored) : Boundaries(*pieces_, kMatched, false, spelled_unknown)) {
    traits_.is_always_valid = false;
    traits_.interleaves = !may_reset(0, kWindow);
  }

  const Vocabulary& pieces() const override { return *pieces_; }
  const Boundaries* boundaries() const override { return &boundaries_; }
  void save(TableWriter& out) const override { trie_.save(out), boundaries_.save(out); }

  ValidLog2 segment(std::string_view word, ModelScratch& scratch) const override {
    return validity(viterbi(word, 0, scratch), word.size());
  }

  // The trie is walked for a window of several words at once.
  void segment_interleaved(std::span<PendingWord> words, ModelScratch& scratch) const override {
    Id* out = scratch.pending_ids.resize(words.size() * kWindow);
    while (!words.empty()) {
      std::uint32_t labels[kWindow + 1], ends[PendingWord::kMaxCount], count = 0;
      std::size_t taken = 0;
      for (; taken < words.size(); ++taken) {
        const std::string_view word = words[taken].word.size() < kWindow ? words[taken].word : "";
        if (count + word.size() >= kWindow) break;
        for (std::size_t at = 0; at < word.size();) {
          const Trie::Unit unit = trie_.unit(&word[at]);
          labels[count++] = unit.label;
          at += unit.size;
        }
        ends[taken] = count;
        labels[count++] = 0;  // which no piece crosses
      }
      labels[count] = 0;
      out = solve_window(labels, {ends, taken}, words.data(), out);
      words = words.subspan(taken);
    }
  }

  void segment_in_place(std::string_view text, std::uint32_t begin, Progress& progress,
                        ModelScratch& scratch) const override {
    auto total = Real(progress.score);
    // Every path passes through `begin`, and through each boundary before it.
    for (std::size_t done = progress.done; done < begin;) {
      std::size_t stop = std::min<std::size_t>(done + kChunkBytes, begin);
      while (stop < begin && !(text[stop] == ' ' && boundaries_.ends_word(&text[stop]))) ++stop;
      total = viterbi(text.substr(done, stop - done), total, scratch).total;
      done = stop;
    }
    progress = {std::uint32_t(text.size()), viterbi(text.substr(begin), total, scratch).total};
  }

  // Forward filtering, backward sampling: with the sum over all paths from each place to the end known,
  // each next piece is drawn in proportion to the paths that begin with it.
  void sample(std::string_view span, Sampler& sampler, ModelScratch& scratch) const override {
    const Units units = read_units(span, scratch);
    double* const log_rest = scratch.reals.resize(units.count + 1);
    log_rest[units.count] = 0;
    for (std::uint32_t i = units.count; i-- > 0;) {
      scratch.poll_at(i);
      double peak = kLowest, sum = 0;
      for_each_edge(units, i, [&](std::uint32_t end, Id, Real score) {
        const double weight = sampler.strength() * score + log_rest[end];
        sum = weight > peak ? sum * std::exp(peak - weight) + 1 : sum + std::exp(weight - peak);
        peak = std::max(peak, weight);
      });
      log_rest[i] = peak + std::log(sum);
    }
    scratch.pieces.clear();
    for (std::uint32_t i = 0, chosen_end = 0; i < units.count; i = chosen_end) {
      double left = sampler.uniform();
      Id chosen = kNoId;
      for_each_edge(units, i, [&](std::uint32_t end, Id id, Real score) {
        if (left < 0) return;
        left -= std::exp(sampler.strength() * score + log_rest[end] - log_rest[i]);
        chosen = id;
        chosen_end = end;
      });
      scratch.pieces.push_back({chosen, units.offsets[i], units.offsets[chosen_end]});
    }
  }

 private:
  static constexpr std::size_t kChunkBytes = 4096;  // bytes; keeps the lattice in cache

  static constexpr std::uint32_t kWindow = 192;  // units
  static constexpr std::size_t kMaxEdges = 8 * kWindow;

  struct Edge {
    Id id;
    float score;
    std::uint8_t begin, size;  // units
  };
  struct Units {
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

  ValidLog2 validity(const Path& path, std::size_t bytes) const {
    // Each of the two paths rounds once for each unit, alone and in place, by at most half a unit in the
    // last place of the running total. That total grows by at most `max_abs_score_` for each byte.
    const double most_total = path.margin / (double(2 * path.units + 4) * std::numeric_limits<Real>::epsilon());
    if (kResets && most_total > kResetBeyond + 2 * max_abs_score_ * double(bytes)) return kAlwaysValid;
    const double most_bytes = most_total / max_abs_score_;
    return most_bytes >= 0x1p31 ? kAlwaysValid
           : most_bytes >= 1    ? ValidLog2(std::bit_width(std::uint32_t(most_bytes)) - 1)
                                : 0;
  }

  bool may_reset(Real total, std::size_t units) const {
    return kResets && std::abs(total) + 2 * max_abs_score_ * double(units + longest_) > kResetBeyond;
  }

  Trie read_pieces(bool compact, TableReader* stored) {
    const Vocabulary& pieces = *pieces_;
    if (pieces.scores.size() != std::size_t(pieces.size())) throw FormatError("a unigram model needs scores");
    std::vector<double> scores = pieces.scores;
    std::vector<Trie::Entry> entries;
    entries.reserve(stored ? 0 : scores.size());
    float highest = std::numeric_limits<float>::min();  // which is just over 0, as in 0.2.1
    for (Id id = 0; kSumsWide && id < pieces.size(); ++id) {
      if (pieces.kinds[id] == Kind::kNormal) highest = std::max(highest, float(std::min(scores[id], 1e20)));
    }
    double lowest = std::numeric_limits<double>::infinity();
    for (Id id = 0; id < pieces.size(); ++id) {
      if (!kMatched.has(pieces.kinds[id])) {
        scores[id] = 0;  // only a forged table could lead here
        continue;
      }
      if (kAsSentencePiece && pieces.kinds[id] == Kind::kUserDefined) {
        // sentencepiece scores it by its bytes, as the file spells it.
        const std::string spelled = compact ? swap_space_mark(pieces[id]) : pieces.spelled(id);
        scores[id] = kSumsWide ? float(spelled.size()) * highest - 0.1 : 0.1 * (double(spelled.size()) - 1);
      }
      if (std::abs(scores[id]) > 1e20)
        throw LimitError("token " + std::to_string(id) + " has a score past 1e20, which sums could not hold");
      if (!stored) entries.push_back({pieces[id], id, float(scores[id])});
      if (!kAsSentencePiece || pieces.kinds[id] == Kind::kNormal) lowest = std::min(lowest, scores[id]);
      longest_ = std::max(longest_, pieces[id].size());
      max_abs_score_ = std::max(max_abs_score_, std::abs(scores[id]) + kUnknownPenalty);
    }
    unknown_score_ = Real(std::isinf(lowest) ? 0 : lowest) - Real(kUnknownPenalty);
    Trie trie = stored ? Trie(*stored, pieces.on_bytes(), pieces.size()) : Trie(entries, pieces.on_bytes());
    if (!kResets) wide_scores_ = std::move(scores);
    return trie;
  }

  Units read_units(std::string_view text, ModelScratch& scratch) const {
    std::uint32_t* const labels = scratch.words.resize(2 * text.size() + 2);
    Units units{labels, labels + text.size() + 1, 0};
    for (std::uint32_t at = 0; at < text.size(); ++units.count) {
      const Trie::Unit unit = trie_.unit(&text[at]);
      units.labels[units.count] = unit.label;
      units.offsets[units.count] = at;
      at += unit.size;
    }
    units.labels[units.count] = 0;
    units.offsets[units.count] = std::uint32_t(text.size());
    return units;
  }

  // Calls use(end, id, score) for each piece that starts at unit `begin`, or for the unit as unknown text.
  template <class Use>
  void for_each_edge(const Units& units, std::uint32_t begin, Use use) const {
    std::uint32_t node = trie_.child(Trie::kRoot, units.labels[begin]);
    if (node == Trie::kNone || trie_[node].id == kNoId) use(begin + 1, kNoId, unknown_score_);
    for (std::uint32_t end = begin + 1; node != Trie::kNone; node = trie_.child(node, units.labels[end++])) {
      const Trie::Node& found = trie_[node];
      if (found.id != kNoId) use(end, found.id, kAsSentencePiece ? found.score : Real(wide_scores_[found.id]));
    }
  }

  // What for_each_edge() gives for the first `count` units, in its order, and between them the prefixes that are
  // no piece, with no score. The walks advance together a unit at a time, with no branch on what they find,
  // so their cache misses overlap. Returns 0 if there could be over kMaxEdges.
  std::size_t find_edges(const std::uint32_t* labels, std::uint32_t count, Edge* edges) const {
    struct Walk {
      std::uint32_t node, begin;
    };
    Walk walks[kMaxEdges + 1];
    std::uint32_t first_edges[kWindow + 1];
    std::size_t done = 0, total = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      const std::uint32_t slot = trie_.slot(Trie::kRoot, labels[i]);
      walks[total++] = {trie_[slot].parent == Trie::kRoot ? slot : trie_.dead_end(), i};
      first_edges[i + 1] = 1;
    }
    for (std::uint32_t depth = 1; done != total; ++depth) {
      if (2 * total - done > kMaxEdges || depth == 255) return 0;
      // The loop below stores where its loads say, which makes each wait for the last, so they are prefetched.
      for (const Walk walk : std::span(walks + done, walks + total)) {
        prefetch(&trie_[trie_.slot(walk.node, labels[walk.begin + depth])]);
      }
      for (const std::size_t level_end = total; done != level_end; ++done) {
        const Walk walk = walks[done];
        const std::uint32_t slot = trie_.slot(walk.node, labels[walk.begin + depth]);
        const bool goes_on = trie_[slot].parent == walk.node;
        walks[total] = {slot, walk.begin};
        total += goes_on;
        first_edges[walk.begin + 1] += goes_on;
      }
    }
    std::uint8_t sizes[kWindow] = {};
    first_edges[0] = 0;
    for (std::uint32_t i = 0; i < count; ++i) first_edges[i + 1] += first_edges[i];
    for (const Walk walk : std::span(walks, total)) {
      const Trie::Node& node = trie_[walk.node];
      const std::uint8_t size = ++sizes[walk.begin];
      edges[first_edges[walk.begin] + size - 1] = {node.id, node.score, std::uint8_t(walk.begin), size};
    }
    return total;
  }

  void relax(Best* best, std::uint32_t begin, std::uint32_t end, Id id, Real score) const {
    Best& target = best[end];
    const auto sum =
        kSumsWide && id != kNoId ? wide_scores_[id] + best[begin].total : double(score + best[begin].total);
    const Real total = kSumsWide ? Real(sum) : score + best[begin].total;
    // Masks, not a branch: which path wins cannot be predicted. On a tie the earlier start stays.
    const std::uint32_t wins = 0u - std::uint32_t(kSumsWide ? sum > target.total : total > target.total);
    const Real higher = total > target.total ? total : target.total,
               lower = total < target.total ? total : target.total;
    target.runner_up = lower > target.runner_up ? lower : target.runner_up;
    target.total = higher;
    target.id = Id((std::uint32_t(id) & wins) | (std::uint32_t(target.id) & ~wins));
    target.from = (begin & wins) | (target.from & ~wins);
  }

  void relax(Best* best, std::uint32_t first, const Edge& edge) const {
    const bool is_unknown = edge.size == 1 && edge.id == kNoId;
    const Real score = is_unknown                             ? unknown_score_
                       : kAsSentencePiece || edge.id == kNoId ? edge.score
                                                              : Real(wide_scores_[edge.id]);
    relax(best, first + edge.begin, first + edge.begin + edge.size, edge.id, score);
  }

  // Viterbi for each of the words whose labels stop at `ends`. Writes their ids from `out` on, and returns the end.
  Id* solve_window(const std::uint32_t* labels, std::span<const std::uint32_t> ends, PendingWord* word, Id* out) const {
    Edge edges[kMaxEdges];
    const std::size_t found = find_edges(labels, ends.back() + 1, edges);
    if (found == 0) return out;
    Best best[kWindow + 2];
    std::fill_n(best, ends.back() + 2, Best{kLowest, kLowest, kNoId, 0});
    const Edge* edge = edges;
    for (std::uint32_t begin = 0; const std::uint32_t end : ends) {
      best[begin].total = 0;
      for (; edge->begin != end; ++edge) relax(best, 0, *edge);
      ++edge;
      Path path{0, std::numeric_limits<double>::infinity(), end - begin};
      Id *const last = out += end - begin, *first = last;
      bool is_known = true;
      for (std::uint32_t at = end; at != begin; at = best[at].from) {
        path.margin = std::min(path.margin, double(best[at].total) - double(best[at].runner_up));
        *--first = best[at].id;
        is_known &= (*first != kNoId) & (*first != spelled_unknown_);
      }
      if (is_known) *word = {word->word, {first, last}, validity(path, word->word.size())};
      ++word;
      begin = end + 1;
    }
    return out;
  }

  Path viterbi(std::string_view text, Real start, ModelScratch& scratch) const {
    const Units units = read_units(text, scratch);
    static_assert(sizeof(Best) % sizeof(double) == 0);
    Best* const best =
        reinterpret_cast<Best*>(scratch.reals.resize((units.count + 1) * (sizeof(Best) / sizeof(double))));
    std::uninitialized_fill_n(best, units.count + 1, Best{kLowest, kLowest, kNoId, 0});
    best[0].total = start;
    for (std::uint32_t first = 0; first < units.count; first += kWindow) {
      scratch.poll_at(first / kWindow * 256);
      const std::uint32_t count = std::min(units.count - first, kWindow);
      Edge edges[kMaxEdges];
      const std::size_t found =
          may_reset(best[first].total, count) ? 0 : find_edges(units.labels + first, count, edges);
      for (const Edge& edge : std::span(edges, found)) relax(best, first, edge);
      for (std::uint32_t i = first; found == 0 && i < first + count; ++i) {
        if (kResets && std::abs(best[i].total) > kResetBeyond) reset(best + i, units.count - i);
        for_each_edge(units, i, [&](std::uint32_t end, Id id, Real score) { relax(best, i, end, id, score); });
      }
    }
    Path path{best[units.count].total, std::numeric_limits<double>::infinity(), units.count};
    scratch.pieces.clear();
    for (std::uint32_t end = units.count; end != 0; end = best[end].from) {
      path.margin = std::min(path.margin, double(best[end].total) - double(best[end].runner_up));
      scratch.pieces.push_back({best[end].id, units.offsets[best[end].from], units.offsets[end]});
    }
    std::reverse(scratch.pieces.begin(), scratch.pieces.end());
    if (!kAsSentencePiece) fuse_spelled_unknown(scratch.pieces);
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
  double max_abs_score_ = kUnknownPenalty;  // no piece's score is further from 0
  std::size_t longest_ = 1;                 // bytes
  std::vector<double> wide_scores_;
  Trie trie_;
  Boundaries boundaries_;
};

}  // namespace

std::unique_ptr<Model> make_unigram(SharedVocabulary pieces, const spec::Unigram& options, Id unknown, bool compact,
                                    TableReader* stored) {
  using Options = spec::Unigram;
  if (options.arithmetic == Options::kTokenizers)
    return std::make_unique<Unigram<Options::kTokenizers>>(std::move(pieces), unknown, compact, stored);
  if (options.arithmetic == Options::kSentencePiece021)
    return std::make_unique<Unigram<Options::kSentencePiece021>>(std::move(pieces), kNoId, compact, stored);
  return std::make_unique<Unigram<Options::kSentencePiece>>(std::move(pieces), kNoId, compact, stored);
}

}  // namespace vocable
