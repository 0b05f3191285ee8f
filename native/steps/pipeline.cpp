#include "steps/pipeline.h"

#include "base/errors.h"

namespace vocable {

namespace {

// NFKC grows a character 11-fold at most, and escaping its spaces adds a little.
constexpr std::size_t kMaxGrowth = 64, kGrowthAllowance = 1 << 20;

void fill_origins(const Text& text, std::string_view utf8, Buffer<Range>& origins) {
  Range* out = origins.resize(utf8.size());
  std::uint32_t index = 0;
  for (std::size_t at = 0; at < utf8.size();) {
    const std::uint32_t size = char_size(utf8[at]);
    const bool was_pair =
        size == 4 &&
        (text.width == 2 || (text.width == 4 && static_cast<const std::uint32_t*>(text.data)[index] < 0x10000));
    const Range origin{index, index + 1 + was_pair};
    std::fill_n(out + at, size, origin);
    index = origin.end;
    at += size;
  }
  out[utf8.size()] = {index, index};
}

// Notices whether anything came through.
class OutputDetector final : public Sink {
 public:
  explicit OutputDetector(Sink& sink) : sink_(sink) {}
  void spans(const Span& whole, std::span<const Range> ranges) override {
    saw_any = true;
    sink_.spans(whole, ranges);
  }
  void token(Id id, const Span& matched) override {
    saw_any = true;
    sink_.token(id, matched);
  }

  bool saw_any = false;

 private:
  Sink& sink_;
};

class Collector final : public Sink {
 public:
  void spans(const Span& whole, std::span<const Range> ranges) override {
    for (const Range range : ranges) found.emplace_back(whole.slice(range.begin, range.end).text);
  }
  void token(Id, const Span& matched) override { found.emplace_back(matched.text); }

  std::vector<std::string> found;
};

}  // namespace

void Next::span(const Span& span) const {
  if (span.text.empty()) return;
  if (later_.empty()) {
    const Range all{0, std::uint32_t(span.text.size())};
    sink_.spans(span, {&all, 1});
  } else {
    later_[0]->run(span, Next(later_.subspan(1), scratch_ + 1, options_, sink_));
  }
}

void Next::spans(const Span& whole, std::span<const Range> ranges) const {
  if (ranges.empty()) return;
  if (later_.empty()) return sink_.spans(whole, ranges);
  later_[0]->run_each(whole, ranges, Next(later_.subspan(1), scratch_ + 1, options_, sink_));
}

void Step::run_each(const Span& whole, std::span<const Range> ranges, const Next& next) const {
  for (const Range range : ranges) {
    if (range.begin != range.end) run(whole.slice(range.begin, range.end), next);
  }
}

void Pipeline::add(std::unique_ptr<Step> step) {
  if (!keeps_empty_text_ && !cuts_ && step->keeps_empty_text()) keeps_empty_text_ = steps_.size();
  idle_ += idle_ == steps_.size() && step->only_seeks_special();
  cuts_ = cuts_ || step->cuts();
  steps_.push_back(std::move(step));
}

void Pipeline::run(const Text& text, const RunOptions& options, PipelineScratch& scratch, Sink& sink) const {
  Buffer<char>& input = scratch.input;
  input.clear();
  if (text.size <= kMaxTextBytes) {
    char* out = input.room(text.max_utf8_bytes());
    if (text.width != 0) {
      input.grow_to(write_utf8(text, out, avx2_));
    } else {
      input.append(static_cast<const char*>(text.data), text.size);
    }
  }
  if (std::max(text.size, input.size()) > kMaxTextBytes) {
    throw LimitError("one text is over the limit of 2 GiB. Cut it into documents or lines.");
  }
  Span span{{input.data(), input.size()}, nullptr, true};
  if (options.trace) {
    fill_origins(text, span.text, scratch.input_origins);
    span.origins = scratch.input_origins.data();
  }

  // The first entry stands for the input, so that each step's is one past its caller's.
  if (scratch.steps.size() <= steps_.size()) scratch.steps.resize(steps_.size() + 1);
  const auto budget =
      std::min<std::uint64_t>(kMaxTextBytes, std::uint64_t{input.size()} * kMaxGrowth + kGrowthAllowance);
  for (StepScratch& step : scratch.steps) step.budget = std::size_t(budget);
  const std::size_t first = options.allow_special.any() ? 0 : idle_;
  if (!keeps_empty_text_)
    return Next(std::span(steps_).subspan(first), &scratch.steps[first], options, sink).span(span);

  OutputDetector detector(sink);
  Next(steps_, scratch.steps.data(), options, detector).span(span);
  if (detector.saw_any) return;
  const std::size_t later = *keeps_empty_text_ + 1;
  steps_[later - 1]->run_on_empty_text(span.slice(0, 0),
                                       Next(std::span(steps_).subspan(later), &scratch.steps[later], options, sink));
}

std::vector<std::string> collect_spans(const Pipeline& pipeline, const Text& text, const RunOptions& options) {
  PipelineScratch scratch;
  Collector collector;
  pipeline.run(text, options, scratch, collector);
  return std::move(collector.found);
}

}  // namespace vocable
