#include "encoder.h"

#include "id_sink.h"
#include "normalize/writer.h"
#include "spaced_writer.h"
#include "unicode.h"

namespace vocable {

namespace {

constexpr std::size_t kMostByCharacter = 1 << 24;  // code units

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
  cache.forget_lost();
  lost.clear();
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
  if (!shape_.spaced.empty() && cut_at_spaces_ && model.cuts()->at_every_space()) spaced_.emplace(shape_.spaced);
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
  scratch.work.interrupt = options.interrupt;
  if (!take_shortcut(text, options, scratch, ids)) run_steps(text, options, scratch, ids);
  if (scratch.lost.any() && !options.keep_lost) settle_lost(ids, first, segmenter_.unknown_id());
  if (options.add_special) ids.append(shape_.after.data(), shape_.after.size());
}

bool Encoder::take_shortcut(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const {
  if (spaced_) return !options.sampler && SpacedWriter(*spaced_, *pipeline_, segmenter_, scratch, ids).write(text);
  // The steps keep to the limit on a text's size, and look out for Ctrl-C.
  return shape_.by_character_but && text.size < kMostByCharacter &&
         scratch.characters.append(text, ids, [&](char32_t code) { return id_alone(code, scratch, ids); });
}

void Encoder::run_steps(const Text& text, const EncodeOptions& options, Scratch& scratch, Buffer<Id>& ids) const {
  IdSink sink(segmenter_, cut_at_spaces_, options, scratch, ids);
  pipeline_->run(text, {options.allow_special, false, options.interrupt}, scratch.pipeline, sink);
}

Id Encoder::id_alone(char32_t code, Scratch& scratch, Buffer<Id>& ids) const {
  if (std::ranges::count(*shape_.by_character_but, code) != 0) return CharacterIds::kNotAlone;
  const std::uint32_t guarded[] = {'0', code, '0'};
  const std::size_t guards = unicode::is_python_space(code);  // on each side, or it would be stripped
  const std::size_t first = ids.size(), size = 1 + 2 * guards;
  run_steps({guarded + 1 - guards, size, 4}, {}, scratch, ids);
  const Id id = ids.size() == first + size ? ids[first + guards] : CharacterIds::kNotAlone;
  ids.resize(first);
  return id >= kLowestLostCharacter ? id : CharacterIds::kNotAlone;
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
