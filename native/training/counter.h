// Counts a corpus's distinct words, within a budget if there is one.
//
// The first pass counts exactly while the words fit. Once they do not, it only adds each word's count to one
// of a fixed number of hashed totals. A second pass then gives each word the priority total / u, with u in
// (0, 1] hashed from the word, and keeps the highest that fit: priority sampling (Duffield, Lund and Thorup, 2007).
// Sums and a fixed order of priority do not depend on how the corpus is ordered or shared out, so neither
// does the result. Frequent words always stay, and a rare word that stays also stands for those that went.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "steps/pipeline.h"
#include "training/span_table.h"
#include "training/word_splitter.h"

namespace vocable::training {

class Counter {
 public:
  // A word costs its bytes and this many more units of the budget.
  static constexpr std::size_t kWordCost = 8;

  // `budget` 0 is no limit. `pipeline` must outlive the counter.
  Counter(const Pipeline& pipeline, WordSplitter splitter, std::size_t budget, unsigned threads);
  Counter(Counter&&) = default;
  Counter& operator=(Counter&&) = default;

  // Lines end at LF. Throws FormatError unless they are UTF-8.
  void add_lines(std::string_view lines, Interrupt& interrupt);
  // `weights` is empty, or says how often each text occurs.
  void add_texts(std::span<const Text> texts, std::span<const Count> weights, Interrupt& interrupt);
  // Takes words that were counted elsewhere.
  void merge(const SpanTable& words, Interrupt& interrupt);
  // Takes another's words, with each scaled count times `rate`, rounded up or down by a hash of the word.
  void merge_thinned(const Counter& other, double rate, Interrupt& interrupt);

  // Whether the words outgrew the budget, so that it takes a second pass to choose among them.
  bool overflowed() const { return !totals_.empty(); }
  void start_second_pass();
  // Ends a pass: frees the working memory, and drops the words that do not fit.
  void finish(Interrupt& interrupt);

  // Of the whole corpus after the first pass, and of the words kept after the second.
  std::vector<Count> characters(Interrupt& interrupt) const;  // by code point
  unsigned threads() const { return threads_; }
  std::size_t size() const;
  // With `scaled`, a sampled word's count is divided by its chance of being kept.
  void each(bool scaled, const std::function<void(std::string_view, Count)>& visit) const;
  void clear() { *this = Counter(*pipeline_, splitter_, budget_, threads_); }

 private:
  struct Worker;
  // The words whose hash falls to one thread. Like a Local, it shares no cache line with another thread's.
  struct alignas(128) Part {
    SpanTable words;
    std::vector<Count> characters;  // by code point, of the words that went into the totals
  };
  struct alignas(128) Local {
    SpanTable words;
    PipelineScratch scratch;
  };

  std::size_t tasks_per_round() const;
  void run(std::size_t tasks, Interrupt& interrupt, const std::function<void(std::size_t, Worker&)>& feed);
  void absorb(std::span<const SpanTable* const> tables, Interrupt& interrupt);
  void add_to_totals(std::string_view word, Count count, Part& part);
  void overflow(Interrupt& interrupt);
  void trim(Interrupt& interrupt);
  Count scaled_count(std::string_view word, Count count) const;
  double priority(std::string_view word) const;
  std::size_t cost() const;

  const Pipeline* pipeline_;
  WordSplitter splitter_;
  std::size_t budget_;
  unsigned threads_;
  std::vector<Part> parts_;
  std::vector<Local> locals_;
  std::vector<Count> totals_;
  bool sampling_ = false;
  double floor_ = 0;  // in the second pass, words of this priority or less are left out
};

}  // namespace vocable::training
