#include "training/lattice.h"

#include <cmath>
#include <limits>

#include "training/interrupt_poller.h"

namespace vocable::training {
namespace {

constexpr Position kChunkSymbols = 1 << 13;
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
    : symbols_(std::move(words.symbols)), spellings_(std::move(pieces)), threads_(threads), interrupt_(interrupt) {
  for (Position at = 0, start = 0; at < spellings_.size(); ++at) {
    if (spellings_[at] != kEnd) continue;
    starts_.push_back(start);
    pieces_.push_back({1, kNone, at - start});
    start = at + 1;
  }
  scores_.resize(size());
  settled_.resize(size());
  double most = 1;  // that any count can be
  Position begin = 1, in_chunk = kChunkSymbols;
  for (const auto [end, count] : words.runs) {
    most += double(count) * double(end - begin + 1);
    for (Position stop; begin < end; in_chunk += stop - begin, begin = stop) {
      if (in_chunk >= kChunkSymbols) chunks_.push_back(runs_.size()), in_chunk = 0;
      for (stop = std::min(end, begin + kChunkSymbols); symbols_[stop - 1] != kEnd;) ++stop;
      runs_.push_back({begin, stop, count});
    }
  }
  chunks_.push_back(runs_.size());
  unit_ = std::ldexp(1.0, 61 - std::ilogb(most));
  match_all();
}

void Lattice::each_run(const std::function<void(std::size_t, unsigned)>& work) const {
  parallel_for(chunks_.size() - 1, threads_, interrupt_, [&](std::size_t chunk, unsigned thread) {
    for (std::size_t run = chunks_[chunk]; run < chunks_[chunk + 1]; ++run) work(run, thread);
    interrupt_.poll();
  });
}

void Lattice::match_all() {
  const PieceMatcher matcher(spellings_.view(), starts_, interrupt_);
  inner_.append(spellings_.data(), spellings_.size());
  each_block(size(), threads_, interrupt_, [&](std::size_t first, std::size_t end) {
    for (auto piece = PieceId(first); piece < end; ++piece) pieces_[piece].prefix = matcher.longest_prefix(piece);
    // No split starts with the piece itself, so its first position needs no match.
    for (auto piece = PieceId(first); piece < end; ++piece) inner_[starts_[piece]] = kNone;
    matcher.match({&inner_[starts_[first]], end < size() ? &inner_[starts_[end]] : inner_.end()}, interrupt_);
  });
  each_run([&](std::size_t run, unsigned) {
    matcher.match({symbols_.data() + runs_[run].begin, symbols_.data() + runs_[run].end}, interrupt_);
  });
}

void Lattice::set_score(PieceId piece, double log_probability) {
  scores_[piece] = log_probability;
  pieces_[piece].probability = std::exp(log_probability);
}

std::vector<double> Lattice::expected_counts() {
  shorts_.resize(size());
  Short* const shorts = shorts_.data();
  each_block(size(), threads_, interrupt_, [&](std::size_t first, std::size_t end) {
    for (auto piece = PieceId(first); piece < end; ++piece) {
      Short& own = shorts[piece] = {};
      for (std::uint32_t i = 0; i < kShort; ++i) own.pieces[i] = PieceId(size() + i);
      own.longer = length(piece) > kShort ? piece : kNone;
      for (PieceId id = piece; id != kNone; id = pieces_[id].prefix) {
        if (length(id) > kShort) continue;
        own.probabilities[length(id) - 1] = pieces_[id].probability;
        own.pieces[length(id) - 1] = id;
      }
    }
  });
  std::vector<Sums> sums(threads_);
  each_run([&](std::size_t index, unsigned thread) {
    const Run& run = runs_[index];
    sums[thread].counts.resize(size() + kShort);
    const double weight = double(run.count) * unit_;
    for (Position at = run.begin, stop; at < run.end; at = stop + 1) {
      for (stop = at; symbols_[stop] != kNone; ++stop) prefetch(&shorts[symbols_[stop]]);
      const auto word = symbols_.view().subspan(at, stop - at);
      if (!add_word(word, weight, sums[thread])) add_unlikely_word(word, weight, sums[thread]);
    }
  });
  std::vector<double> expected(size());
  for (PieceId piece = 0; piece < size(); ++piece) {
    std::int64_t total = 0;
    for (const Sums& own : sums) total += own.counts.empty() ? 0 : own.counts[piece];
    expected[piece] = double(total) / unit_ + double(settled_[piece]);
  }
  return expected;
}

// Forward-backward on plain probabilities. Gives up on a word whose probability is near the end of a double's range.
bool Lattice::add_word(std::span<const PieceId> word, double weight, Sums& sums) const {
  static_assert(kShort == 4);
  if (word.size() > 1024) return false;
  if (sums.backward.size() < word.size() + kShort)
    sums.forward = sums.backward = std::vector<double>(word.size() + kShort);
  double *const forward = sums.forward.data(), *const backward = sums.backward.data();
  std::int64_t* const counts = sums.counts.data();
  const Piece* const pieces = pieces_.data();
  const Short* const shorts = shorts_.data();
  backward[word.size()] = 1;
  std::fill_n(backward + word.size() + 1, kShort - 1, 0.0);
  double b1 = 1, b2 = 0, b3 = 0, b4 = 0;  // backward[at + 1] and on
  for (std::size_t at = word.size(); at-- > 0;) {
    const Short& own = shorts[word[at]];
    const double* const p = own.probabilities;
    double sum = p[3] * b4 + p[2] * b3;
    for (PieceId id = own.longer; id != kNone && pieces[id].length > kShort; id = pieces[id].prefix)
      sum += pieces[id].probability * backward[at + pieces[id].length];
    b4 = std::exchange(b3, std::exchange(b2, b1));
    backward[at] = b1 = sum + p[1] * b3 + p[0] * b2;
    forward[at + 1] = 0;
  }
  if (!(b1 > 1e-250 && b1 < 1e250)) return false;
  // `forward` gets what long pieces bring. What short ones bring to the next positions stays in these.
  double f0 = weight / b1, f1 = 0, f2 = 0, f3 = 0;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const Short& own = shorts[word[at]];
    double through[kShort];
    for (std::uint32_t i = 0; i < kShort; ++i) {
      through[i] = f0 * own.probabilities[i];
      counts[own.pieces[i]] += std::int64_t(through[i] * backward[at + i + 1]);
    }
    for (PieceId id = own.longer; id != kNone && pieces[id].length > kShort; id = pieces[id].prefix) {
      const double reached = f0 * pieces[id].probability;
      forward[at + pieces[id].length] += reached;
      counts[id] += std::int64_t(reached * backward[at + pieces[id].length]);
    }
    f0 = f1 + forward[at + 1] + through[0];
    f1 = f2 + through[1];
    f2 = f3 + through[2];
    f3 = through[3];
  }
  return true;
}

// The same on logarithms: slower, and good for any length.
void Lattice::add_unlikely_word(std::span<const PieceId> word, double weight, Sums& sums) const {
  std::vector<double> forward(word.size() + 1, kNever), backward(word.size() + 1, kNever);
  InterruptPoller poller(interrupt_);
  backward[word.size()] = 0;
  for (std::size_t at = word.size(); at-- > 0; poller.step()) {
    for (PieceId id = word[at]; id != kNone; id = pieces_[id].prefix) {
      backward[at] = log_add(backward[at], scores_[id] + backward[at + length(id)]);
    }
  }
  forward[0] = -backward[0];
  for (std::size_t at = 0; at < word.size(); ++at, poller.step()) {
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
  each_block(size(), threads_, interrupt_, [&](std::size_t first, std::size_t end) {
    for (auto piece = PieceId(first); piece < end; ++piece) {
      if (kept[piece]) std::for_each_n(inner_.begin() + starts_[piece] + 1, length(piece) - 1, rename);
    }
  });
  for (PieceId piece = 0; piece < kept.size(); ++piece) {
    if (!kept[piece]) continue;
    rename(pieces_[piece].prefix);
    pieces_[renamed[piece]] = pieces_[piece];
    starts_[renamed[piece]] = starts_[piece];
    scores_[renamed[piece]] = scores_[piece];
    settled_[renamed[piece]] = settled_[piece];
  }
  pieces_.resize(count);
  starts_.resize(count);
  scores_.resize(count);
  settled_.resize(count);
  std::vector<std::vector<Count>> settled(threads_);
  each_run([&](std::size_t run, unsigned thread) { settle(runs_[run], renamed, settled[thread]); });
  for (const std::vector<Count>& own : settled) {
    for (PieceId piece = 0; piece < own.size(); ++piece) settled_[piece] += own[piece];
  }
}

// Renames the run's pieces. Takes out the symbols that no longer piece covers, and the words that this leaves empty.
void Lattice::settle(Run& run, std::span<const PieceId> renamed, std::vector<Count>& settled) {
  settled.resize(size());
  PieceId* const symbols = symbols_.data();
  const Count count = run.count;
  Position out = run.begin;
  for (Position at = run.begin, end = run.end; at < end; ++at) {
    const Position first = out;
    for (Position covered = 0; symbols[at] != kNone; ++at) {
      const PieceId piece = symbols[out] = renamed[symbols[at]];
      const bool is_alone = (covered <= at) & (length(piece) == 1);
      covered = std::max(covered, at + length(piece));
      settled[piece] += count & (0 - Count{is_alone});
      out += !is_alone;
    }
    if (out != first) symbols[out++] = kNone;
  }
  run.end = out;
}

}  // namespace vocable::training
