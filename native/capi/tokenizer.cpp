// Opening, encoding, decoding and look-ups.
#include "capi/common.h"
#include "capi/model_file.h"

using namespace vocable;
using namespace vocable::capi;

namespace {

EncodeOptions encode_options(const Encoder& encoder, std::uint32_t flags) {
  if (flags & ~std::uint32_t{VOCABLE_ALLOW_SPECIAL | VOCABLE_ADD_SPECIAL})
    throw CodedError(VOCABLE_ERROR_ARGUMENT, "these are no flags for encoding: " + std::to_string(flags));
  encoder.check_encodes();
  return {.allow_special = {bool(flags & VOCABLE_ALLOW_SPECIAL)}, .add_special = bool(flags & VOCABLE_ADD_SPECIAL)};
}

const Index& spelling_index(const vocable_tokenizer& tokenizer) {
  const std::lock_guard lock(tokenizer.spellings_mutex);
  if (!tokenizer.spellings) {
    auto made = std::make_unique<vocable_tokenizer::Spellings>();
    made->spelled.kinds = tokenizer.vocabulary->kinds;
    for (Id id = 0; id < tokenizer.vocabulary->size(); ++id)
      made->spelled.tokens.push_back(tokenizer.vocabulary->spelled(id));
    made->index.emplace(made->spelled, kAnyToken);
    tokenizer.spellings = std::move(made);
  }
  return *tokenizer.spellings->index;
}

Id role_id(const vocable_tokenizer& tokenizer, std::string_view name) {
  const auto& roles = tokenizer.roles;
  const auto entry = std::find_if(roles.rbegin(), roles.rend(), [&](const auto& role) { return role.first == name; });
  return entry != roles.rend() ? entry->second : name == "unknown" ? tokenizer.encoder.unknown_id() : kNoId;
}

Id found(Id id, const char* what) {
  if (id == kNoId) throw CodedError(VOCABLE_ERROR_NOT_FOUND, std::string("the tokenizer has no such ") + what);
  return id;
}

}  // namespace

int vocable_open(const char* path, vocable_tokenizer** out) {
  return create(
      out, [&] { return new vocable_tokenizer(read_model(read_file(&required(path, "path")).view())); }, path);
}

int vocable_open_memory(const void* data, size_t size, vocable_tokenizer** out) {
  return create(
      out, [&] { return new vocable_tokenizer(read_model(array_of(static_cast<const char*>(data), size, "data"))); });
}

void vocable_close(vocable_tokenizer* tokenizer) { delete tokenizer; }

int64_t vocable_encode(const vocable_tokenizer* tokenizer, const char* text, size_t size, uint32_t flags, int32_t* ids,
                       size_t capacity) {
  return guarded([&] {
    const Encoder& encoder = required(tokenizer, "the tokenizer").encoder;
    const Encoder::Lease scratch(encoder);
    scratch->ids.clear();
    encoder.encode(utf8_of(text, size), encode_options(encoder, flags), *scratch, scratch->ids);
    return copy_out(scratch->ids, ids, capacity);
  });
}

int64_t vocable_encode_with_offsets(const vocable_tokenizer* tokenizer, const char* text, size_t size, uint32_t flags,
                                    int32_t* ids, vocable_offset* offsets, size_t capacity) {
  return guarded([&] {
    const Encoder& encoder = required(tokenizer, "the tokenizer").encoder;
    const Encoder::Lease scratch(encoder);
    const std::vector<TracedToken> tokens =
        encoder.trace(utf8_of(text, size), encode_options(encoder, flags), *scratch);
    std::vector<std::size_t> starts;  // of each character, in bytes
    for (std::size_t at = 0; at < size; at += char_size(text[at])) starts.push_back(at);
    const auto in_bytes = [&](std::size_t character) { return character < starts.size() ? starts[character] : size; };
    std::vector<Id> kept;
    std::vector<vocable_offset> origins;
    for (const TracedToken& token : tokens) {
      if (token.lost) encoder.check_may_lose(*token.lost);
      if (token.id == kNoId) continue;
      kept.push_back(token.id);
      origins.push_back({in_bytes(token.origin.begin), in_bytes(token.origin.end)});
    }
    copy_out(origins, offsets, capacity);
    return copy_out(kept, ids, capacity);
  });
}

int64_t vocable_decode(const vocable_tokenizer* tokenizer, const int32_t* ids, size_t count, uint32_t flags, char* text,
                       size_t capacity) {
  return guarded([&] {
    const Decoder& decoder = required(tokenizer, "the tokenizer").decoder;
    DecodeStream stream(decoder, decode_options(flags));
    Buffer<char> bytes;
    std::string decoded;
    stream.push(ids_of(decoder.tokens(), ids, count), bytes, decoded);
    stream.finish(bytes, decoded);
    return copy_out(decoded, text, capacity);
  });
}

int32_t vocable_id_limit(const vocable_tokenizer* tokenizer) {
  return guarded([&] { return required(tokenizer, "the tokenizer").vocabulary->size(); });
}

int64_t vocable_token(const vocable_tokenizer* tokenizer, int32_t id, char* text, size_t capacity) {
  return guarded([&] {
    ids_of(required(tokenizer, "the tokenizer").decoder.tokens(), &id, 1);
    return copy_out(tokenizer->vocabulary->spelled(id), text, capacity);
  });
}

int32_t vocable_token_id(const vocable_tokenizer* tokenizer, const char* token, size_t size) {
  return guarded([&] {
    const Index& index = spelling_index(required(tokenizer, "the tokenizer"));
    return found(index.find({array_of(token, size, "token").data(), size}), "token");
  });
}

int32_t vocable_role_id(const vocable_tokenizer* tokenizer, const char* role) {
  return guarded([&] { return found(role_id(required(tokenizer, "the tokenizer"), &required(role, "role")), "role"); });
}
