// From the steps' pre-tokens to ids: the plain route, and the one through the caches. Only encoder.cpp includes this.
// docs/developers/architecture.md walks a line through the second.
#pragma once

#include "encode/group_encoder.h"
#include "steps/scanners.h"

namespace vocable {

// Each pre-token goes to the model whole.
class PlainEncoder : public Sink {
 public:
  PlainEncoder(const Segmenter& segmenter, Sampler* sampler, Scratch& scratch, Buffer<Id>& ids)
      : segmenter_(segmenter), sampler_(sampler), scratch_(scratch), ids_(ids) {}

  void token(Id id, const Span& matched) override { ids_.push_back(id_of(id, matched)); }

  void spans(const Span& whole, std::span<const Range> ranges) override {
    for (const Range range : ranges) {
      const std::string_view span = whole.slice(range.begin, range.end).text;
      segmenter_.model().segment_span(span, sampler_, scratch_.model);
      append_pieces(segmenter_, span, scratch_, ids_);
    }
  }

 protected:
  Id id_of(Id id, const Span& matched) { return id != kNoId ? id : scratch_.lost.add(matched.text); }

  const Segmenter& segmenter_;
  Sampler* sampler_;
  Scratch& scratch_;
  Buffer<Id>& ids_;
};

// A pre-token is cut into words, which are looked up in the cache a group at a time.
class CachedEncoder : public PlainEncoder {
 public:
  CachedEncoder(const Plan& plan, Scratch& scratch, Buffer<Id>& ids)
      : PlainEncoder(plan.for_cached_words(), nullptr, scratch, ids),
        paths_(plan.paths),
        late_(plan.late),
        group_(plan, scratch, ids) {}

  void spans(const Span& whole, std::span<const Range> ranges) override {
    const char* const text = whole.text.data();
    if (!paths_[kWordSplit]) return encode_words(text, ranges, GroupEncoder::kOwnSpans);
    for (const Range span : ranges) {
      const std::size_t first = ids_.size();
      group_.start_span();
      for (std::uint32_t at = span.begin + 1, begin = span.begin;; at += kScanStride) {
        const auto stop = std::uint32_t(std::min<std::size_t>(span.end, at + kScanStride));
        scratch_.word_ranges.clear();
        begin = find_words(text, begin, {at, stop}, stop == span.end);
        encode_words(text, scratch_.word_ranges.view(), span.begin);
        if (stop == span.end) break;
        if (scratch_.model.interrupt) scratch_.model.interrupt->poll();
      }
      if (late_) late_->apply(ids_, first, scratch_.model);
    }
  }

 protected:
  // Appends to the scratch's word ranges those from `begin` on that end in `ends`, and with `is_last` the rest up to
  // the end of that. Returns the end of the last.
  std::uint32_t find_words(const char* text, std::uint32_t begin, Range ends, bool is_last) {
    return with_vectors(paths_[kAvx2], [=, this](auto vectors) {
      const Boundaries& boundaries = *segmenter_.model().boundaries();
      std::uint32_t cuts[kScanRoom], *last = cuts + 1, *cut = cuts;
      for (std::uint32_t at = ends.begin; at < ends.end; at += 64) {
        const std::uint64_t found = Boundaries::candidates(typename decltype(vectors)::Block(text + at));
        last = vectors.write_places(found & low_bits(ends.end - at), at, last);
      }
      *cut++ = begin;
      for (const std::uint32_t end : std::span(cuts + 1, last)) {
        *cut = end;
        cut += boundaries.ends_word(text + end);
      }
      if (is_last) *cut++ = ends.end;
      vectors.append_ranges(cuts, cuts + 1, std::size_t(cut - cuts) - 1, scratch_.word_ranges);
      return cut[-1];
    });
  }

  FastPaths paths_;
  const std::optional<LateMerges>& late_;
  GroupEncoder group_;

 private:
  void encode_words(const char* text, std::span<const Range> words, std::uint32_t span_begin) {
    for (std::size_t count; (count = std::min(words.size(), WordGroup::kMaxWords)) != 0; words = words.subspan(count)) {
      group_.start(text, words.first(count));
      group_.append(count, span_begin);
    }
  }
};

// One short text has too few words for their cache misses to overlap. So for a batch, the pre-tokens of many texts wait
// in a queue until they fill a group. Call flush() at the end.
class QueuedEncoder final : public CachedEncoder {
 public:
  // Each text's end among the ids is written to `ends`, in turn.
  QueuedEncoder(const Plan& plan, Scratch& scratch, Buffer<Id>& ids, std::int64_t* ends)
      : CachedEncoder(plan, scratch, ids), ends_(ends) {
    empty_queue();
  }

  void token(Id id, const Span& matched) override { push(Queued::kToken, std::uint32_t(id_of(id, matched))); }
  void end_text() { push(Queued::kEndOfText, 0); }

  void spans(const Span& whole, std::span<const Range> ranges) override {
    const std::uint32_t first = ranges.front().begin, size = ranges.back().end - first;
    const std::size_t most_words = paths_[kWordSplit] ? size : ranges.size();
    if (scratch_.word_ranges.size() + most_words > WordGroup::kMaxWords) flush();
    if (most_words > WordGroup::kMaxWords || size > kScanStride) {
      flush();
      CachedEncoder::spans(whole, ranges);
      return empty_queue();
    }
    const std::uint32_t shift = std::uint32_t(scratch_.queued_text.size()) - first;
    char* const copy = scratch_.queued_text.room(size);
    copy_padded(copy, whole.text.data() + first, size);
    scratch_.queued_text.grow_to(copy + size);
    if (!paths_[kWordSplit]) {
      Range* out = scratch_.word_ranges.room(ranges.size());
      for (const Range range : ranges) *out++ = {range.begin + shift, range.end + shift};
      scratch_.word_ranges.grow_to(out);
      return push(Queued::kWords, GroupEncoder::kOwnSpans);
    }
    for (const Range span : ranges) {
      find_words(scratch_.queued_text.data(), span.begin + shift, {span.begin + shift + 1, span.end + shift}, true);
      push(Queued::kWords, span.begin + shift);
    }
  }

  void flush() {
    if (!scratch_.word_ranges.empty()) group_.start(scratch_.queued_text.data(), scratch_.word_ranges.view());
    for (const Queued& item : scratch_.queue) {
      if (item.kind == Queued::kWords) {
        group_.start_span();
        group_.append(item.end_word, item.value);
      } else if (item.kind == Queued::kToken) {
        ids_.push_back(Id(item.value));
      } else {
        *ends_++ = std::int64_t(ids_.size());
      }
    }
    empty_queue();
  }

 private:
  void push(Queued::Kind kind, std::uint32_t value) {
    scratch_.queue.push_back({kind, std::uint32_t(scratch_.word_ranges.size()), value});
    if (scratch_.queue.size() > 2 * WordGroup::kMaxWords && kind != Queued::kWords) flush();
  }

  void empty_queue() {
    scratch_.queue.clear();
    scratch_.queued_text.clear();
    scratch_.word_ranges.clear();
  }

  std::int64_t* ends_;
};

}  // namespace vocable
