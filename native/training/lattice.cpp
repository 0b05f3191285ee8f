#include "training/lattice.h"

#include <cmath>
#include <limits>

#include "training/pacer.h"
#include "training/pair_map.h"

namespace vocable::training {
namespace {

constexpr Position kChunkSymbols = 1 << 14;
constexpr double kNever = -std::numeric_limits<double>::infinity();

double log_add(double a, double b) {
  if (a < b) std::swap(a, b);
  return b - a < -40 ? a : a + std::log1p(std::exp(b - a));
}

}  // namespace

struct Lattice::Sums {
  std::vector<std::int64_t> counts;
  std::vector<double> forward, backward;
};

Lattice::Lattice(Words words, Buffer<Symbol> pieces, unsigned threads, Interrupt& interrupt)
    : words_(std::move(words)), spellings_(std::move(pieces)), threads_(threads), interrupt_(interrupt) {
  for (Position at = 0, start = 0; at < spellings_.size(); ++at) {
    if (spellings_[at] != kEnd) continue;
    starts_.push_back(start);
    pieces_.push_back({1, kNone, at - start});
    start = at + 1;
  }
  scores_.resize(size());
  const Symbol *first = words_.symbols.begin(), *last = words_.symbols.end() - 1;
  for (const Symbol* at = first; at != last;
       at = std::find(at + std::min<std::ptrdiff_t>(kChunkSymbols, last - at), last, kEnd)) {
    chunks_.push_back(Position(at + 1 - first));
  }
  chunks_.push_back(Position(words_.symbols.size()));
  match_all();
}

void Lattice::each_chunk(const std::function<void(Position, Position, unsigned)>& work) const {
  parallel_for(chunks_.size() - 1, threads_, interrupt_, [&](std::size_t chunk, unsigned thread) {
    work(chunks_[chunk], chunks_[chunk + 1], thread);
    interrupt_.poll();
  });
}

void Lattice::match_all() {
  PairMap children;
  std::vector<PieceId> piece_at_node{kNone};
  Pacer pacer(interrupt_);
  for (PieceId piece = 0; piece < size(); ++piece) {
    std::uint32_t node = 0;
    for (const Symbol symbol : symbols(piece)) {
      node = children.insert(node, symbol, std::uint32_t(piece_at_node.size()));
      if (node == piece_at_node.size()) piece_at_node.push_back(kNone);
      pacer.step();
    }
    piece_at_node[node] = piece;
  }
  const auto longest_match = [&](const Symbol* at, std::uint32_t most = ~0u) {
    PieceId found = kNone;
    for (std::uint32_t node = 0; most-- > 0 && (node = children.find(node, *at++)) != PairMap::kAbsent;) {
      if (piece_at_node[node] != kNone) found = piece_at_node[node];
    }
    return found;
  };
  inner_.resize(spellings_.size());
  parallel_for((size() + 1023) / 1024, threads_, interrupt_, [&](std::size_t block, unsigned) {
    for (auto piece = PieceId(block * 1024); piece < std::min(size(), (block + 1) * 1024); ++piece) {
      pieces_[piece].prefix = longest_match(symbols(piece).data(), length(piece) - 1);
      for (Position at = starts_[piece]; at <= starts_[piece] + length(piece); ++at) {
        inner_[at] = longest_match(&spellings_[at]);
      }
    }
    interrupt_.poll();
  });
  each_chunk([&](Position begin, Position end, unsigned) {
    Pacer own_pacer(interrupt_);
    for (Position at = begin; at < end; ++at, own_pacer.step()) words_.symbols[at] = longest_match(&words_.symbols[at]);
  });
}

void Lattice::set_score(PieceId piece, double log_probability) {
  scores_[piece] = log_probability;
  pieces_[piece].probability = std::exp(log_probability);
}

std::vector<double> Lattice::expected_counts() const {
  double most = 1;  // that any count can be
  Position start = 0;
  for (const auto& run : words_.runs) most += double(run.count) * double(run.end - std::exchange(start, run.end));
  const double unit = std::ldexp(1.0, 61 - std::ilogb(most));

  std::vector<Sums> sums(threads_);
  each_chunk([&](Position begin, Position end, unsigned thread) {
    sums[thread].counts.resize(size());
    CountCursor counts(words_);
    for (Position at = begin, stop; at < end; at = stop + 1) {
      for (stop = at; words_.symbols[stop] != kNone;) ++stop;
      const auto word = words_.symbols.view().subspan(at, stop - at);
      const double weight = double(counts.at(at)) * unit;
      if (!add_word(word, weight, sums[thread])) add_unlikely_word(word, weight, sums[thread]);
    }
  });
  std::vector<double> expected(size());
  for (PieceId piece = 0; piece < size(); ++piece) {
    std::int64_t total = 0;
    for (const Sums& own : sums) total += own.counts.empty() ? 0 : own.counts[piece];
    expected[piece] = double(total) / unit;
  }
  return expected;
}

// Forward-backward on plain probabilities. Gives up on a word whose probability is near the end of a double's range.
bool Lattice::add_word(std::span<const PieceId> word, double weight, Sums& sums) const {
  if (word.size() > 1024) return false;
  if (sums.backward.size() <= word.size()) sums.forward = sums.backward = std::vector<double>(word.size() + 1);
  double *forward = sums.forward.data(), *backward = sums.backward.data();
  backward[word.size()] = 1;
  for (std::size_t at = word.size(); at-- > 0;) {
    double sum = 0;
    for (PieceId id = word[at]; id != kNone; id = pieces_[id].prefix) {
      sum += pieces_[id].probability * backward[at + pieces_[id].length];
    }
    backward[at] = sum;
    forward[at + 1] = 0;
  }
  if (!(backward[0] > 1e-250 && backward[0] < 1e250)) return false;
  forward[0] = weight / backward[0];
  for (std::size_t at = 0; at < word.size(); ++at) {
    for (PieceId id = word[at]; id != kNone; id = pieces_[id].prefix) {
      const double through = forward[at] * pieces_[id].probability;
      forward[at + pieces_[id].length] += through;
      sums.counts[id] += std::int64_t(through * backward[at + pieces_[id].length]);
    }
  }
  return true;
}

// The same on logarithms: slower, and good for any length.
void Lattice::add_unlikely_word(std::span<const PieceId> word, double weight, Sums& sums) const {
  std::vector<double> forward(word.size() + 1, kNever), backward(word.size() + 1, kNever);
  Pacer pacer(interrupt_);
  backward[word.size()] = 0;
  for (std::size_t at = word.size(); at-- > 0; pacer.step()) {
    for (PieceId id = word[at]; id != kNone; id = pieces_[id].prefix) {
      backward[at] = log_add(backward[at], scores_[id] + backward[at + length(id)]);
    }
  }
  forward[0] = -backward[0];
  for (std::size_t at = 0; at < word.size(); ++at, pacer.step()) {
    for (PieceId id = word[at]; id != kNone; id = pieces_[id].prefix) {
      const double through = forward[at] + scores_[id];
      forward[at + length(id)] = log_add(forward[at + length(id)], through);
      sums.counts[id] += std::int64_t(weight * std::exp(std::min(through + backward[at + length(id)], 0.0)));
    }
  }
}

void Lattice::best_split(PieceId piece, Split& split) const {
  thread_local std::vector<std::pair<double, PieceId>> best;  // from each position to the end
  best.assign(length(piece) + 1, {kNever, kNone});
  best.back().first = 0;
  for (std::uint32_t at = length(piece); at-- > 0;) {
    for (PieceId id = at == 0 ? pieces_[piece].prefix : inner_[starts_[piece] + at]; id != kNone;
         id = pieces_[id].prefix) {
      const double score = scores_[id] + best[at + length(id)].first;
      if (score > best[at].first) best[at] = {score, id};
    }
  }
  split.score = best[0].first;
  split.pieces.clear();
  for (std::uint32_t at = 0; best[at].second != kNone; at += length(best[at].second)) {
    split.pieces.push_back(best[at].second);
  }
}

void Lattice::keep(const std::vector<bool>& kept) {
  std::vector<PieceId> renamed(size());  // for a dropped piece, its longest prefix that stays
  PieceId count = 0;
  for (PieceId piece = 0; piece < size(); ++piece) {
    if (kept[piece]) renamed[piece] = count++;
  }
  for (PieceId piece = 0; piece < size(); ++piece) {
    PieceId prefix = piece;
    while (!kept[prefix]) prefix = pieces_[prefix].prefix;
    renamed[piece] = renamed[prefix];
  }
  const auto rename = [&](PieceId& id) { id = id == kNone ? kNone : renamed[id]; };
  each_chunk([&](Position begin, Position end, unsigned) {
    std::for_each(words_.symbols.begin() + begin, words_.symbols.begin() + end, rename);
  });
  for (PieceId piece = 0; piece < kept.size(); ++piece) {
    if (!kept[piece]) continue;
    std::for_each_n(inner_.begin() + starts_[piece], length(piece), rename);
    rename(pieces_[piece].prefix);
    pieces_[renamed[piece]] = pieces_[piece];
    starts_[renamed[piece]] = starts_[piece];
    scores_[renamed[piece]] = scores_[piece];
  }
  pieces_.resize(count);
  starts_.resize(count);
  scores_.resize(count);
}

}  // namespace vocable::training
