#include "encoder.h"

#include <bit>

#include "normalize/writer.h"
#include "simd.h"

namespace vocable {

namespace {

constexpr std::size_t kMostByCharacter = 1 << 24;  // code units

// Segments a span with no cut and no cache.
void segment_plainly(const Model& model, std::string_view span, Sampler* sampler, Work& work) {
  const bool samples = sampler && (sampler->strength() != 0 || !model.takes_whole_spans());
  if (samples) return model.sample(span, *sampler, work);
  if (const Id id = model.whole(span); id != kNoId) {
    *work.pieces.resize(1) = {id, 0, std::uint32_t(span.size())};
    return;
  }
  Progress progress;
  model.segment_in_place(span, 0, progress, work);
}

// The fast way. A span is cut into words, and a word that the cache lacks into parts; the model only sees
// what neither the cache nor the table of lone characters knows.
class IdSink final : public Sink {
 public:
  IdSink(const Segmenter& segmenter, bool cut_at_spaces, const EncodeOptions& options, Scratch& scratch,
         Buffer<Id>& ids)
      : segmenter_(segmenter),
        model_(segmenter.model()),
        cut_at_spaces_(cut_at_spaces),
        options_(options),
        scratch_(scratch),
        ids_(ids) {}

  void token(Id id, const Span& matched) override {
    ids_.push_back(id != kNoId ? id : scratch_.lost.add(matched.text));
  }

  void spans(const Span& whole, std::span<const Range> ranges) override {
    if (!options_.sampler && !cut_at_spaces_) return words(whole.text.data(), ranges, false);
    for (const Range range : ranges) {
      const std::string_view span(whole.text.data() + range.begin, range.end - range.begin);
      if (options_.sampler) {
        segment_plainly(model_, span, options_.sampler, scratch_.work);
        append_pieces(span);
      } else {
        cut_into_words(span);
      }
    }
  }

 private:
  void keep(const WordCache::Key& key, std::string_view word, std::size_t first_id, Reach reach) {
    scratch_.cache.insert(key, word, ids_.view().subspan(first_id), reach);
  }

  void append_pieces(std::string_view text) {
    segmenter_.resolve(
        text, scratch_.work.pieces.view(), [&](Id id, std::uint32_t, std::uint32_t) { ids_.push_back(id); },
        [&](std::string_view lost, std::uint32_t, std::uint32_t) { ids_.push_back(scratch_.lost.add(lost)); });
  }

  void cut_into_words(std::string_view span) {
    constexpr std::size_t kStride = 4096;  // bytes
    const Cuts& cuts = *model_.cuts();
    progress_ = {};
    std::uint32_t begin = 0;
    for (std::size_t at = 1;;) {
      Range* const first = scratch_.words.resize(kStride + 1);
      Range* out = first;
      for (const std::size_t stop = std::min(span.size(), at + kStride); at < stop; at += 64) {
        for (std::uint64_t enders = Cuts::word_enders(Block(&span[at])) & low_bits(span.size() - at); enders != 0;
             enders &= enders - 1) {
          const auto end = std::uint32_t(at + std::countr_zero(enders));
          const bool cuts_here = cuts.ends_word(&span[end]);
          *out = {begin, end};
          out += cuts_here;
          begin = cuts_here ? end : begin;
        }
      }
      if (at >= span.size()) *out++ = {begin, std::uint32_t(span.size())};
      words(span.data(), {first, out}, true);
      if (at >= span.size()) return;
      if (options_.interrupt) options_.interrupt->poll();
    }
  }

  // With `one_span`, the ranges are the words of the span at `text`; otherwise each is a span of its own.
  // A group's entries are all asked for before any is read, so that their cache misses overlap.
  void words(const char* text, std::span<const Range> ranges, bool one_span) {
    constexpr std::size_t kGroup = 32;
    const auto word_at = [text](Range range) { return std::string_view(text + range.begin, range.end - range.begin); };
    WordCache::Key keys[kGroup];
    std::uint64_t hashes[kGroup];
    for (std::size_t count; (count = std::min(ranges.size(), kGroup)) != 0; ranges = ranges.subspan(count)) {
      WordCache::Homes homes = scratch_.cache.homes();
      for (std::size_t i = 0; i < count; ++i) {
        const WordCache::Key key = WordCache::key_of(word_at(ranges[i]), 0);
        keys[i] = key;
        prefetch(&homes[hashes[i] = key.hash()]);
      }
      for (std::size_t i = 0; i < count; ++i, homes = scratch_.cache.homes()) {
        Id* out = ids_.room(kGroup * 8);
        for (; i < count; ++i) {
          const WordCache::Entry& entry = homes[hashes[i]];
          const std::uint32_t end = ranges[i].end - (one_span ? 0 : ranges[i].begin);
          if (entry.key != keys[i] || (end >> entry.reach | (entry.flags & WordCache::kInArena)) != 0) break;
          out = WordCache::copy_inline(entry, out);
        }
        ids_.grow_to(out);
        if (i == count) break;
        if (!one_span) progress_ = {};
        const std::uint32_t span_begin = one_span ? 0 : ranges[i].begin;
        word(word_at({span_begin, ranges[i].end}), ranges[i].begin - span_begin, keys[i]);
      }
    }
  }

  // The word from `begin` to the end of `text`, which is its span so far.
  void word(std::string_view text, std::uint32_t begin, const WordCache::Key& key) {
    const std::string_view word = text.substr(begin);
    const bool fits = word.size() <= WordCache::kMaxWordBytes;
    const WordCache::Entry* entry = fits ? scratch_.cache.find(key, word) : nullptr;
    if (entry && text.size() >> entry->reach == 0) return scratch_.cache.append(*entry, ids_);
    const std::size_t first = ids_.size();
    Reach reach = kAnywhere;
    bool worth_keeping = fits && !entry;
    if (const Id id = model_.whole(word); id != kNoId) {
      *scratch_.work.pieces.resize(1) = {id, 0, std::uint32_t(word.size())};
      append_pieces(word);
    } else if (model_.cuts() && model_.cuts()->anywhere() && segmenter_.cuts_hold(word)) {
      // Many short parts are unspaced text, whose runs seldom come twice.
      worth_keeping &= cut_into_parts(word) * 6 <= std::max<std::size_t>(word.size(), 24);
    } else {
      // Solving a long word alone is wasted if its margin then turns out too thin.
      reach = fits || (begin != progress_.done && word.size() < 4 * WordCache::kMaxWordBytes)
                  ? model_.segment(word, scratch_.work)
                  : 0;
      if (text.size() >> reach != 0) {
        model_.segment_in_place(text, begin, progress_, scratch_.work);
        worth_keeping = false;
      }
      append_pieces(word);
    }
    if (worth_keeping) keep(key, word, first, reach);
  }

  // Returns how many there were.
  std::size_t cut_into_parts(std::string_view word) {
    const Cuts& cuts = *model_.cuts();
    std::size_t count = 1, begin = 0;
    Char left = read_char(word.data());
    for (std::size_t at = left.size; at < word.size();) {
      const Char right = read_char(&word[at]);
      if (segmenter_.may_cut(cuts, left.code, right.code, &word[at])) {
        part({&word[begin], at - begin}, left, true);
        begin = at;
        scratch_.work.poll_at(++count);
      }
      left = right;
      at += right.size;
    }
    part(word.substr(begin), left, begin != 0);
    return count;
  }

  void part(std::string_view text, Char last, bool use_cache) {
    const Id id = segmenter_.alone(last.code);
    if (text.size() == last.size && id != kNoId) return ids_.push_back(id);
    cached_part(text, use_cache);
  }

  void cached_part(std::string_view text, bool use_cache) {
    // A whole span may be taken at once where the same text as a part must be merged.
    const WordCache::Key key = use_cache ? WordCache::key_of(text, model_.takes_whole_spans()) : WordCache::Key{};
    const WordCache::Entry* entry = use_cache ? scratch_.cache.find(key, text) : nullptr;
    if (entry) return scratch_.cache.append(*entry, ids_);
    const std::size_t first = ids_.size();
    model_.segment(text, scratch_.work);
    append_pieces(text);
    if (use_cache) keep(key, text, first, kAnywhere);
  }

  const Segmenter& segmenter_;
  const Model& model_;
  bool cut_at_spaces_;
  const EncodeOptions& options_;
  Scratch& scratch_;
  Buffer<Id>& ids_;
  Progress progress_;
};

class TraceSink final : public Sink {
 public:
  TraceSink(const Segmenter& segmenter, Work& work, std::vector<TracedToken>& tokens)
      : segmenter_(segmenter), work_(work), tokens_(tokens) {}

  void token(Id id, const Span& matched) override {
    if (id != kNoId) return tokens_.push_back({id, origin_of(matched), std::nullopt});
    tokens_.push_back({segmenter_.unknown_id(), origin_of(matched), std::string(matched.text)});
  }

  void spans(const Span& whole, std::span<const Range> ranges) override {
    for (const Range range : ranges) {
      const Span span = whole.slice(range.begin, range.end);
      segment_plainly(segmenter_.model(), span.text, nullptr, work_);
      segmenter_.resolve(
          span.text, work_.pieces.view(),
          [&](Id id, std::uint32_t begin, std::uint32_t end) { token(id, span.slice(begin, end)); },
          [&](std::string_view lost, std::uint32_t begin, std::uint32_t end) {
            tokens_.push_back({segmenter_.unknown_id(), origin_of(span.slice(begin, end)), std::string(lost)});
          });
    }
  }

 private:
  const Segmenter& segmenter_;
  Work& work_;
  std::vector<TracedToken>& tokens_;
};

}  // namespace

void Scratch::forget_lost_if_full() {
  if (!lost.is_full()) return;
  cache.forget(WordCache::kHoldsLost);
  lost = {};
}

void Scratch::trim() {
  forget_lost_if_full();
  constexpr std::size_t kKeptBytes = 1 << 18;
  if (pipeline.input.capacity() <= kKeptBytes && ids.capacity() <= kKeptBytes) return;
  pipeline = {};
  work = {};
  ids = {};
}

Encoder::Encoder(std::shared_ptr<const Pipeline> pipeline, Segmenter segmenter, Shape shape)
    : pipeline_(std::move(pipeline)), segmenter_(std::move(segmenter)), shape_(std::move(shape)) {
  const Model& model = segmenter_.model();
  cut_at_spaces_ = !shape_.presplit && model.cuts() && model.cuts()->at_spaces() && segmenter_.cuts_always_hold() &&
                   !model.takes_whole_spans();
}

Encoder::~Encoder() {
  for (auto& slot : idle_) delete slot.load();
}

Encoder::Loan::Loan(const Encoder& encoder) : encoder_(encoder) {
  for (auto& slot : encoder.idle_) {
    if (slot.load(std::memory_order_relaxed) && (scratch_ = slot.exchange(nullptr, std::memory_order_acquire))) return;
  }
  scratch_ = new Scratch;
}

Encoder::Loan::~Loan() {
  scratch_->trim();
  for (auto& slot : encoder_.idle_) {
    Scratch* empty = nullptr;
    if (!slot.load(std::memory_order_relaxed) &&
        slot.compare_exchange_strong(empty, scratch_, std::memory_order_release))
      return;
  }
  delete scratch_;
}

void Encoder::encode(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const {
  if (options.add_special) ids.append(shape_.before.data(), shape_.before.size());
  const std::size_t first = ids.size();
  scratch.forget_lost_if_full();
  // The steps keep to the limit on a text's size, and look out for Ctrl-C.
  const bool by_character = shape_.by_character_but && text.size < kMostByCharacter;
  if (!by_character || !scratch.characters.append(text, ids, [&](char32_t code) { return id_alone(code, scratch); }))
    run_steps(text, options, scratch, ids);
  if (!options.keep_lost) settle_lost(ids, first, segmenter_.unknown_id());
  if (options.add_special) ids.append(shape_.after.data(), shape_.after.size());
}

void Encoder::run_steps(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const {
  scratch.work.interrupt = options.interrupt;
  IdSink sink(segmenter_, cut_at_spaces_, options, scratch, ids);
  pipeline_->run(text, {options.allow_special, false, options.interrupt}, scratch.pipeline, sink);
}

Id Encoder::id_alone(char32_t code, Scratch& scratch) const {
  if (std::ranges::count(*shape_.by_character_but, code) != 0) return CharacterIds::kNotAlone;
  const std::uint32_t probe[] = {'0', code, '0'};  // or a space would be stripped
  Buffer<Id> ids;
  run_steps({probe, 3, 4}, {}, scratch, ids);
  return ids.size() == 3 && ids[1] >= kLowestLostCharacter ? ids[1] : CharacterIds::kNotAlone;
}

std::vector<TracedToken> Encoder::trace(const Text& text, const EncodeOptions& options, Scratch& scratch) const {
  std::vector<TracedToken> tokens;
  const auto add_template = [&](const std::vector<Id>& ids, std::size_t at) {
    for (std::size_t i = 0; options.add_special && i < ids.size(); ++i)
      tokens.push_back({ids[i], {std::uint32_t(at), std::uint32_t(at)}, std::nullopt});
  };
  add_template(shape_.before, 0);
  scratch.work.interrupt = options.interrupt;
  TraceSink sink(segmenter_, scratch.work, tokens);
  pipeline_->run(text, {options.allow_special, true, options.interrupt}, scratch.pipeline, sink);
  add_template(shape_.after, text.size);
  return tokens;
}

}  // namespace vocable
