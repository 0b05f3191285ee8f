// Holds the C library against what write_cases.py put in a folder, and tries its errors, threads and allocations.
//
//     check_api FOLDER
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <new>
#include <thread>
#include <vocable.hpp>

namespace {

using Ids = std::vector<std::int32_t>;

std::atomic<long> passed = 0, failed = 0;
std::string context;
long allocations_left = -1;  // until one fails; only set while no other thread runs

#define CHECK(condition)        \
  ((condition) ? void(++passed) \
               : void(++failed < 20 && std::printf("%s: line %d: %s\n", context.c_str(), __LINE__, #condition)))

struct Case {
  std::string text, decoded, natural;
  Ids ids, with_special, offsets;
  double bonus;
  Ids timed;
  std::string words, spoken;
};

std::string read_text(std::istream& in) {
  std::string hex, text;
  in >> hex;
  for (std::size_t at = 0; at + 1 < hex.size(); at += 2) text += char(std::stoi(hex.substr(at, 2), nullptr, 16));
  return text;
}

Ids read_numbers(std::istream& in) {
  std::size_t count = 0;
  in >> count;
  Ids numbers(count);
  for (std::int32_t& number : numbers) in >> number;
  return numbers;
}

void check_speech(const vocable::Tokenizer& tokenizer, const vocable::Hotwords& hotwords, const Case& wanted) {
  std::vector<double> starts;
  while (starts.size() < wanted.timed.size()) starts.push_back(double(starts.size()) / 4);
  const vocable::Transcript transcript(tokenizer, wanted.timed, starts);
  std::string words;
  for (const vocable_word& word : transcript.words())
    words += std::to_string(std::lrint(word.start * 1000)) + ':' + std::string(word.text, word.size) + '|';
  CHECK(words == wanted.words && transcript.text() == wanted.spoken && transcript.json().back() == '}');

  // A model that is sure of each id, with a blank after it.
  const auto width = std::size_t(tokenizer.id_limit()) + 1;
  if (width > 1000) return;
  vocable::CtcDecoder decoder(tokenizer, 0.5, hotwords, 4, tokenizer.id_limit());
  Ids found;
  for (const std::int32_t id : wanted.ids) {
    std::vector<float> frames(2 * width, -300);
    frames[std::size_t(id)] = frames.back() = 0;
    for (const vocable_timed_token& token : decoder.push(frames.data(), 2, width)) found.push_back(token.id);
  }
  for (const vocable_timed_token& token : decoder.flush()) found.push_back(token.id);
  CHECK(found == wanted.ids);
}

void check_case(const vocable::Tokenizer& tokenizer, const vocable::Hotwords& hotwords, const Case& wanted) {
  constexpr std::uint32_t kSpecial = VOCABLE_ALLOW_SPECIAL | VOCABLE_ADD_SPECIAL;
  constexpr std::uint32_t kNatural = VOCABLE_SKIP_SPECIAL | VOCABLE_NATURAL_SPACING | VOCABLE_ERRORS_IGNORE;
  CHECK(tokenizer.encode(wanted.text) == wanted.ids);
  CHECK(tokenizer.encode(wanted.text, kSpecial) == wanted.with_special);
  const auto [ids, offsets] = tokenizer.encode_with_offsets(wanted.text, kSpecial);
  Ids places;
  for (const vocable_offset offset : offsets) places.insert(places.end(), {int(offset.begin), int(offset.end)});
  CHECK(ids == wanted.with_special && places == wanted.offsets);
  CHECK(tokenizer.decode(wanted.ids) == wanted.decoded);
  CHECK(tokenizer.decode(wanted.with_special, kNatural) == wanted.natural);

  check_speech(tokenizer, hotwords, wanted);

  vocable::Stream stream(tokenizer);
  std::string streamed;
  vocable::Hotwords::Step step{vocable::Hotwords::kStart, 0};
  double bonus = 0;
  for (const std::int32_t id : wanted.ids) {
    vocable::Stream(stream).flush();  // which must leave the original alone
    streamed += stream.push(id);
    bonus += (step = hotwords.step(step.state, id)).bonus;
  }
  CHECK(streamed.append(stream.flush()) == wanted.decoded);
  CHECK(std::abs(bonus + hotwords.finish(step.state) - wanted.bonus) < 1e-3);
  streamed = stream.push(wanted.ids);
  CHECK(streamed.append(stream.flush()) == wanted.decoded);
}

// Returns whether "the" is among the hotwords that it can write.
bool check_tokenizer(const std::string& path, std::istream& in) {
  const vocable::Tokenizer tokenizer(path);
  std::int32_t id_limit, blank, eos, unknown, last;
  in >> id_limit >> blank >> eos >> unknown >> last;
  const std::string token = read_text(in);
  CHECK(tokenizer.id_limit() == id_limit && tokenizer.role_id("blank").value_or(-1) == blank);
  CHECK(tokenizer.role_id("eos").value_or(-1) == eos && tokenizer.role_id("unknown").value_or(-1) == unknown);

  std::size_t count = 0;
  in >> count;
  std::vector<vocable::Hotwords::Phrase> phrases;
  while (count-- > 0) phrases.push_back({read_text(in)});
  const vocable::Hotwords hotwords(tokenizer, phrases);
  CHECK(hotwords.bonuses(0).at(std::size_t(last)) == hotwords.step(0, last).bonus);
  CHECK(blank < 0 || hotwords.step(0, blank).state == 0);

  std::vector<Case> cases;
  while (!(in >> std::ws).eof()) {
    Case& next = cases.emplace_back();
    next.text = read_text(in);
    for (Ids* numbers : {&next.ids, &next.with_special, &next.offsets}) *numbers = read_numbers(in);
    for (std::string* text : {&next.decoded, &next.natural}) *text = read_text(in);
    if (!(in >> next.bonus)) throw std::runtime_error("the cases are damaged");
    next.timed = read_numbers(in);
    for (std::string* text : {&next.words, &next.spoken}) *text = read_text(in);
  }
  const auto check_all = [&] {
    CHECK(tokenizer.token(last) == token && tokenizer.token_id(token) == last && !tokenizer.token_id("\1no token"));
    for (const Case& wanted : cases) check_case(tokenizer, hotwords, wanted);
  };
  std::thread other(check_all);
  check_all();
  other.join();
  return !phrases.empty() && phrases[0].text == "the";
}

bool says(const char* text) { return std::string(vocable_error()).find(text) != std::string::npos; }

void check_files(const std::string& path, const std::string& file) {
  vocable_tokenizer* tokenizer = nullptr;
  CHECK(vocable_open((path + ".missing").c_str(), &tokenizer) == VOCABLE_ERROR_FILE && says(".missing: cannot read"));
  CHECK(vocable_open(nullptr, &tokenizer) == VOCABLE_ERROR_ARGUMENT && vocable_open(path.c_str(), nullptr) < 0);
  CHECK(vocable_open_memory("{}", 2, &tokenizer) == VOCABLE_ERROR_FORMAT && says("--to runtime"));
  for (std::size_t size = 0; size < file.size(); ++size) {
    std::string changed = file;
    changed[size] ^= 1;
    CHECK(vocable_open_memory(file.data(), size, &tokenizer) == VOCABLE_ERROR_FORMAT && !tokenizer);
    CHECK(vocable_open_memory(changed.data(), changed.size(), &tokenizer) == VOCABLE_ERROR_FORMAT);
  }
}

void check_mistakes(const vocable::Tokenizer& owner) {
  const vocable_tokenizer* const tokenizer = owner.get();
  std::int32_t ids[] = {-7, -7}, bad[] = {3, owner.id_limit()};
  CHECK(vocable_encode(tokenizer, "hello", 5, 0, ids, 1) == 5 && ids[0] == owner.encode("h")[0] && ids[1] == -7);
  CHECK(vocable_encode(tokenizer, nullptr, 0, 0, nullptr, 0) == 0);
  CHECK(vocable_encode(tokenizer, "a\xFF", 2, 0, ids, 2) == VOCABLE_ERROR_TEXT && says("at byte 1"));
  std::thread([] { CHECK(std::string(vocable_error()).empty()); }).join();
  CHECK(vocable_encode(tokenizer, "a", 1, VOCABLE_SKIP_SPECIAL, ids, 2) == VOCABLE_ERROR_ARGUMENT);
  CHECK(vocable_encode(tokenizer, "a", 1, 0, nullptr, 2) == VOCABLE_ERROR_ARGUMENT);
  CHECK(vocable_encode(nullptr, "a", 1, 0, ids, 2) == VOCABLE_ERROR_ARGUMENT);
  CHECK(vocable_decode(tokenizer, bad, 2, 0, nullptr, 0) == VOCABLE_ERROR_ID);
  CHECK(vocable_decode(tokenizer, bad, 1, VOCABLE_ERRORS_STRICT | VOCABLE_ERRORS_IGNORE, nullptr, 0) < 0);
  CHECK(vocable_token(tokenizer, -1, nullptr, 0) == VOCABLE_ERROR_ID);
  CHECK(vocable_role_id(tokenizer, "narrator") == VOCABLE_ERROR_NOT_FOUND);

  vocable_stream* stream = nullptr;
  const char* text = nullptr;
  CHECK(vocable_stream_new(tokenizer, 0, &stream) == 0 &&
        vocable_stream_push(stream, bad, 2, &text) == VOCABLE_ERROR_ID);
  CHECK(vocable_stream_flush(stream, &text) == 0);
  vocable_stream_free(stream);

  vocable_hotwords* hotwords = nullptr;
  const vocable_phrase unknown{"\xE9\xB3\x84", 3, 1}, wild{"a", 1, NAN};
  CHECK(vocable_hotwords_new(tokenizer, &unknown, 1, &hotwords) == VOCABLE_ERROR_UNSUPPORTED && says("lacks"));
  CHECK(vocable_hotwords_new(tokenizer, &wild, 1, &hotwords) == VOCABLE_ERROR_ARGUMENT);
  vocable_hotword_state state = 0, wrong = 1000;
  float bonus;
  CHECK(vocable_hotwords_new(tokenizer, nullptr, 0, &hotwords) == 0);
  CHECK(vocable_hotwords_step(hotwords, &wrong, 3, &bonus) == VOCABLE_ERROR_ARGUMENT);
  CHECK(vocable_hotwords_step(hotwords, &state, -1, &bonus) == VOCABLE_ERROR_ID);
  vocable_hotwords_free(hotwords);
}

// Each allocation in turn fails. Every call must then give its result or the code for that, and leave all in order.
void check_allocations(const std::string& file, bool has_the) {
  const std::string text = "hello \xE4\xBD\xA0\xE5\xA5\xBD world";
  const Ids wanted = vocable::Tokenizer(file.data(), file.size()).encode(text);
  const vocable_phrase phrase{"the", 3, 1};
  for (long count = 0, left = -1; left < 0; count += 1 + count / 50) {
    vocable_tokenizer* tokenizer = nullptr;
    vocable_hotwords* hotwords = nullptr;
    std::int32_t ids[64];
    allocations_left = count;
    const int opened = vocable_open_memory(file.data(), file.size(), &tokenizer);
    const std::int64_t results[] = {opened,
                                    opened ? 0 : vocable_encode(tokenizer, text.data(), text.size(), 0, ids, 64),
                                    opened ? 0 : vocable_decode(tokenizer, wanted.data(), wanted.size(), 0, nullptr, 0),
                                    opened ? 0 : vocable_hotwords_new(tokenizer, &phrase, has_the, &hotwords)};
    left = std::exchange(allocations_left, -1);
    for (const std::int64_t result : results) CHECK(result >= 0 || result == VOCABLE_ERROR_MEMORY);
    CHECK(opened || Ids(ids, ids + vocable_encode(tokenizer, text.data(), text.size(), 0, ids, 64)) == wanted);
    vocable_hotwords_free(hotwords);
    vocable_close(tokenizer);
  }
}

std::string content(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

void* operator new(std::size_t size) {
  void* const block = allocations_left >= 0 && allocations_left-- == 0 ? nullptr : std::malloc(size);
  if (!block) throw std::bad_alloc();
  return block;
}
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return std::malloc(size); }
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t) noexcept { std::free(block); }

int main(int argc, char** argv) {
  const std::string folder = argc == 2 ? argv[1] : ".";
  for (int number = 0;; ++number) {
    context = folder + "/" + std::to_string(number);
    std::ifstream cases(context + ".cases");
    if (!cases) break;
    const bool has_the = check_tokenizer(context + ".vocable", cases);
    if (number < 13) check_allocations(content(context + ".vocable"), has_the);
  }
  context = folder + "/0.vocable";  // a table of letters
  check_files(context, content(context));
  check_mistakes(vocable::Tokenizer(context));
  std::printf("%ld passed, %ld failed\n", passed.load(), failed.load());
  return failed != 0;
}
