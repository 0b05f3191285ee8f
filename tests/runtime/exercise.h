// For the fuzzers: uses a tokenizer every way, and aborts where two ways disagree.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <vocable.hpp>

inline void require(bool condition) {
  if (!condition) std::abort();
}

inline void exercise(const vocable::Tokenizer& tokenizer, std::string_view text, std::vector<std::int32_t> ids,
                     std::uint32_t flags) {
  try {
    const auto [traced, offsets] = tokenizer.encode_with_offsets(text, flags & 3);
    require(tokenizer.encode(text, flags & 3) == traced);
    for (const vocable_offset offset : offsets) require(offset.begin <= offset.end && offset.end <= text.size());
    ids.insert(ids.end(), traced.begin(), traced.end());
  } catch (const vocable::Error& error) {
    require(error.code() != VOCABLE_ERROR_INTERNAL);
  }
  try {
    vocable::Stream stream(tokenizer, flags & ~3u);
    std::string streamed;
    for (const std::int32_t id : ids) streamed += stream.push(id);
    require(streamed.append(stream.flush()) == tokenizer.decode(ids, flags & ~3u));
    if (!ids.empty()) require(tokenizer.token_id(tokenizer.token(ids[0])).has_value());

    const vocable::Hotwords hotwords(tokenizer, {{std::string(text.substr(0, 6))}, {"the", -1}});
    vocable::Hotwords::State state = vocable::Hotwords::kStart;
    for (const std::int32_t id : ids) state = hotwords.step(state, id).state;
    if (!ids.empty()) require(hotwords.bonuses(state)[std::size_t(ids[0])] == hotwords.step(state, ids[0]).bonus);

    std::vector<double> starts(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) starts[i] = double(flags & 64 ? i % 5 : i);
    for (const std::uint32_t style : {0u, 256u, 512u})
      require(vocable::Transcript(tokenizer, ids, flags & 128 ? starts : std::vector<double>()).json(style).back() ==
              '}');
    const auto width = std::size_t(tokenizer.id_limit());
    std::vector<float> scores(width * std::min<std::size_t>(ids.size(), 20), -6);
    for (std::size_t i = 0; i < text.size() && !scores.empty(); ++i)
      scores[(i * 131 + std::size_t(ids[i % ids.size()])) % scores.size()] = float(text[i]) / 8;
    vocable::CtcDecoder(tokenizer, 0.02, hotwords, 1 + flags % 8, 0)
        .decode(scores.data(), scores.size() / width, width);
    hotwords.finish(state ^ std::uint64_t{flags >> 4} << flags % 61);
  } catch (const vocable::Error& error) {
    require(error.code() != VOCABLE_ERROR_INTERNAL);
  }
}
