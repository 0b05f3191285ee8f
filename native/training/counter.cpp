#include "training/counter.h"

#include <array>
#include <atomic>
#include <tuple>

#include "base/crc32.h"
#include "text/utf16.h"
#include "training/interrupt_poller.h"

namespace vocable::training {
namespace {

constexpr std::size_t kTaskBytes = 1 << 16;
constexpr unsigned kMaxParts = 16;  // each part reads through every thread's words

constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
  return bits ^ bits >> 31;
}

// Decides which words are kept, so unlike the tables' hash it must never change.
std::uint64_t fingerprint(std::string_view word) {
  std::uint64_t hash = 0xCBF29CE484222325u;
  for (const char byte : word) hash = (hash ^ Byte(byte)) * 0x100000001B3u;
  return scramble(hash);
}

void count_characters(std::string_view word, Count count, std::vector<Count>& counts) {
  const auto add = [&](char32_t code) {
    if (code >= counts.size()) counts.resize(code + 1);
    counts[code] += count;
  };
  if (std::uint16_t units[256 + kUtf16Slack]; word.size() <= 256) {
    if (const std::uint16_t* const end = to_utf16(word, units).end)
      return void(std::for_each(+units, units + (end - units), add));
  }
  for (std::size_t at = 0; at < word.size();) {
    // Words that are raw bytes can come in through merge().
    const std::uint32_t size = valid_char_size(word.substr(at));
    add(size == 0 ? U'\uFFFD' : read_char(word.data() + at).code);
    at += std::max(size, 1u);
  }
}

}  // namespace

struct Counter::Worker final : Sink {
  Worker(const Counter& owner, Local& own, Interrupt& stop) : counter(owner), local(own), interrupt(stop) {}

  void add(const Text& text, Count count) {
    weight = count;
    counter.pipeline_->run(text, {.interrupt = &interrupt}, local.scratch, *this);
  }
  void spans(const Span& whole, std::span<const Range> ranges) override {
    counter.splitter_.count(whole.text, ranges, weight, local.words);
  }
  // Protected text with no id yet is a word by itself.
  void token(Id id, const Span& matched) override {
    const Range all{0, std::uint32_t(matched.text.size())};
    if (id == kNoId) spans(matched, {&all, 1});
  }

  const Counter& counter;
  Local& local;
  Interrupt& interrupt;
  Count weight = 1;
};

Counter::Counter(const Pipeline& pipeline, WordSplitter splitter, std::size_t budget, unsigned threads)
    : pipeline_(&pipeline),
      splitter_(std::move(splitter)),
      budget_(budget),
      threads_(threads),
      parts_(std::min(threads, kMaxParts)) {}

// The budget is checked between rounds, so a round must be small beside it.
std::size_t Counter::tasks_per_round() const {
  const std::size_t tasks = std::size_t{threads_} * 16;
  return budget_ ? std::clamp<std::size_t>(budget_ / 8 / kTaskBytes, 2, tasks) : tasks;
}

void Counter::run(std::size_t tasks, Interrupt& interrupt, const std::function<void(std::size_t, Worker&)>& feed) {
  locals_.resize(std::min<std::size_t>(threads_, tasks_per_round()));
  std::vector<const SpanTable*> tables;
  for (const Local& local : locals_) tables.push_back(&local.words);
  for (std::size_t first = 0; first < tasks; first += tasks_per_round()) {
    const std::size_t round = std::min(tasks - first, tasks_per_round());
    parallel_for(round, unsigned(locals_.size()), interrupt, [&](std::size_t task, unsigned thread) {
      Worker worker(*this, locals_[thread], interrupt);
      feed(first + task, worker);
      interrupt.poll();
    });
    absorb(tables, interrupt);
    for (Local& local : locals_) local.words.clear();
  }
}

void Counter::add_lines(std::string_view lines, Interrupt& interrupt) {
  std::vector<std::string_view> chunks;
  while (!lines.empty()) {
    chunks.push_back(lines.substr(0, std::min(lines.find('\n', kTaskBytes), lines.size() - 1) + 1));
    lines.remove_prefix(chunks.back().size());
  }
  run(chunks.size(), interrupt, [&](std::size_t task, Worker& worker) {
    if (!is_utf8(chunks[task])) throw FormatError("the text to count is not valid UTF-8");
    for (std::string_view rest = chunks[task]; !rest.empty();) {
      std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (line.ends_with('\r')) line.remove_suffix(1);
      worker.add({line.data(), line.size(), 0}, 1);
    }
  });
}

void Counter::add_texts(std::span<const Text> texts, std::span<const Count> weights, Interrupt& interrupt) {
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 0, size = 0; i < texts.size(); ++i) {
    size += texts[i].size + 1;
    if (size < kTaskBytes && i + 1 < texts.size()) continue;
    starts.push_back(i + 1);
    size = 0;
  }
  run(starts.size() - 1, interrupt, [&](std::size_t task, Worker& worker) {
    for (std::size_t i = starts[task]; i < starts[task + 1]; ++i) {
      if (weights.empty() || weights[i] != 0) worker.add(texts[i], weights.empty() ? 1 : weights[i]);
    }
  });
}

void Counter::merge(const SpanTable& words, Interrupt& interrupt) {
  const SpanTable* tables[] = {&words};
  absorb(tables, interrupt);
}

void Counter::merge_thinned(const Counter& other, double rate, Interrupt& interrupt) {
  std::vector<SpanTable> kept(other.parts_.size());
  parallel_for(kept.size(), threads_, interrupt, [&](std::size_t index, unsigned) {
    InterruptPoller poller(interrupt);
    SpanTable own;
    other.parts_[index].words.each([&](std::string_view word, Count count, std::uint32_t hash) {
      count = other.scaled_count(word, count);
      if (rate < 1) count = Count(double(count) * rate + double(crc32(word) * 0x9E3779B1u) * 0x1p-32);
      if (count != 0) own.add(word, count, hash);
      poller.step();
    });
    kept[index] = std::move(own);
  });
  std::vector<const SpanTable*> tables;
  for (const SpanTable& table : kept) tables.push_back(&table);
  absorb(tables, interrupt);
}

void Counter::absorb(std::span<const SpanTable* const> tables, Interrupt& interrupt) {
  parallel_for(parts_.size(), threads_, interrupt, [&](std::size_t index, unsigned) {
    Part& part = parts_[index];
    const auto parts = std::uint32_t(parts_.size());
    // Words wait in a short queue while their slots are fetched.
    std::vector<std::tuple<std::string_view, Count, std::uint32_t>> queue;
    const auto flush = [&] {
      for (const auto& [word, count, hash] : queue) part.words.add(word, count, hash);
      queue.clear();
    };
    for (const SpanTable* table : tables) {
      table->each([&](std::string_view word, Count count, std::uint32_t hash) {
        if (((hash & 0xFF) * parts) >> 8 != index) return;
        if (overflowed() && !sampling_) return add_to_totals(word, count, part);
        if (sampling_ && !(priority(word) > floor_)) return;
        part.words.expect(hash);
        queue.emplace_back(word, count, hash);
        if (queue.size() == 32) flush();
      });
      flush();
      interrupt.poll();
    }
  });
  if (budget_ != 0 && !sampling_ && cost() > budget_) overflow(interrupt);
  if (sampling_ && cost() > budget_ + budget_ / 3) trim(interrupt);
}

void Counter::add_to_totals(std::string_view word, Count count, Part& part) {
  std::atomic_ref(totals_[fingerprint(word) & (totals_.size() - 1)]).fetch_add(count, std::memory_order_relaxed);
  count_characters(word, count, part.characters);
}

void Counter::overflow(Interrupt& interrupt) {
  totals_.resize(std::bit_ceil(std::max<std::size_t>(budget_ / 16, 1024)));
  parallel_for(parts_.size(), threads_, interrupt, [&](std::size_t index, unsigned) {
    Part& part = parts_[index];
    InterruptPoller poller(interrupt);
    std::exchange(part.words, {}).each([&](std::string_view word, Count count, std::uint32_t) {
      add_to_totals(word, count, part);
      poller.step();
    });
  });
}

void Counter::start_second_pass() {
  if (!overflowed()) throw FormatError("the counts are exact, and need no second pass");
  for (Part& part : parts_) part = {};
  sampling_ = true;
}

double Counter::priority(std::string_view word) const {
  const std::uint64_t hash = fingerprint(word);
  const double uniform = double((scramble(hash + 1) >> 11) + 1) * 0x1p-53;
  return double(totals_[hash & (totals_.size() - 1)]) / uniform;
}

// Raises the floor to the priority of the first word that does not fit, and drops the words under it.
void Counter::trim(Interrupt& interrupt) {
  std::vector<std::pair<double, std::size_t>> ranked;
  ranked.reserve(size());
  InterruptPoller poller(interrupt);
  each(false, [&](std::string_view word, Count) {
    ranked.emplace_back(priority(word), word.size() + kWordCost);
    poller.step();
  });
  std::size_t room = budget_;
  for (auto low = ranked.begin(), high = ranked.end(); low != high; interrupt.poll()) {
    const auto middle = low + (high - low) / 2;
    std::nth_element(low, middle, high, std::greater<>());
    std::size_t needed = 0;
    for (auto word = low; word <= middle; ++word) needed += word->second;
    if (needed <= room) {
      room -= needed;
      low = middle + 1;
    } else {
      floor_ = std::max(floor_, middle->first);
      high = middle;
    }
  }
  ranked = decltype(ranked)();
  parallel_for(parts_.size(), threads_, interrupt, [&](std::size_t index, unsigned) {
    SpanTable& kept = parts_[index].words;
    InterruptPoller own_poller(interrupt);
    std::exchange(kept, {}).each([&](std::string_view word, Count count, std::uint32_t hash) {
      if (priority(word) > floor_) kept.add(word, count, hash);
      own_poller.step();
    });
  });
}

void Counter::finish(Interrupt& interrupt) {
  locals_.clear();
  if (sampling_) trim(interrupt);
}

std::vector<Count> Counter::characters(Interrupt& interrupt) const {
  std::vector<std::vector<Count>> of_parts(parts_.size());
  parallel_for(parts_.size(), threads_, interrupt, [&](std::size_t index, unsigned) {
    std::vector<Count> counts = parts_[index].characters;
    InterruptPoller poller(interrupt);
    parts_[index].words.each([&](std::string_view word, Count count, std::uint32_t) {
      count_characters(word, count, counts);
      poller.step();
    });
    of_parts[index] = std::move(counts);
  });
  std::vector<Count> found;
  for (const std::vector<Count>& counts : of_parts) {
    found.resize(std::max(found.size(), counts.size()));
    for (std::size_t code = 0; code < counts.size(); ++code) found[code] += counts[code];
  }
  return found;
}

Count Counter::scaled_count(std::string_view word, Count count) const {
  if (!sampling_) return count;
  const std::uint64_t hash = fingerprint(word);
  const double scale = std::max(1.0, floor_ / double(totals_[hash & (totals_.size() - 1)]));
  // Rounds up or down by a hashed fraction, or the many counts of 1 would all err the same way.
  return scale > 1 ? Count(double(count) * scale + double(scramble(hash + 2) >> 11) * 0x1p-53) : count;
}

void Counter::each(bool scaled, const std::function<void(std::string_view, Count)>& visit) const {
  for (const Part& part : parts_) {
    part.words.each([&](std::string_view word, Count count, std::uint32_t) {
      visit(word, scaled ? scaled_count(word, count) : count);
    });
  }
}

std::size_t Counter::size() const {
  std::size_t words = 0;
  for (const Part& part : parts_) words += part.words.size();
  return words;
}

std::size_t Counter::cost() const {
  std::size_t units = size() * kWordCost;
  for (const Part& part : parts_) units += part.words.bytes();
  return units;
}

}  // namespace vocable::training
