// What the files of the C library share. They only check arguments, and convert.
#pragma once

#include <algorithm>
#include <mutex>
#include <optional>

#include "base/errors.h"
#include "decode/decoder.h"
#include "encode/encoder.h"
#include "hotwords/graph.h"
#include "vocable.h"

struct vocable_tokenizer {
  // A small model is for a small machine, so the cache keeps no more words than there are tokens.
  explicit vocable_tokenizer(const vocable::spec::Spec& spec)
      : encoder(spec, vocable::FastPaths().set(), {}, 64 * std::bit_floor(std::size_t(spec.vocabulary->size()))),
        decoder(spec),
        vocabulary(spec.vocabulary),
        roles(spec.roles) {}

  vocable::Encoder encoder;
  vocable::Decoder decoder;
  vocable::SharedVocabulary vocabulary;
  std::vector<std::pair<std::string, vocable::Id>> roles;

  // Few programs look tokens up, so this is built on first use.
  struct Spellings {
    vocable::Vocabulary spelled;
    std::optional<vocable::Index> index;
  };
  mutable std::mutex spellings_mutex;
  mutable std::unique_ptr<const Spellings> spellings;
};

struct vocable_hotwords {
  vocable::hotwords::Graph graph;
};

namespace vocable::capi {

struct CodedError : Error {
  CodedError(int its_code, const std::string& message) : Error(message), code(its_code) {}
  int code;
};

// Sets this thread's message from the exception being handled, after `where` if that is not null. Returns its code.
int report(const char* where) noexcept;

// Returns body(), or the code of what it throws.
template <class Body>
auto guarded(Body body, const char* where = nullptr) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    return report(where);
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (!pointer) throw CodedError(VOCABLE_ERROR_ARGUMENT, std::string(name) + " is null");
  return *pointer;
}

// An empty one may be null.
template <class T>
std::span<T> array_of(T* data, std::size_t size, const char* name) {
  return size == 0 ? std::span<T>() : std::span<T>(&required(data, name), size);
}

// Sets `out` to a new T, or to null if making it fails.
template <class T, class Make>
int create(T** out, Make make, const char* where = nullptr) noexcept {
  return guarded(
      [&] {
        required(out, "out") = nullptr;
        *out = make();
        return 0;
      },
      where);
}

// Writes what fits, and returns the size of all.
template <class Values, class T>
std::int64_t copy_out(const Values& values, T* out, std::size_t capacity) {
  std::copy_n(values.data(), std::min(values.size(), capacity), array_of(out, capacity, "the buffer").data());
  return std::int64_t(values.size());
}

Text utf8_of(const char* text, std::size_t size);                                                  // checked
std::span<const Id> ids_of(const TokenTable& tokens, const std::int32_t* ids, std::size_t count);  // checked
DecodeOptions decode_options(std::uint32_t flags);

}  // namespace vocable::capi
