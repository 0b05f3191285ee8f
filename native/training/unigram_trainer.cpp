#include "training/unigram_trainer.h"

#include <cmath>
#include <numeric>
#include <tuple>

#include "training/interrupt_poller.h"
#include "training/lattice.h"
#include "training/seeds.h"

namespace vocable::training {
namespace {

constexpr double kShrink = 0.75;       // the share of the pieces that a round keeps
constexpr double kLastShrink = 0.85;   // within twice the goal, where each choice matters more
constexpr double kTokenCost = 15;      // in nats; pruning by likelihood alone needs more tokens for unseen text
constexpr double kLeastCount = 0.25;   // so that no score is infinite
constexpr double kUnusedCount = 0.5;   // pieces expected less often go at once
constexpr double kSplitMargin = 0.01;  // far above float32 rounding, in which scores are stored and added

double digamma(double x) {
  double above = 0, below = 1;  // the sum of 1 / x, as one fraction
  for (; x < 8; x += 1) above = above * x + below, below *= x;
  const double square = 1 / (x * x);
  return std::log(x) - 0.5 / x - square * (1.0 / 12 - square * (1.0 / 120 - square / 252)) - above / below;
}

// Appends the piece, unless it has a unit outside the alphabet.
bool append_piece(const Alphabet& alphabet, std::string_view text, Buffer<Symbol>& pieces) {
  const std::size_t start = pieces.size();
  alphabet.spell(text, pieces);
  if (text.empty() || std::find(pieces.begin() + start, pieces.end(), kEnd) != pieces.end()) {
    pieces.resize(start);
    return false;
  }
  pieces.push_back(kEnd);
  return true;
}

std::string text_of(std::span<const Symbol> symbols, const Alphabet& alphabet) {
  std::string text;
  for (const Symbol symbol : symbols) text += alphabet.texts()[symbol];
  return text;
}

// Pieces come in three groups: the fixed ones, the other single symbols, and those that may be pruned.
struct Start {
  Buffer<Symbol> pieces;
  std::vector<double> fixed_scores;
  std::vector<double> counts;  // a first guess, for every piece
  std::size_t required = 0;    // the first two groups
};

Start choose_start(const Words& words, const Alphabet& alphabet, const ScoredPieces& fixed, const Goal& goal,
                   std::size_t seeds, Interrupt& interrupt) {
  Start start;
  std::unordered_set<std::string_view> taken;
  for (const auto& [text, score] : fixed) {
    if (taken.insert(text).second && append_piece(alphabet, text, start.pieces)) start.fixed_scores.push_back(score);
  }
  start.counts.resize(start.fixed_scores.size());

  std::vector<Count> symbol_counts(alphabet.texts().size());
  CountCursor counts(words);
  InterruptPoller poller(interrupt);
  for (Position at = 0; at < words.symbols.size(); ++at, poller.step()) {
    if (words.symbols[at] != kEnd) symbol_counts[words.symbols[at]] += counts.at(at);
  }
  for (Symbol symbol = 0; symbol < symbol_counts.size(); ++symbol) {
    if (taken.contains(alphabet.texts()[symbol])) continue;
    append_piece(alphabet, alphabet.texts()[symbol], start.pieces);
    start.counts.push_back(double(symbol_counts[symbol]));
  }
  start.required = start.counts.size();

  const std::size_t most = std::max(seeds, goal.pieces) + taken.size() + goal.reserved.size();
  std::vector<bool> opens_barred(symbol_counts.size());  // so that few seeds need to be written out
  const auto bar = [&](std::string_view text) {
    Buffer<Symbol> spelled;
    if (append_piece(alphabet, text, spelled)) opens_barred[spelled[0]] = true;
  };
  std::ranges::for_each(taken, bar);
  std::ranges::for_each(goal.reserved, bar);
  for (const Seed& seed : find_seeds(words, symbol_counts.size(), goal.longest, most, goal.threads, interrupt)) {
    const auto symbols = words.symbols.view().subspan(seed.at, seed.length);
    if (opens_barred[symbols[0]]) {
      const std::string text = text_of(symbols, alphabet);
      if (taken.contains(text) || goal.reserved.contains(text)) continue;
    }
    start.pieces.append(symbols.data(), symbols.size());
    start.pieces.push_back(kEnd);
    start.counts.push_back(double(seed.coverage));
  }
  return start;
}

// The M-step. Digamma in place of the logarithm is a sparse prior: it starves the pieces that are hardly used.
void maximize(Lattice& lattice, const std::vector<double>& counts, std::size_t fixed, unsigned threads,
              Interrupt& interrupt) {
  const double total = digamma(std::accumulate(counts.begin(), counts.end(), 1.0));
  each_block(lattice.size() - fixed, threads, interrupt, [&](std::size_t first, std::size_t end) {
    for (auto piece = PieceId(fixed + first); piece < fixed + end; ++piece)
      lattice.set_score(piece, digamma(std::max(counts[piece], kLeastCount)) - total);
  });
}

// What it would cost, in log-likelihood and in tokens, if each piece's uses went to its best split.
std::vector<double> losses(const Lattice& lattice, const std::vector<double>& counts, std::size_t required,
                           unsigned threads, Interrupt& interrupt) {
  const double total = std::accumulate(counts.begin(), counts.end(), 1.0);
  std::vector<double> lost(lattice.size());
  each_block(lattice.size() - required, threads, interrupt, [&](std::size_t first, std::size_t end) {
    Lattice::Split split;
    for (auto piece = PieceId(required + first); piece < required + end; ++piece) {
      const double count = std::max(counts[piece], 1e-9);
      lattice.best_split(piece, split);
      const double new_total = total + count * double(split.pieces.size() - 1);
      double loss = std::log(count / total) + kTokenCost * double(split.pieces.size() - 1);
      for (const PieceId part : split.pieces) loss -= std::log((counts[part] + count) / new_total);
      lost[piece] = count * loss;
    }
  });
  return lost;
}

void prune(Lattice& lattice, const std::vector<double>& counts, std::size_t required, const Goal& goal,
           Interrupt& interrupt) {
  std::vector<PieceId> order(lattice.size() - required);
  std::iota(order.begin(), order.end(), PieceId(required));
  const auto is_used = [&](PieceId piece) { return counts[piece] >= kUnusedCount; };
  const auto used = std::size_t(std::count_if(order.begin(), order.end(), is_used));
  const auto share = std::size_t(double(order.size()) * (order.size() > 2 * goal.pieces ? kShrink : kLastShrink));
  const std::size_t size = std::max(goal.pieces, std::min(used, share));
  if (size == used) {
    std::partition(order.begin(), order.end(), is_used);
  } else {
    const std::vector<double> lost = losses(lattice, counts, required, goal.threads, interrupt);
    std::nth_element(order.begin(), order.begin() + std::ptrdiff_t(size), order.end(), [&](PieceId a, PieceId b) {
      return std::tuple(is_used(a), lost[a], b) > std::tuple(is_used(b), lost[b], a);
    });
  }
  std::vector<bool> kept(lattice.size(), true);
  for (std::size_t i = size; i < order.size(); ++i) kept[order[i]] = false;
  lattice.keep(kept);
}

// Shortest first, since raising a piece can only hide longer ones.
void raise_hidden_pieces(Lattice& lattice, std::size_t required) {
  std::vector<PieceId> order(lattice.size() - required);
  std::iota(order.begin(), order.end(), PieceId(required));
  std::stable_sort(order.begin(), order.end(),
                   [&](PieceId a, PieceId b) { return lattice.length(a) < lattice.length(b); });
  Lattice::Split split;
  for (const PieceId piece : order) {
    lattice.best_split(piece, split);
    lattice.set_score(piece, std::max(lattice.score(piece), split.score + kSplitMargin));
  }
}

}  // namespace

ScoredPieces train_unigram(Words words, const Alphabet& alphabet, const ScoredPieces& fixed, const Goal& goal,
                           std::size_t seeds, Interrupt& interrupt) {
  Start start = choose_start(words, alphabet, fixed, goal, seeds, interrupt);
  goal.progress(0.1);
  Lattice lattice(std::move(words), std::move(start.pieces), goal.threads, interrupt);
  goal.progress(0.3);
  const std::size_t fixed_count = start.fixed_scores.size(), final_size = start.required + goal.pieces;
  for (PieceId piece = 0; piece < fixed_count; ++piece) lattice.set_score(piece, start.fixed_scores[piece]);
  const double distance = std::log(double(lattice.size()) / double(final_size));

  // Prunes the pieces from `spared` on down to the goal, and returns every piece's expected count.
  const auto shrink = [&](std::vector<double> counts, std::size_t spared) {
    maximize(lattice, counts, fixed_count, goal.threads, interrupt);
    const auto em_step = [&] {
      counts = lattice.expected_counts();
      maximize(lattice, counts, fixed_count, goal.threads, interrupt);
    };
    // A first guess and the last scores get two steps. Between two prunings a second one saves no tokens.
    for (bool is_first = true;; is_first = false) {
      const bool is_last = lattice.size() <= spared + goal.pieces;
      if (is_first || is_last) em_step();
      em_step();
      if (is_last) return counts;
      prune(lattice, counts, spared, goal, interrupt);
      goal.progress(1 - 0.7 * std::log(double(lattice.size()) / double(final_size)) / distance);
    }
  };
  // While every word is a piece, a stem that many share looks useless, and pruning is for ever. So the most
  // frequent seeds are spared until the rest are few, and then start afresh.
  const std::size_t spared = std::min(lattice.size(), start.required + goal.pieces);
  std::vector<double> counts = shrink(start.counts, spared);
  for (auto piece = PieceId(start.required); piece < spared; ++piece) {
    counts[piece] = std::max(counts[piece], start.counts[piece] / lattice.length(piece));
  }
  shrink(std::move(counts), start.required);
  raise_hidden_pieces(lattice, start.required);

  ScoredPieces learned;
  for (auto piece = PieceId(fixed_count); piece < lattice.size(); ++piece) {
    learned.emplace_back(text_of(lattice.symbols(piece), alphabet), lattice.score(piece));
  }
  return learned;
}

std::vector<double> expected_counts(Words words, const Alphabet& alphabet, const ScoredPieces& pieces, unsigned threads,
                                    Interrupt& interrupt) {
  Buffer<Symbol> spelled;
  std::unordered_set<std::string_view> texts;
  for (const auto& [text, score] : pieces) {
    if (!texts.insert(text).second || !append_piece(alphabet, text, spelled)) {
      throw FormatError("pieces must be distinct, and written in the alphabet");
    }
  }
  for (const std::string& symbol : alphabet.texts()) {
    if (!texts.contains(symbol)) throw FormatError("every symbol must be a piece");
  }
  Lattice lattice(std::move(words), std::move(spelled), threads, interrupt);
  for (PieceId piece = 0; piece < pieces.size(); ++piece) lattice.set_score(piece, pieces[piece].second);
  return lattice.expected_counts();
}

}  // namespace vocable::training
