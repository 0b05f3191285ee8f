#include "spec/spec.h"

#include <limits>

#include "base/errors.h"
#include "spec/packed.h"

namespace vocable::spec {

namespace {

using packed::Record;
using packed::Value;

constexpr std::size_t kMaxSteps = 64;

// Returns read(record), once that has asked for every field.
template <class Read>
auto read_record(const Value& value, std::string_view type, Read read) {
  Record record(value, type);
  auto result = read(record);
  record.finish();
  return result;
}

// As Value::list(), for the lists whose length bounds the depth of the stack or the work for each token.
template <class Read>
auto read_short_list(const Value& value, Read read) {
  std::size_t count = 0;
  return value.list([&](const Value& item) {
    if (++count > kMaxSteps) throw LimitError(value.path() + ": their number is over the limit of 64");
    return read(item);
  });
}

std::string read_text(const Value& value) { return std::string(value.text()); }

std::optional<std::string> read_optional_text(const Value& value) {
  return value.is_none() ? std::nullopt : std::optional(read_text(value));
}

Id read_number(const Value& value) {
  return Id(value.integer(std::numeric_limits<Id>::min(), std::numeric_limits<Id>::max()));
}

Id read_id(const Value& value, const Vocabulary& vocabulary, const char* role) {
  const Id id = read_number(value);
  in_field([&] { return value.path(); }, [&] { vocabulary.check(id, role); });
  return id;
}

// Steps alone have no vocabulary, and their ids are never used.
Id read_id_or_none(const Value& value, const Vocabulary* vocabulary, const char* role) {
  const Id id = read_number(value);
  return id == kNoId || !vocabulary ? id : read_id(value, *vocabulary, role);
}

CodeRanges read_ranges(const Value& value) {
  return value.list([](const Value& item) {
    const auto [first, last] = item.pair();
    return std::pair(std::uint32_t(first.integer(0, UINT32_MAX)), std::uint32_t(last.integer(0, UINT32_MAX)));
  });
}

Column read_column(const Value& value) {
  return read_record(value, "Column", [&](Record& column) {
    const std::string_view blob = column["blob"].bytes(), offsets = column["offsets"].bytes();
    return in_field([&] { return value.path(); }, [&] { return Column(blob, offsets); });
  });
}

SharedVocabulary read_vocabulary(const Value& value) {
  return read_record(value, "Vocabulary", [&](Record& fields) {
    Column tokens = read_column(fields["tokens"]);
    const std::string_view kinds = fields["kinds"].bytes(), scores = fields["scores"].bytes();
    const auto spelling = fields["spelling"].option<Spelling>(
        {{"text", Spelling::kText}, {"gpt2", Spelling::kGpt2}, {"icefall", Spelling::kIcefall}});
    return std::make_shared<const Vocabulary>(
        in_field([&] { return value.path(); },
                 [&] { return Vocabulary::from_columns(std::move(tokens), kinds, scores, spelling); }));
  });
}

ProtectedToken read_protected_token(const Value& value, const Vocabulary* vocabulary) {
  return read_record(value, "ProtectedToken", [&](Record& fields) {
    ProtectedToken token{.text = read_text(fields["text"]),
                         .id = read_id_or_none(fields["id"], vocabulary, "a protected token"),
                         .special = fields["special"].flag(),
                         .lstrip = fields["lstrip"].flag(),
                         .rstrip = fields["rstrip"].flag(),
                         .single_word = fields["single_word"].flag()};
    if (token.text.size() > kMaxTokenBytes)
      throw LimitError(value.path() + ": a protected token is over the limit of 8,000 bytes");
    return token;
  });
}

Protect read_protect_columns(const Value& value, Record& fields, const Vocabulary* vocabulary) {
  const Column texts = read_column(fields["texts"]);
  const std::string_view ids = fields["ids"].bytes(), flags = fields["flags"].bytes();
  if (flags.size() != std::size_t(texts.size()) || ids.size() != flags.size() * sizeof(Id))
    value.fail("its columns differ in length");
  Protect protect{{}, fields["whole"].flag()};
  protect.tokens.reserve(flags.size());
  for (Id i = 0; i < texts.size(); ++i) {
    const auto has = [bits = flags[i]](int bit) { return (bits >> bit & 1) != 0; };
    const auto check = [&](const ProtectedToken& token) {
      if (Byte(flags[i]) >= 16 || !is_utf8(token.text))
        throw FormatError("a flag is unknown, or the text is not UTF-8");
      if (token.text.size() > kMaxTokenBytes) throw LimitError("a protected token is over the limit of 8,000 bytes");
      if (vocabulary && token.id != kNoId) vocabulary->check(token.id, "a protected token");
    };
    protect.tokens.push_back({std::string(texts[i]), load<Id>(&ids[i * sizeof(Id)]), has(0), has(1), has(2), has(3)});
    in_field([&] { return value.path() + ".tokens[" + std::to_string(i) + "]"; },
             [&] { check(protect.tokens.back()); });
  }
  return protect;
}

Pattern read_pattern(Record& fields) {
  const std::string text = read_text(fields["pattern"]);
  const bool is_regex = fields["is_regex"].flag();
  return {text, is_regex, is_regex ? Regex::compile(text) : nullptr};
}

PieceNormalize read_piece_normalize(Record& fields) {
  fields["name"].text();  // a label
  return {.charsmap = std::string(fields["charsmap"].bytes()),
          .keep = fields["keep"].list(read_text),
          .add_dummy_prefix = fields["add_dummy_prefix"].flag(),
          .remove_extra_whitespaces = fields["remove_extra_whitespaces"].flag(),
          .escape_whitespaces = fields["escape_whitespaces"].flag(),
          .whitespace_as_suffix = fields["whitespace_as_suffix"].flag()};
}

Step read_step(const Value& value, Record& fields, const Vocabulary* vocabulary) {
  const std::string_view type = fields.type();
  if (type == "Protect") {
    return Protect{fields["tokens"].list([&](const Value& token) { return read_protected_token(token, vocabulary); }),
                   fields["whole"].flag()};
  }
  if (type == "ProtectColumns") return read_protect_columns(value, fields, vocabulary);
  if (type == "ProtectCharacters") return ProtectCharacters{read_ranges(fields["ranges"])};
  if (type == "Case") {
    using enum CharRule::Kind;
    return CharRule{
        fields["to"].option<CharRule::Kind>({{"upper", kUpper}, {"lower", kLower}, {"lower_each", kLowerEach}}), {}};
  }
  if (type == "Clean") {
    using enum CharRule::Kind;
    return CharRule{fields["rule"].option<CharRule::Kind>(
                        {{"bert", kBert}, {"nonspacing_marks", kNonspacingMarks}, {"marks", kMarks}, {"nmt", kNmt}}),
                    {}};
  }
  if (type == "SpaceAround") return CharRule{CharRule::kSpaceAround, read_ranges(fields["ranges"])};
  if (type == "UnicodeForm") {
    using enum UnicodeForm::Form;
    return UnicodeForm{
        fields["form"].option<UnicodeForm::Form>({{"NFC", kNfc}, {"NFD", kNfd}, {"NFKC", kNfkc}, {"NFKD", kNfkd}})};
  }
  if (type == "Squeeze") return Squeeze{};
  if (type == "Strip") {
    return Strip{.left = fields["left"].flag(),
                 .right = fields["right"].flag(),
                 .python_spaces = fields["spaces"].option<bool>({{"python", true}, {"unicode", false}})};
  }
  if (type == "DropBlank") return DropBlank{};
  if (type == "Prepend") return Prepend{read_text(fields["text"])};
  if (type == "Append") return Append{read_text(fields["text"])};
  if (type == "Replace") return Replace{read_pattern(fields), read_text(fields["text"])};
  if (type == "MarkSpaces") {
    using enum MarkSpaces::When;
    return MarkSpaces{read_text(fields["marker"]), fields["prepend"].option<MarkSpaces::When>(
                                                       {{"always", kAlways}, {"first", kFirst}, {"never", kNever}})};
  }
  if (type == "GraphemeMap") return GraphemeMap{std::string(fields["charsmap"].bytes())};
  if (type == "PieceNormalize") return read_piece_normalize(fields);
  if (type == "Split") {
    using enum Split::Behavior;
    return Split{read_pattern(fields),
                 fields["behavior"].option<Split::Behavior>({{"isolated", kIsolated},
                                                             {"removed", kRemoved},
                                                             {"merged_with_previous", kMergedWithPrevious},
                                                             {"merged_with_next", kMergedWithNext},
                                                             {"contiguous", kContiguous},
                                                             {"fields", kFields}}),
                 fields["invert"].flag()};
  }
  value.fail(std::string(type.substr(0, 60)) + " is not a step");
}

std::vector<Step> read_step_list(const Value& value, const Vocabulary* vocabulary) {
  return read_short_list(value, [&](const Value& item) {
    Record fields(item);
    Step step = read_step(item, fields, vocabulary);
    fields.finish();
    return step;
  });
}

Segmenter read_segmenter(const Value& value, Record& fields) {
  const std::string_view type = fields.type();
  if (type == "Characters") return Characters{};
  if (type == "Words")
    return Words{read_column(fields["words"]), read_column(fields["pieces"]), read_ranges(fields["spell_out"])};
  if (type == "Bpe") {
    using enum Bpe::Rank;
    return Bpe{.rank = fields["rank"].option<Bpe::Rank>({{"merges", kMerges}, {"ids", kIds}, {"scores", kScores}}),
               .merges = std::string(fields["merges"].bytes()),
               .whole_spans = fields["whole_spans"].flag(),
               .prefix = read_text(fields["prefix"]),
               .suffix = read_text(fields["suffix"])};
  }
  if (type == "Unigram") {
    using enum Unigram::Arithmetic;
    return Unigram{fields["arithmetic"].option<Unigram::Arithmetic>(
        {{"sentencepiece", kSentencePiece}, {"sentencepiece-0.2.1", kSentencePiece021}, {"tokenizers", kTokenizers}})};
  }
  if (type == "WordPiece")
    return WordPiece{read_text(fields["prefix"]), std::size_t(fields["max_characters"].integer(0, INT64_MAX))};
  if (type == "DecodeOnly") return DecodeOnly{read_text(fields["reason"])};
  value.fail(std::string(type.substr(0, 60)) + " is not a segmenter");
}

Decoder read_decoder(Record& fields, const Vocabulary& vocabulary) {
  using Lead = Decoder::Lead;
  using Broken = Decoder::Broken;
  Decoder rules;
  rules.replace = read_short_list(fields["replace"], [](const Value& item) {
    const auto [from, to] = item.pair();
    if (from.text().empty()) from.fail("the decoder replaces an empty text");
    return std::pair(read_text(from), read_text(to));
  });
  rules.separator = read_text(fields["separator"]);
  rules.continuation = read_optional_text(fields["continuation"]);
  rules.word_end = read_text(fields["word_end"]);
  rules.lead = fields["lead"].option<Lead>({{"keep", Lead::kKeep},
                                            {"marks", Lead::kMarks},
                                            {"one_mark", Lead::kOneMark},
                                            {"first_token", Lead::kFirstToken},
                                            {"one_space", Lead::kOneSpace}});
  rules.broken = fields["broken"].option<Broken>(
      {{"replace", Broken::kReplace}, {"ignore", Broken::kIgnore}, {"each", Broken::kEach}, {"run", Broken::kRun}});
  rules.byte_tokens = fields["byte_tokens"].flag();
  rules.unknown_text = read_optional_text(fields["unknown_text"]);
  const auto respelled = fields["respell"].list([&](const Value& item) {
    const auto [id, text] = item.pair();
    return std::pair(read_id(id, vocabulary, "a respelled token"), read_text(text));
  });
  rules.respell.insert(respelled.rbegin(), respelled.rend());  // of two for one id, the later counts
  rules.collapse_repeats = fields["collapse_repeats"].flag();
  rules.strip = fields["strip"].flag();
  rules.paraformer = fields["paraformer"].flag();
  rules.funasr = fields["funasr"].flag();
  if (rules.funasr && !rules.paraformer) throw FormatError("decoder.funasr: it needs paraformer=True");
  for (std::string_view rest = fields["attach"].text(); !rest.empty(); rest.remove_prefix(char_size(rest[0])))
    rules.attach.emplace_back(read_char(rest.data()).code, read_char(rest.data()).code);
  if (const Value denormalize = fields["denormalize"]; !denormalize.is_none())
    rules.denormalize = read_record(denormalize, "PieceNormalize", read_piece_normalize);
  return rules;
}

Spec read_fields(Record& fields) {
  Spec spec;
  fields["family"].text();  // a label
  const Vocabulary& vocabulary = *(spec.vocabulary = read_vocabulary(fields["vocabulary"]));
  const Value pieces = fields["pieces"];
  spec.pieces = pieces.is_none() ? spec.vocabulary : read_vocabulary(pieces);
  if (spec.pieces->on_bytes() != vocabulary.on_bytes())
    pieces.fail("one of the vocabulary and the segmenter's pieces is on bytes, and the other is not");

  spec.steps = read_step_list(fields["steps"], &vocabulary);
  const Value segmenter = fields["segmenter"];
  Record segmenter_fields(segmenter);
  spec.segmenter = read_segmenter(segmenter, segmenter_fields);
  segmenter_fields.finish();
  spec.unknown = read_record(fields["unknown"], "Unknown", [&](Record& unknown) {
    return Unknown{.id = read_id_or_none(unknown["id"], &vocabulary, "the unknown token"),
                   .fuse = unknown["fuse"].flag(),
                   .byte_fallback = unknown["byte_fallback"].flag(),
                   .refuse = unknown["refuse"].flag()};
  });
  spec.decoder =
      read_record(fields["decoder"], "Decoder", [&](Record& decoder) { return read_decoder(decoder, vocabulary); });

  const auto read_ids = [&](const Value& value, const char* role = "the template") {
    return value.list([&](const Value& id) { return read_id(id, vocabulary, role); });
  };
  spec.special = read_ids(fields["special"], "a special token");
  spec.before = read_ids(fields["before"]);
  spec.after = read_ids(fields["after"]);
  spec.after_each = read_ids(fields["after_each"]);
  if (spec.after_each.size() > kMaxSteps) throw LimitError("after_each: their number is over the limit of 64");
  if (const Value pair = fields["pair"]; !pair.is_none()) {  // only exports use it
    Record parts(pair, "PairTemplate");
    std::size_t count = 2;
    for (const char* name : {"before", "between", "after"}) count += read_ids(parts[name]).size();
    if (const Value types = parts["type_ids"]; types.list(read_number).size() != count)
      types.fail("expected one for each id and each text, " + std::to_string(count) + " in all");
    if (parts.has("second_first")) parts["second_first"].flag();
    parts.finish();
  }
  if (fields.has("type_ids")) {
    const Value types = fields["type_ids"];
    if (const std::size_t count = types.list(read_number).size();
        count != 0 && count != spec.before.size() + 1 + spec.after.size())
      types.fail("expected none, or one for each id of the template and for the text");
  }
  if (fields.has("sidecars")) {
    fields["sidecars"].list([](const Value& item) {
      const auto [name, content] = item.pair();
      return std::pair(name.text(), content.text());
    });
  }
  using Trim = Spec::Trim;
  spec.trim_offsets = fields["trim_offsets"].option<Trim>(
      {{"no", Trim::kNo}, {"spaces", Trim::kSpaces}, {"spaces_but_prefix", Trim::kSpacesButPrefix}});
  spec.roles = fields["roles"].list([&](const Value& item) {
    const auto [name, number] = item.pair();
    const Id id = read_number(number);
    // NeMo's blank is no token: its id is one past the last.
    if (id < 0 || id >= vocabulary.size() + (name.text() == "blank"))
      item.fail("the '" + read_text(name).substr(0, 60) + "' token has the id " + std::to_string(id) +
                ", which is not in the vocabulary");
    return std::pair(read_text(name), id);
  });
  return spec;
}

}  // namespace

Spec read_spec(std::string_view packed) { return read_record(Value::root(packed), "Spec", read_fields); }

std::vector<Step> read_steps(std::string_view packed) {
  return read_record(Value::root(packed), "Steps",
                     [](Record& fields) { return read_step_list(fields["steps"], nullptr); });
}

}  // namespace vocable::spec
