// Decodes as a server does: a CTC model's scores go in as they come, and timed words come out.
//
//     recognizer model.vocable [HOTWORD...] < frames.txt
//
// Each line of stdin stands for one frame of a model: pairs of a token id and its log probability. The blank is 0.
#include <iostream>
#include <sstream>
#include <vocable.hpp>

void recognize(const vocable::Tokenizer& tokenizer, const vocable::Hotwords& hotwords) {
  vocable::CtcDecoder decoder(tokenizer, 0.04, hotwords, 8, 0);
  vocable::TimedTokens tokens;
  for (std::string line; std::getline(std::cin, line);) {
    std::vector<float> frame(static_cast<std::size_t>(tokenizer.id_limit()), -100);
    std::istringstream candidates(line);
    for (std::size_t id; candidates >> id && id < frame.size();) candidates >> frame[id];
    for (const vocable_timed_token& certain : decoder.push(frame.data(), 1, frame.size())) tokens.push_back(certain);
  }
  for (const vocable_timed_token& rest : decoder.flush()) tokens.push_back(rest);
  const auto transcript = vocable::Transcript::of(tokenizer, tokens);
  for (const vocable_word& word : transcript.words()) std::cout << word.start << ' ' << word.text << '\n';
  std::cout << "final: " << transcript.text() << '\n';
}

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: recognizer model.vocable [HOTWORD...] < frames.txt\n";
    return 2;
  }
  try {
    const vocable::Tokenizer tokenizer(argv[1]);
    std::vector<vocable::Hotwords::Phrase> phrases;
    for (int i = 2; i < argc; ++i) phrases.push_back({argv[i], 2.0f});
    recognize(tokenizer, vocable::Hotwords(tokenizer, phrases));
  } catch (const vocable::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
