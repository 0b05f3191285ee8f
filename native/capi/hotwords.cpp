// The hotword graph.
#include <cmath>

#include "capi/common.h"
#include "transcript/word_finder.h"

using namespace vocable;
using namespace vocable::capi;

namespace {

// `text` in one case, and with `is_plain` without accents, curly quotes and hyphens.
std::string respell(std::string_view text, void (*change_case)(char32_t, std::u32string&), bool is_plain) {
  std::u32string letters, cased;
  for (std::size_t at = 0; at < text.size(); at += char_size(text[at])) {
    const char32_t code = read_char(&text[at]).code;
    is_plain && !(code >= U'가' && code <= U'힣') ? unicode::append_decomposed(code, true, letters)
                                                  : letters.push_back(code);
  }
  for (char32_t code : letters) {
    if (is_plain && code >= 0x300 && code <= 0x36F) continue;
    if (is_plain) code = code == U'’' || code == U'‘' ? '\'' : code == '-' || code == U'‐' || code == '.' ? ' ' : code;
    change_case ? change_case(code, cased) : cased.push_back(code);
  }
  return transcript::to_utf8(cased);
}

// Returns the text that the vocabulary lacks, if there is any.
std::optional<std::string> try_to_add(const vocable_tokenizer& tokenizer, std::string_view phrase, double boost,
                                      std::vector<hotwords::Phrase>& listed) {
  const Text text{phrase.data(), phrase.size(), 0};
  const Encoder& encoder = tokenizer.encoder;
  // A table of subwords cannot encode, but matching needs only the text.
  if (encoder.only_decodes()) return listed.push_back({{}, encoder.normalized(text), boost}), std::nullopt;
  const Encoder::Lease scratch(encoder);
  scratch->ids.clear();
  encoder.encode(text, {.keep_lost = true}, *scratch, scratch->ids);
  for (const Id id : scratch->ids) {
    if (id < 0) return tokenizer.vocabulary->spell(scratch->lost.text(id));
  }
  listed.push_back({{scratch->ids.begin(), scratch->ids.end()}, {}, boost});
  return std::nullopt;
}

std::optional<std::string> add(const vocable_tokenizer& tokenizer, std::string_view phrase, double boost,
                               std::vector<hotwords::Phrase>& listed) {
  const std::optional<std::string> lacking = try_to_add(tokenizer, phrase, boost, listed);
  for (const bool is_plain : {false, true}) {
    for (void (*change_case)(char32_t, std::u32string&) :
         {decltype(&unicode::append_upper)(), unicode::append_upper, unicode::append_lower}) {
      if (!lacking || !try_to_add(tokenizer, respell(phrase, change_case, is_plain), boost, listed))
        return std::nullopt;
    }
  }
  return lacking;
}

void add(const vocable_tokenizer& tokenizer, const vocable_phrase& given, std::vector<hotwords::Phrase>& listed) {
  if (!(std::abs(given.boost) < 1e30)) throw CodedError(VOCABLE_ERROR_ARGUMENT, "a boost must be a number like 1.5");
  const std::string phrase(static_cast<const char*>(utf8_of(given.text, given.size).data), given.size);
  if (const auto lacking = add(tokenizer, phrase, given.boost, listed))
    throw UnsupportedError("the hotword '" + phrase + "' cannot be used: the vocabulary lacks '" + *lacking + "'");
  if (const std::string joined = replace_all(phrase, "-", ""); joined != phrase && !joined.empty())
    add(tokenizer, joined, given.boost, listed);
}

const hotwords::Graph& graph_in(const vocable_hotwords* hotwords, vocable_hotword_state state) {
  const hotwords::Graph& graph = required(hotwords, "the hotword graph").graph;
  if (!graph.is_state(state)) throw CodedError(VOCABLE_ERROR_ARGUMENT, "this is not a state of this graph");
  return graph;
}

}  // namespace

int vocable_hotwords_new(const vocable_tokenizer* tokenizer, const vocable_phrase* phrases, size_t count,
                         vocable_hotwords** out) {
  return vocable_hotwords_new_with(tokenizer, phrases, count, 0, out);
}

int vocable_hotwords_new_with(const vocable_tokenizer* tokenizer, const vocable_phrase* phrases, size_t count,
                              uint32_t flags, vocable_hotwords** out) {
  return create(out, [&] {
    if (flags & ~std::uint32_t{VOCABLE_EXACT_CASE})
      throw UsageError("the only flag for hotwords is VOCABLE_EXACT_CASE");
    const vocable_tokenizer& own = required(tokenizer, "the tokenizer");
    std::vector<hotwords::Phrase> listed;
    for (const vocable_phrase& phrase : array_of(phrases, count, "phrases")) add(own, phrase, listed);
    return new vocable_hotwords{{own.decoder, listed, false, flags != 0}};
  });
}

int vocable_hotwords_step(const vocable_hotwords* hotwords, vocable_hotword_state* state, int32_t id, float* bonus) {
  return guarded([&] {
    const hotwords::Graph& graph = graph_in(hotwords, required(state, "state"));
    if (!graph.takes(id))
      throw CodedError(VOCABLE_ERROR_ID, "the id " + std::to_string(id) + " is not in the vocabulary");
    const hotwords::Graph::Step step = graph.step(*state, id);
    required(bonus, "bonus") = float(step.bonus);
    *state = step.state;
    return 0;
  });
}

int vocable_hotwords_finish(const vocable_hotwords* hotwords, vocable_hotword_state state, float* bonus) {
  return guarded([&] {
    required(bonus, "bonus") = float(graph_in(hotwords, state).finish(state));
    return 0;
  });
}

int64_t vocable_hotwords_bonuses(const vocable_hotwords* hotwords, vocable_hotword_state state, float* bonuses,
                                 size_t capacity) {
  return guarded([&] {
    const hotwords::Graph& graph = graph_in(hotwords, state);
    std::vector<float> all(graph.id_limit());
    graph.bonuses(state, all);
    return copy_out(all, bonuses, capacity);
  });
}

void vocable_hotwords_free(vocable_hotwords* hotwords) { delete hotwords; }
