// CTC prefix beam search (Hannun et al., 2014), with hotwords, token times and confidences.
#pragma once

#include "hotwords/graph.h"

namespace vocable::search {

struct Token {
  Id id;
  std::uint32_t start, end;  // frames
  float confidence;          // the mean of its frames' probabilities
};

struct Result {
  std::vector<Token> tokens;
  double score;  // the labels' log probability, plus any bonus
};

struct Options {
  std::size_t beam;
  Id blank;
  const hotwords::Graph* hotwords = nullptr;
  // Keep hypotheses that differ only in old tokens. Otherwise the better one stands for both, so that those are
  // settled.
  bool keeps_alternatives = false;
};

// It belongs to one thread. The tokens and the hotwords must outlive it.
class BeamSearch {
 public:
  BeamSearch(const TokenTable& tokens, Options options);  // throws UsageError

  // Takes rows of `width` log probabilities or logits. A column that is neither a token nor the blank is never chosen.
  // Throws UsageError for NaN, an empty frame or plain probabilities; the frames before that one are taken.
  void push(const float* rows, std::size_t frames, std::size_t width);
  // The tokens that all hypotheses now share, and that no call gave yet.
  std::vector<Token> take_certain();
  // The `count` best endings, the best first. The search then starts again.
  std::vector<Result> finish(std::size_t count);

 private:
  static constexpr std::uint32_t kNone = ~0u;
  struct Node {
    Token token;  // with the sum of its probabilities
    std::uint32_t before;
  };
  // The paths of one hypothesis that end in a blank, or those that end in its last token. Its times are the
  // likeliest's.
  struct Paths {
    double chance = 0;  // times e to the bonus, and over e to `scale_`
    Node last = {{kNoId, 0, 0, 0}, kNone};
  };
  struct Hypothesis {
    std::uint64_t labels = 0;                  // a hash of them
    std::array<std::uint64_t, 2> recent = {};  // sixteen bits for each of the last eight
    hotwords::Graph::State state = hotwords::Graph::kStart;
    Id id = kNoId;
    Paths in_blank = {}, in_token = {};

    double chance() const { return in_blank.chance + in_token.chance; }
    const Paths& likelier() const { return in_token.chance > in_blank.chance ? in_token : in_blank; }
  };
  struct Candidate {
    Id id;
    float chance;
  };

  void reset();
  void choose_candidates(const float* row, std::size_t width);
  void step();
  void extend(const Hypothesis& from, Candidate candidate, std::size_t old_count, double& best);
  void prune(double best);
  void collect_garbage();
  std::vector<Token> trace(Node last) const;

  const TokenTable* tokens_;
  Options options_;
  float margin_;  // below a frame's best, in which a token is tried
  double least_;  // share of the best chance that a hypothesis needs
  bool avx2_, are_logits_ = false;
  std::uint32_t frame_ = 0;
  double scale_ = 0;
  std::vector<float> peaks_;
  std::vector<Candidate> candidates_;
  std::vector<Hypothesis> beam_, next_;
  std::vector<Node> nodes_;  // each after the one before it
  std::size_t kept_nodes_ = 0;
};

}  // namespace vocable::search
