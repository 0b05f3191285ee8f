// What one call to an Encoder may change: its options, and one thread's working memory.
#pragma once

#include <array>

#include "encode/char_cache.h"
#include "encode/lost.h"
#include "encode/word_group.h"
#include "steps/pipeline.h"

namespace vocable {

struct EncodeOptions {
  AllowedSpecial allow_special = {};
  bool add_special = false;
  Interrupt* interrupt = nullptr;
  bool keep_lost = false;  // leave the numbers of lost text among the ids; Scratch::lost has them until the next text
  Sampler* sampler = nullptr;
  bool continues = false;  // as in RunOptions, and only for one text
};

struct TraceOptions {
  std::optional<spec::Spec::Trim> trim = {};  // in place of the Spec's
  bool* departs_from_tokenizers = nullptr;    // as in RunOptions
};

// A word of a group that was cut into parts.
struct CutWord {
  std::uint32_t word, end_part;
};

// What a QueuedEncoder has put off.
struct Queued {
  enum Kind { kWords, kToken, kEndOfText } kind;
  std::uint32_t end_word;
  std::uint32_t value;  // where the pre-token of the words begins, or the token's id
};

struct Scratch {
  explicit Scratch(std::size_t cache_bytes) : cache(cache_bytes) {}

  PipelineScratch pipeline;
  ModelScratch model;
  WordCache cache;
  CharCache characters;
  LostTexts lost;
  Buffer<std::uint16_t> units;
  WordGroup words, parts;
  Buffer<Range> word_ranges, part_ranges;
  Buffer<CutWord> cut_words;
  Buffer<Queued> queue;
  Buffer<char> queued_text;
  std::array<PendingWord, PendingWord::kMaxCount> pending;
  Buffer<Id> raw_ids;
  Buffer<Id> ids;  // free for the caller's use

  void forget_lost_if_full() {
    if (lost.bytes() <= cache.limit() / 4) return;
    cache.clear();
    lost.clear();
  }

  // Gives back what one huge text made it take.
  void trim() {
    forget_lost_if_full();
    constexpr std::size_t kKeptBytes = 1 << 18;
    if (pipeline.input.capacity() <= kKeptBytes && ids.capacity() <= kKeptBytes) return;
    pipeline = {};
    model = {};
    part_ranges = {};
    raw_ids = {};
    ids = {};
  }
};

}  // namespace vocable
