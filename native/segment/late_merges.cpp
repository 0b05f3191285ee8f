#include "segment/late_merges.h"

#include <algorithm>
#include <bitset>

namespace vocable {

namespace {

bool crosses_words(std::string_view token) {
  return std::ranges::adjacent_find(token, [](char a, char b) { return Byte(a) > ' ' && b == ' '; }) != token.end();
}

bool has_only_bytes_and_merges(const Vocabulary& vocabulary) {
  std::bitset<256> bytes;
  for (Id id = 0; id < vocabulary.size(); ++id) {
    if (vocabulary.kinds[id] == Kind::kUserDefined) return false;
    if (vocabulary.kinds[id] == Kind::kNormal && vocabulary[id].size() == 1) bytes.set(Byte(vocabulary[id][0]));
  }
  return vocabulary.on_bytes() && bytes.all();
}

}  // namespace

std::optional<LateMerges> LateMerges::of(const spec::Spec& spec) {
  const auto* const bpe = std::get_if<spec::Bpe>(&spec.segmenter);
  if (!bpe || bpe->rank != spec::Bpe::kMerges || bpe->whole_spans || !bpe->prefix.empty() || !bpe->suffix.empty() ||
      spec.pieces != spec.vocabulary || spec.unknown.id != kNoId || !has_only_bytes_and_merges(*spec.vocabulary))
    return std::nullopt;
  using Triple = std::array<Id, 3>;
  const auto merge = [&](std::size_t rank) { return load<Triple>(bpe->merges.data() + rank * sizeof(Triple)); };
  const std::size_t count = bpe->merges.size() / sizeof(Triple);
  std::size_t cut = 0;
  while (cut < count && !crosses_words((*spec.vocabulary)[merge(cut)[2]])) ++cut;
  if (cut == count) return std::nullopt;

  auto vocabulary = std::make_shared<Vocabulary>(*spec.vocabulary);
  std::vector<PairTable::Pair> pairs;
  std::vector<Id> joined;
  for (std::size_t rank = cut; rank < count; ++rank) {
    const auto [left, right, both] = merge(rank);
    if ((*vocabulary)[both].size() < 2) return std::nullopt;
    pairs.push_back({left, right, std::uint32_t(joined.size())});
    joined.push_back(both);
    vocabulary->kinds[both] = Kind::kControl;  // so that it takes no boundary away
  }
  const PairTable table(pairs);
  for (std::size_t rank = 0; rank < cut; ++rank) {
    const Triple ids = merge(rank);
    const bool is_early = std::ranges::all_of(ids, [&](Id id) { return vocabulary->kinds[id] == Kind::kNormal; });
    if (!is_early || table.rank(ids[0], ids[1]) != kNoRank) return std::nullopt;
  }
  LateMerges made{{}, Merges(pairs, std::move(joined), {})};
  made.early.vocabulary = made.early.pieces = std::move(vocabulary);
  made.early.segmenter = spec::Bpe{spec::Bpe::kMerges, bpe->merges.substr(0, cut * sizeof(Triple)), false, {}, {}};
  made.early.unknown = spec.unknown;
  return made;
}

void LateMerges::apply(Buffer<Id>& ids, std::size_t first, ModelScratch& scratch) const {
  Piece* symbol = scratch.pieces.resize(ids.size() - first);
  for (const Id id : ids.view().subspan(first)) *symbol++ = {id, 0, 0};
  merges.apply(scratch);
  Id* out = ids.data() + first;
  for (const Piece& piece : scratch.pieces) *out++ = piece.id;
  ids.grow_to(out);
}

}  // namespace vocable
