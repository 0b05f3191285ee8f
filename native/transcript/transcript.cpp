#include "transcript/transcript.h"

namespace vocable::transcript {

namespace {

void keep_only(Times& values, std::span<const std::size_t> kept) {
  if (values.empty()) return;
  for (std::size_t i = 0; i < kept.size(); ++i) values[i] = values[kept[i]];
  values.resize(kept.size());
}

// The length of each token in bytes, or 0 for punctuation.
std::vector<std::size_t> measure_spoken(const std::vector<std::string>& tokens, const std::vector<std::string>& parts) {
  std::vector<std::size_t> sizes;
  bool is_spoken = true;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].empty())
      is_spoken = !strip_start(tokens[i], is_silent).empty();  // an empty one completes a character
    const std::size_t begin = parts[i].find_first_not_of(" \t\n\r\v\f"), end = parts[i].find_last_not_of(" \t\n\r\v\f");
    sizes.push_back(is_spoken && begin != std::string::npos ? end + 1 - begin : 0);
  }
  return sizes;
}

// SentencePiece's denormalizer runs on each word alone.
void denormalize(const Decoder& decoder, Transcript& made) {
  std::u32string text;
  for (std::size_t done = 0; Word& word : made.words) {
    text += made.text_of({std::exchange(done, word.span.second), word.span.first});
    const std::string bytes = decoder.denormalized(to_utf8(made.text_of(word.span)));
    word.span.first = text.size();
    for (std::size_t at = 0; at < bytes.size(); at += char_size(bytes[at])) text += read_char(&bytes[at]).code;
    word.span.second = text.size();
  }
  made.text = std::move(text);
}

}  // namespace

Transcript transcribe(const Decoder& decoder, std::span<const Id> ids, Timing timing, Times scores,
                      const Options& options) {
  TokenReader reader;
  reader.keeps_repeats = options.keeps_repeats;
  Read read = reader.read(decoder, ids);
  if (!options.segment_edges.empty()) read.stamps.clear();
  for (const auto& [at, time] : options.segment_edges)
    read.stamps.emplace_back(read.cuts.emplace_back(std::ranges::lower_bound(read.kept, at) - read.kept.begin()), time);
  if (!std::ranges::is_sorted(read.stamps, {}, &Stamp::first)) throw UsageError("the segments are out of order");

  const bool is_timed = !timing.starts.empty(), has_ends = !is_timed || !timing.ends.empty();
  if (is_timed) {
    const double unit = options.frame_shift.value_or(1);
    if (const auto windows = find_stretches(read.stamps, read.ids.size(), 0, {}); !windows.empty())
      join_windows(timing, read.kept, windows, unit);
    check_order(timing);
    if (!has_ends) {
      timing.ends.assign(timing.starts.begin() + 1, timing.starts.end());
      timing.ends.push_back(last_end(timing.starts, options.frame_shift.has_value()));
    }
    for (Times* times : {&timing.starts, &timing.ends}) *times = to_seconds(std::move(*times), unit, options.offset);
  }
  // From here on, a token's position is its place in `read.ids`.
  for (Times* values : {&timing.starts, &timing.ends, &scores}) keep_only(*values, read.kept);
  const std::vector<Stretch> runs = find_stretches(read.stamps, read.ids.size(), options.offset, timing.ends);

  WordFinder found(decoder, read, options.errors, options.cjk_words);
  std::vector<std::string> tokens(read.ids.size());
  for (std::size_t at = 0; at < found.text.size(); ++at) append_char(tokens[found.first[at]], found.text[at]);
  if (!runs.empty() && !is_timed) timing = spread(runs, measure_spoken(tokens, read.parts));
  std::vector<Word> words = found.words(options.dictionary ? options.dictionary(found) : found.runs, timing, scores, 0);
  for (Word& word : words) word.last_start = has_ends ? word.end : word.last_start;
  if (!has_ends) timing.ends.clear();

  std::vector<Segment> segments;
  const auto word_at = [&](std::size_t token) {
    return std::size_t(
        std::ranges::lower_bound(words, token, {}, [&](const Word& word) { return found.first[word.span.first]; }) -
        words.begin());
  };
  for (const Stretch& run : runs) {
    if (word_at(run.first) != word_at(run.stop))
      segments.push_back({word_at(run.first), word_at(run.stop), run.start, run.end});
  }
  Transcript made{
      std::move(found.text), std::move(found.spaced_text), std::move(read.ids), std::move(tokens),   std::move(timing),
      std::move(words),      std::move(segments),          found.broken_bytes,  std::move(read.tags)};
  if (decoder.rules().denormalize) denormalize(decoder, made);
  return made;
}

}  // namespace vocable::transcript
