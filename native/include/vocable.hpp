// vocable for C++17: ownership and containers over vocable.h, which gives each call's contract.
// A failure throws vocable::Error. Copies of a Tokenizer or of Hotwords share one handle.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "vocable.h"

namespace vocable {
// These names differ at link time from those inside the static library.
inline namespace api_1 {

class Error : public std::runtime_error {
 public:
  explicit Error(int code) : std::runtime_error(vocable_error()), code_(code) {}
  int code() const { return code_; }

 private:
  int code_;
};

namespace detail {

inline std::size_t checked(std::int64_t result) {
  if (result < 0) throw Error(static_cast<int>(result));
  return static_cast<std::size_t>(result);
}

// Calls fill(data, capacity) with room for a guess, and again if that was too little.
template <class Container, class Fill>
Container filled(std::size_t guess, Fill fill) {
  Container result(guess, typename Container::value_type{});
  result.resize(checked(fill(result.data(), guess)));
  if (result.size() > guess) checked(fill(result.data(), result.size()));
  return result;
}

inline std::optional<std::int32_t> if_found(std::int32_t id) {
  if (id == VOCABLE_ERROR_NOT_FOUND) return std::nullopt;
  return static_cast<std::int32_t>(checked(id));
}

}  // namespace detail

class Tokenizer {
 public:
  explicit Tokenizer(const std::string& path) {
    vocable_tokenizer* opened = nullptr;
    detail::checked(vocable_open(path.c_str(), &opened));
    handle_.reset(opened, vocable_close);
  }
  Tokenizer(const void* data, std::size_t size) {
    vocable_tokenizer* opened = nullptr;
    detail::checked(vocable_open_memory(data, size, &opened));
    handle_.reset(opened, vocable_close);
  }

  std::vector<std::int32_t> encode(std::string_view text, std::uint32_t flags = 0) const {
    return detail::filled<std::vector<std::int32_t>>(text.size() + 8, [&](std::int32_t* ids, std::size_t capacity) {
      return vocable_encode(get(), text.data(), text.size(), flags, ids, capacity);
    });
  }

  std::pair<std::vector<std::int32_t>, std::vector<vocable_offset>> encode_with_offsets(std::string_view text,
                                                                                        std::uint32_t flags = 0) const {
    std::vector<vocable_offset> offsets;
    auto ids = detail::filled<std::vector<std::int32_t>>(text.size() + 8, [&](std::int32_t* out, std::size_t capacity) {
      offsets.resize(capacity);
      return vocable_encode_with_offsets(get(), text.data(), text.size(), flags, out, offsets.data(), capacity);
    });
    offsets.resize(ids.size());
    return {std::move(ids), std::move(offsets)};
  }

  std::string decode(const std::vector<std::int32_t>& ids, std::uint32_t flags = 0) const {
    return detail::filled<std::string>(8 * ids.size(), [&](char* text, std::size_t capacity) {
      return vocable_decode(get(), ids.data(), ids.size(), flags, text, capacity);
    });
  }

  std::int32_t id_limit() const { return vocable_id_limit(get()); }
  std::string token(std::int32_t id) const {
    return detail::filled<std::string>(
        15, [&](char* text, std::size_t capacity) { return vocable_token(get(), id, text, capacity); });
  }
  std::optional<std::int32_t> token_id(std::string_view token) const {
    return detail::if_found(vocable_token_id(get(), token.data(), token.size()));
  }
  std::optional<std::int32_t> role_id(const char* role) const { return detail::if_found(vocable_role_id(get(), role)); }

  const vocable_tokenizer* get() const { return handle_.get(); }

 private:
  std::shared_ptr<vocable_tokenizer> handle_;
};

// A copy goes on from there on its own. Each view lasts until the next call with this stream.
class Stream {
 public:
  explicit Stream(Tokenizer tokenizer, std::uint32_t flags = 0) : tokenizer_(std::move(tokenizer)) {
    detail::checked(vocable_stream_new(tokenizer_.get(), flags, &handle_));
  }
  Stream(const Stream& other) : tokenizer_(other.tokenizer_) {
    detail::checked(vocable_stream_copy(other.handle_, &handle_));
  }
  Stream(Stream&& other) noexcept
      : tokenizer_(std::move(other.tokenizer_)), handle_(std::exchange(other.handle_, nullptr)) {}
  Stream& operator=(Stream other) noexcept {
    std::swap(tokenizer_, other.tokenizer_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Stream() { vocable_stream_free(handle_); }

  std::string_view push(std::int32_t id) { return push(&id, 1); }
  std::string_view push(const std::vector<std::int32_t>& ids) { return push(ids.data(), ids.size()); }
  std::string_view push(const std::int32_t* ids, std::size_t count) {
    const char* text = nullptr;
    const std::size_t size = detail::checked(vocable_stream_push(handle_, ids, count, &text));
    return {text, size};
  }
  std::string_view flush() {
    const char* text = nullptr;
    const std::size_t size = detail::checked(vocable_stream_flush(handle_, &text));
    return {text, size};
  }

 private:
  Tokenizer tokenizer_;  // kept alive
  vocable_stream* handle_ = nullptr;
};

class Hotwords {
 public:
  using State = vocable_hotword_state;
  static constexpr State kStart = 0;

  struct Phrase {
    std::string text;
    float boost = 1.5f;
  };
  struct Step {
    State state;
    float bonus;
  };

  Hotwords(const Tokenizer& tokenizer, const std::vector<Phrase>& phrases, std::uint32_t flags = 0)
      : id_limit_(static_cast<std::size_t>(tokenizer.id_limit())) {
    std::vector<vocable_phrase> views;
    for (const Phrase& phrase : phrases) views.push_back({phrase.text.data(), phrase.text.size(), phrase.boost});
    vocable_hotwords* built = nullptr;
    detail::checked(vocable_hotwords_new_with(tokenizer.get(), views.data(), views.size(), flags, &built));
    handle_.reset(built, vocable_hotwords_free);
  }

  Step step(State state, std::int32_t id) const {
    Step result{state, 0};
    detail::checked(vocable_hotwords_step(handle_.get(), &result.state, id, &result.bonus));
    return result;
  }
  float finish(State state) const {
    float bonus = 0;
    detail::checked(vocable_hotwords_finish(handle_.get(), state, &bonus));
    return bonus;
  }
  std::vector<float> bonuses(State state) const {
    return detail::filled<std::vector<float>>(id_limit_, [&](float* bonuses, std::size_t capacity) {
      return vocable_hotwords_bonuses(handle_.get(), state, bonuses, capacity);
    });
  }

  const vocable_hotwords* get() const { return handle_.get(); }

 private:
  std::size_t id_limit_;
  std::shared_ptr<vocable_hotwords> handle_;
};

using TimedTokens = std::vector<vocable_timed_token>;

class Transcript {
 public:
  // Each of the last three is empty, or has a number for each id.
  Transcript(Tokenizer tokenizer, const std::vector<std::int32_t>& ids, const std::vector<double>& starts = {},
             const std::vector<double>& ends = {}, const std::vector<double>& confidences = {}, std::uint32_t flags = 0)
      : tokenizer_(std::move(tokenizer)) {
    const auto or_null = [&](const std::vector<double>& numbers) {
      if (!numbers.empty() && numbers.size() != ids.size()) throw std::invalid_argument("each id needs one number");
      return numbers.empty() ? nullptr : numbers.data();
    };
    vocable_transcript* made = nullptr;
    detail::checked(vocable_transcript_new(tokenizer_.get(), ids.data(), or_null(starts), or_null(ends),
                                           or_null(confidences), ids.size(), flags, &made));
    handle_.reset(made, vocable_transcript_free);
  }

  // Of what a CtcDecoder found.
  static Transcript of(Tokenizer tokenizer, const TimedTokens& tokens) {
    std::vector<std::int32_t> ids;
    std::vector<double> starts, ends, confidences;
    for (const vocable_timed_token& token : tokens)
      ids.push_back(token.id), starts.push_back(token.start), ends.push_back(token.end),
          confidences.push_back(token.confidence);
    return {std::move(tokenizer), ids, starts, ends, confidences, VOCABLE_KEEP_REPEATS};
  }

  std::string text() const {
    return detail::filled<std::string>(
        256, [&](char* out, std::size_t capacity) { return vocable_transcript_text(handle_.get(), out, capacity); });
  }
  // Their texts last as long as this transcript.
  std::vector<vocable_word> words() const {
    return detail::filled<std::vector<vocable_word>>(32, [&](vocable_word* out, std::size_t capacity) {
      return vocable_transcript_words(handle_.get(), out, capacity);
    });
  }
  std::string json(std::uint32_t flags = 0) const {
    return detail::filled<std::string>(4096, [&](char* out, std::size_t capacity) {
      return vocable_transcript_to_json(handle_.get(), flags, out, capacity);
    });
  }

 private:
  Tokenizer tokenizer_;  // kept alive
  std::shared_ptr<vocable_transcript> handle_;
};

class CtcDecoder {
 public:
  CtcDecoder(Tokenizer tokenizer, double frame_shift, std::optional<Hotwords> hotwords = {}, std::size_t beam = 8,
             std::int32_t blank = -1)
      : tokenizer_(std::move(tokenizer)), hotwords_(std::move(hotwords)) {
    vocable_search* made = nullptr;
    detail::checked(
        vocable_search_new(tokenizer_.get(), hotwords_ ? hotwords_->get() : nullptr, frame_shift, beam, blank, &made));
    handle_.reset(made);
  }

  TimedTokens push(const float* scores, std::size_t frames, std::size_t width) {
    const vocable_timed_token* tokens = nullptr;
    const std::size_t count = detail::checked(vocable_search_push(handle_.get(), scores, frames, width, &tokens));
    return {tokens, tokens + count};
  }
  TimedTokens flush(double* score = nullptr) {
    const vocable_timed_token* tokens = nullptr;
    const std::size_t count = detail::checked(vocable_search_flush(handle_.get(), &tokens, score));
    return {tokens, tokens + count};
  }
  // One whole utterance.
  Transcript decode(const float* scores, std::size_t frames, std::size_t width) {
    flush();
    TimedTokens tokens = push(scores, frames, width);
    for (const vocable_timed_token& token : flush()) tokens.push_back(token);
    return Transcript::of(tokenizer_, tokens);
  }

 private:
  Tokenizer tokenizer_;  // these two are kept alive
  std::optional<Hotwords> hotwords_;
  std::unique_ptr<vocable_search, decltype(&vocable_search_free)> handle_{nullptr, vocable_search_free};
};

}  // namespace api_1
}  // namespace vocable
