// Timed words, and the CTC search.
#include "capi/common.h"
#include "search/beam_search.h"
#include "transcript/transcript.h"

using namespace vocable;
using namespace vocable::capi;

struct vocable_transcript {
  const Decoder& decoder;
  transcript::Transcript made;
  std::vector<std::string> texts = {};  // all of it, and then each word
  std::vector<vocable_word> words = {};
};

struct vocable_search {
  search::BeamSearch search;
  double frame_shift;
  std::size_t least_width;
  std::vector<vocable_timed_token> tokens = {};  // what the last call gave
};

namespace {

constexpr std::uint32_t kStyles = VOCABLE_SHERPA_JSON | VOCABLE_SHERPA_ONNX_JSON;
constexpr double kMostSeconds = 1e9;

transcript::Times numbers_of(const double* values, std::size_t count, double least, double most, const char* name) {
  transcript::Times all(values, values ? values + count : values);
  if (!std::ranges::all_of(all, [&](double value) { return value >= least && value <= most; }))
    throw UsageError(std::string("one of the ") + name + " is out of range, or no number");
  return all;
}

transcript::Transcript transcribe(const Decoder& decoder, const int32_t* ids, const double* starts, const double* ends,
                                  const double* confidences, size_t count, uint32_t flags) {
  if (ends && !starts) throw UsageError("ends need starts");
  return transcript::transcribe(
      decoder, ids_of(decoder.tokens(), ids, count),
      {numbers_of(starts, count, 0, kMostSeconds, "starts"), numbers_of(ends, count, 0, kMostSeconds, "ends")},
      numbers_of(confidences, count, -1e300, 1e300, "confidences"),
      {.errors = decode_options(flags & ~std::uint32_t{VOCABLE_KEEP_REPEATS}).errors,
       .keeps_repeats = (flags & VOCABLE_KEEP_REPEATS) != 0});
}

transcript::JsonStyle style_of(std::uint32_t flags) {
  using enum transcript::JsonStyle;
  if (flags == kStyles || flags & ~kStyles) throw UsageError("the flags must name at most one style of JSON");
  return flags == 0 ? kOwn : flags == VOCABLE_SHERPA_JSON ? kSherpa : kSherpaOnnx;
}

// As in Python, only the ids at the end that no model emits, such as tags and an FST's #0, may lack a column.
std::size_t find_least_width(const Decoder& decoder) {
  const auto is_emitted = [&](Id id) {
    if (!decoder.tokens().has(id) || transcript::role_of(decoder, id) != transcript::Role::kText) return false;
    const std::string_view token = decoder.vocabulary()[id];
    return token.size() < 2 || token[0] != '#' || token.find_first_not_of("0123456789", 1) != token.npos;
  };
  std::size_t width = decoder.tokens().size();
  while (width > 0 && !is_emitted(Id(width - 1))) --width;
  return width;
}

std::int64_t give(vocable_search& own, const std::vector<search::Token>& found, const vocable_timed_token** tokens) {
  own.tokens.clear();
  for (const auto& [id, start, end, confidence] : found)
    own.tokens.push_back({id, start * own.frame_shift, end * own.frame_shift, confidence});
  *tokens = own.tokens.data();
  return std::int64_t(found.size());
}

}  // namespace

int64_t vocable_transcript_json(const vocable_tokenizer* tokenizer, const int32_t* ids, const double* starts,
                                const double* ends, size_t count, uint32_t flags, char* json, size_t capacity) {
  return guarded([&] {
    const Decoder& decoder = required(tokenizer, "the tokenizer").decoder;
    const transcript::Transcript made = transcribe(decoder, ids, starts, ends, nullptr, count, flags & ~kStyles);
    return copy_out(to_json(decoder, made, style_of(flags & kStyles)), json, capacity);
  });
}

int vocable_transcript_new(const vocable_tokenizer* tokenizer, const int32_t* ids, const double* starts,
                           const double* ends, const double* confidences, size_t count, uint32_t flags,
                           vocable_transcript** out) {
  return create(out, [&] {
    const Decoder& decoder = required(tokenizer, "the tokenizer").decoder;
    auto own = std::make_unique<vocable_transcript>(
        vocable_transcript{decoder, transcribe(decoder, ids, starts, ends, confidences, count, flags)});
    own->texts.reserve(own->made.words.size() + 1);
    own->texts.push_back(transcript::to_utf8(own->made.text));
    for (const transcript::Word& word : own->made.words) {
      const std::string& text = own->texts.emplace_back(transcript::to_utf8(own->made.text_of(word.span)));
      own->words.push_back({text.c_str(), text.size(), word.start, word.end, word.confidence});
    }
    return own.release();
  });
}

int64_t vocable_transcript_text(const vocable_transcript* transcript, char* text, size_t capacity) {
  return guarded([&] { return copy_out(required(transcript, "the transcript").texts[0], text, capacity); });
}

int64_t vocable_transcript_words(const vocable_transcript* transcript, vocable_word* words, size_t capacity) {
  return guarded([&] { return copy_out(required(transcript, "the transcript").words, words, capacity); });
}

int64_t vocable_transcript_to_json(const vocable_transcript* transcript, uint32_t flags, char* json, size_t capacity) {
  return guarded([&] {
    const vocable_transcript& own = required(transcript, "the transcript");
    return copy_out(to_json(own.decoder, own.made, style_of(flags)), json, capacity);
  });
}

void vocable_transcript_free(vocable_transcript* transcript) { delete transcript; }

int vocable_search_new(const vocable_tokenizer* tokenizer, const vocable_hotwords* hotwords, double frame_shift,
                       size_t beam, int32_t blank, vocable_search** out) {
  return create(out, [&] {
    const Decoder& decoder = required(tokenizer, "the tokenizer").decoder;
    if (!(frame_shift >= 1e-6 && frame_shift <= 3600))
      throw UsageError("frame_shift must be the seconds of a frame, like 0.04");
    const search::Options options{beam, blank < 0 ? decoder.blank_id() : blank, hotwords ? &hotwords->graph : nullptr};
    return new vocable_search{{decoder.tokens(), options}, frame_shift, find_least_width(decoder)};
  });
}

int64_t vocable_search_push(vocable_search* search, const float* scores, size_t frames, size_t width,
                            const vocable_timed_token** tokens) {
  return guarded([&] {
    required(tokens, "tokens") = nullptr;
    if (width < required(search, "the search").least_width) {
      throw UsageError("the scores must have a column for each of " + std::to_string(search->least_width) +
                       " ids, but have " + std::to_string(width));
    }
    search->search.push(array_of(scores, frames, "scores").data(), frames, width);
    return give(*search, search->search.take_certain(), tokens);
  });
}

int64_t vocable_search_flush(vocable_search* search, const vocable_timed_token** tokens, double* score) {
  return guarded([&] {
    required(tokens, "tokens") = nullptr;
    const search::Result best = required(search, "the search").search.finish(1)[0];
    if (score) *score = best.score;
    return give(*search, best.tokens, tokens);
  });
}

void vocable_search_free(vocable_search* search) { delete search; }
