#include "encode/encoder.h"

#include "base/errors.h"
#include "encode/direct_encoder.h"
#include "steps/steps.h"
#include "steps/writer.h"

namespace vocable {

namespace {

constexpr std::size_t kTextsAhead = 4;

// Each string is an allocation of its own, so the hardware cannot foresee the next.
void prefetch_text(const Text& text) {
  const std::size_t bytes = std::min<std::size_t>(text.size * std::max(text.width, 1u), 256);
  for (std::size_t at = 0; at < bytes + 64; at += 64)
    prefetch(static_cast<const char*>(text.data) + std::min(at, bytes));
}

// Where this thread first looks in a pool. Threads that call at once then each keep their own warm Scratch, in a slot
// that has a cache line to itself.
std::size_t home_slot() {
  static std::atomic<std::size_t> threads = 0;
  thread_local std::size_t home = 0;
  return home != 0 ? home : home = 8 * threads.fetch_add(1, std::memory_order_relaxed) + 7;
}

class TraceSink final : public Sink {
 public:
  TraceSink(const Segmenter& segmenter, ModelScratch& scratch, std::vector<TracedToken>& tokens, bool model_cuts_words)
      : segmenter_(segmenter), scratch_(scratch), tokens_(tokens), model_cuts_words_(model_cuts_words) {}

  void token(Id id, const Span& matched) override {
    id != kNoId ? tokens_.push_back({id, origin_of(matched), std::nullopt, std::string(matched.text), word_})
                : lose(matched.text, matched);
    ++word_;
  }

  void spans(const Span& whole, std::span<const Range> ranges) override {
    for (const Range range : ranges) {
      const Span span = whole.slice(range.begin, range.end);
      segmenter_.model().segment_span(span.text, nullptr, scratch_);
      const std::span<const Piece> pieces = scratch_.pieces.view();
      const std::size_t first = tokens_.size();
      segmenter_.resolve(
          span.text, pieces,
          [&](Id id, std::uint32_t begin, std::uint32_t end) {
            tokens_.push_back({id, origin_of(span.slice(begin, end)), std::nullopt, {}, word_});
          },
          [&](std::string_view lost, std::uint32_t begin, std::uint32_t end) { lose(lost, span.slice(begin, end)); });
      falls_back |= tokens_.size() - first > pieces.size();
      for (std::size_t i = first + 1; model_cuts_words_ && i < tokens_.size(); ++i) tokens_[i].word = ++word_;
      ++word_;
    }
  }

  bool falls_back = false;  // byte tokens stood in for text that the model left uncovered

 private:
  void lose(std::string_view lost, const Span& span) {
    tokens_.push_back({segmenter_.unknown_id(), origin_of(span), std::string(lost), {}, word_});
  }

  const Segmenter& segmenter_;
  ModelScratch& scratch_;
  std::vector<TracedToken>& tokens_;
  bool model_cuts_words_;
  std::int32_t word_ = 0;
};

// The special tokens that are not sought under their own spelling, and the text that each is sought as.
std::map<std::string, std::string, std::less<>> normalized_special_tokens(const spec::Spec& spec) {
  std::map<std::string, std::string, std::less<>> texts;
  const auto for_each_special = [&](auto visit) {
    for (const spec::Step& step : spec.steps) {
      const auto* protect = std::get_if<spec::Protect>(&step);
      for (const auto& token : protect ? std::span(protect->tokens) : std::span<spec::ProtectedToken>()) {
        if (token.special && token.id != kNoId) visit(spec.vocabulary->spelled(token.id), token.text);
      }
    }
  };
  for_each_special([&](const std::string& own, const std::string& text) {
    if (own != text) texts.try_emplace(own, text);
  });
  if (!texts.empty())
    for_each_special([&](const std::string& own, const std::string& text) {
      if (own == text) texts.erase(own);
    });
  return texts;
}

// Puts `added` after each item from `first` on, but for those that give no id.
template <class Item, class Items, class HasId, class Make>
void add_after_each(std::span<const Id> added, Items& items, std::size_t first, HasId has_id, Make make) {
  const std::vector<Item> plain(items.begin() + first, items.end());
  items.resize(first);
  for (const Item& item : plain) {
    items.push_back(item);
    for (const Id id : has_id(item) ? added : std::span<const Id>()) items.push_back(make(id, item));
  }
}

}  // namespace

Encoder::Encoder(const spec::Spec& spec, FastPaths allowed, const HostRegex& host_regex, std::size_t cache_bytes)
    : plan_(make_plan(spec, allowed)),
      pipeline_(
          build_pipeline(std::span(spec.steps).first(plan_.step_count), *spec.vocabulary, plan_.paths, host_regex)),
      vocabulary_(spec.vocabulary),
      before_(spec.before),
      after_(spec.after),
      after_each_(spec.after_each),
      trim_(spec.trim_offsets),
      refuses_unknown_(spec.unknown.refuse),
      model_cuts_words_(plan_.step_count != spec.steps.size()),
      normalized_special_(normalized_special_tokens(spec)),
      cache_bytes_(cache_bytes) {
  if (plan_.paths[kDirectCjk]) isolated_.emplace(plan_.isolated);
  if (const auto* decode_only = std::get_if<spec::DecodeOnly>(&spec.segmenter))
    refusal_ = decode_only->reason.empty() ? "it only decodes" : decode_only->reason;
}

Encoder::~Encoder() {
  for (const Pool* pool : {&short_jobs_, &long_jobs_}) {
    for (const auto& slot : *pool) delete slot.load();
  }
}

Encoder::Lease::Lease(const Encoder& encoder, std::size_t size)
    : pool_(size >= kLongJob ? encoder.long_jobs_ : encoder.short_jobs_), home_(home_slot()) {
  const std::size_t limit =
      WordCache::allowed(std::min({cache_budget.load(std::memory_order_relaxed), encoder.cache_bytes_,
                                   size >= kLongJob ? SIZE_MAX : kShortJobBytes}));
  for (std::size_t i = 0; i < pool_.size(); ++i) {
    auto& slot = pool_[(home_ + i) % pool_.size()];
    if (slot.load(std::memory_order_relaxed) && (scratch_ = slot.exchange(nullptr, std::memory_order_acquire))) {
      if (scratch_->cache.limit() == limit) [[likely]]
        return;
      delete scratch_;
    }
  }
  scratch_ = new Scratch(limit);
}

Encoder::Lease::~Lease() {
  scratch_->trim();
  for (std::size_t i = 0; i < pool_.size(); ++i) {
    auto& slot = pool_[(home_ + i) % pool_.size()];
    Scratch* empty = nullptr;
    if (!slot.load(std::memory_order_relaxed) &&
        slot.compare_exchange_strong(empty, scratch_, std::memory_order_release))
      return;
  }
  delete scratch_;
}

void Encoder::check_encodes() const {
  if (refusal_) throw UnsupportedError(*refusal_);
}

void Encoder::check_may_lose(std::string_view lost) const {
  if (!refuses_unknown_) return;
  throw UnsupportedError("the vocabulary has no token for '" + vocabulary_->spell(lost) +
                         "', and no unknown token. `vocable audit` lists all such text in a corpus.");
}

std::string Encoder::normalized(const Text& text) const {
  std::string joined;
  for (const std::string& span : collect_spans(pipeline_, text, {})) joined += span;
  return joined;
}

void Encoder::segment(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const {
  const auto run_steps = [&](Sink&& sink) {
    pipeline_.run(text, {options.allow_special, false, options.interrupt, options.continues}, scratch.pipeline, sink);
  };
  if (options.sampler || !plan_.paths[kWordCache]) {
    run_steps(PlainEncoder(plan_.segmenter, options.sampler, scratch, ids));
  } else if (options.continues || !encode_directly(text, scratch, ids)) {
    run_steps(CachedEncoder(plan_, scratch, ids));
  }
}

void Encoder::encode(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const {
  if (options.add_special) ids.append(before_.data(), before_.size());
  const std::size_t first = ids.size();
  prepare(options, scratch);
  segment(text, options, scratch, ids);
  finish(options, scratch, ids, first);
}

void Encoder::encode(std::span<const Text> texts, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids,
                     std::int64_t* ends) const {
  prepare(options, scratch);
  const std::size_t first = ids.size();
  QueuedEncoder queue(plan_, scratch, ids, ends);
  const RunOptions run{options.allow_special, false, options.interrupt};
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (i + kTextsAhead < texts.size()) prefetch_text(texts[i + kTextsAhead]);
    if (plan_.paths[kQueueTexts] && !options.sampler) {
      pipeline_.run(texts[i], run, scratch.pipeline, queue);
      queue.end_text();
    } else {
      segment(texts[i], options, scratch, ids);
      ends[i] = std::int64_t(ids.size());
    }
  }
  if (plan_.paths[kQueueTexts] && !options.sampler) queue.flush();
  const bool replaces_lost = scratch.lost.any() && !options.keep_lost;
  if (!options.add_special && (!replaces_lost || unknown_id() != kNoId)) return finish(options, scratch, ids, first);

  // The texts change in length.
  scratch.raw_ids.clear();
  scratch.raw_ids.append(ids.data() + first, ids.size() - first);
  ids.resize(first);
  for (std::size_t i = 0, begin = 0; i < texts.size(); ++i) {
    if (options.add_special) ids.append(before_.data(), before_.size());
    const std::size_t count = std::size_t(ends[i]) - first - begin;
    ids.append(scratch.raw_ids.data() + std::exchange(begin, begin + count), count);
    finish(options, scratch, ids, ids.size() - count);
    ends[i] = std::int64_t(ids.size());
  }
}

void Encoder::prepare(const EncodeOptions& options, Scratch& scratch) const {
  scratch.forget_lost_if_full();
  scratch.model.interrupt = options.interrupt;
  scratch.model.avx2 = plan_.paths[kAvx2];
}

void Encoder::finish(const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids, std::size_t first) const {
  if (scratch.lost.any() && !options.keep_lost) {
    for (const Id id : refuses_unknown_ ? ids.view().subspan(first) : std::span<const Id>()) {
      if (id < 0) check_may_lose(scratch.lost.text(id));
    }
    const Id unknown = unknown_id();
    for (Id& id : std::span(ids.data() + first, ids.end())) id = id < 0 ? unknown : id;
    if (unknown == kNoId) ids.grow_to(std::remove(ids.data() + first, ids.end(), kNoId));
  }
  if (options.add_special && !after_each_.empty()) {
    add_after_each<Id>(
        after_each_, ids, first, [&](Id id) { return id >= 0 || unknown_id() != kNoId; }, [](Id id, Id) { return id; });
  }
  if (options.add_special) ids.append(after_.data(), after_.size());
}

std::string Encoder::special_text(std::string_view token) const {
  const auto found = normalized_special_.find(token);
  return found != normalized_special_.end() ? found->second : std::string(token);
}

// As tokenizers does it: by the spaces in the token, whatever they came from.
void Encoder::trim_offsets(spec::Spec::Trim trim, std::span<TracedToken> tokens) const {
  for (TracedToken& token : tokens) {
    if (token.lost) continue;
    const std::string text = token.matched.empty() ? vocabulary_->spelled(token.id) : token.matched;
    const auto is_space = [](char32_t c) { return c == U'Ġ' || unicode::is_space(c); };
    const auto size = std::uint32_t(count_chars(text));
    const auto leading = size - std::uint32_t(count_chars(strip_start(text, is_space))),
               trailing = size - std::uint32_t(count_chars(strip_end(text, is_space)));
    auto& [begin, end] = token.origin;
    const bool is_prefix =
        trim == spec::Spec::Trim::kSpacesButPrefix && leading == 1 && (&token == tokens.data() || begin == 0);
    if (!is_prefix) begin = std::min(begin + leading, end);
    if (end >= trailing) end = std::max(end - trailing, begin);
  }
}

bool Encoder::encode_directly(const Text& text, Scratch& scratch, Buffer<Id>& ids) const {
  if (isolated_) return DirectCjk(plan_, *isolated_, pipeline_, scratch, ids).encode(text);
  return plan_.paths[kDirectChars] && DirectChars(plan_, pipeline_, scratch, ids).encode(text);
}

std::vector<TracedToken> Encoder::trace(const Text& text, const EncodeOptions& options, Scratch& scratch,
                                        const TraceOptions& how) const {
  std::vector<TracedToken> tokens;
  tokens.reserve(std::min<std::size_t>(text.size / 2, 1024));
  const auto add_template = [&](const std::vector<Id>& ids, std::size_t at) {
    for (std::size_t i = 0; options.add_special && i < ids.size(); ++i)
      tokens.push_back({ids[i], {std::uint32_t(at), std::uint32_t(at)}, std::nullopt});
  };
  add_template(before_, 0);
  const std::size_t first = tokens.size();
  scratch.model.interrupt = options.interrupt;
  TraceSink sink(plan_.segmenter, scratch.model, tokens, model_cuts_words_);
  pipeline_.run(text, {options.allow_special, true, options.interrupt, options.continues, how.departs_from_tokenizers},
                scratch.pipeline, sink);
  // tokenizers gives each byte of a unigram's fallback the whole run, and moves later tokens back over dropped text.
  const auto is_dropped = [](const TracedToken& token) { return token.id == kNoId; };
  if (how.departs_from_tokenizers && (sink.falls_back || std::ranges::any_of(tokens, is_dropped)))
    *how.departs_from_tokenizers = true;
  if (const auto trim = how.trim.value_or(trim_); trim != spec::Spec::Trim::kNo)
    trim_offsets(trim, std::span(tokens).subspan(first));
  if (options.add_special && !after_each_.empty()) {
    add_after_each<TracedToken>(
        after_each_, tokens, first, [](const TracedToken& token) { return token.id != kNoId; },
        [](Id id, const TracedToken& token) { return TracedToken{id, {token.origin.end, token.origin.end}, {}}; });
  }
  add_template(after_, text.size);
  return tokens;
}

}  // namespace vocable
