// The merge loop of BPE: join the pair with the lowest rank, leftmost first, until no pair has one.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "segment/model.h"
#include "segment/pair_table.h"

namespace vocable {

class Merges {
 public:
  Merges() = default;
  // `joined` gives the symbol that each rank makes. Where ranks tie it is kNoId, and `index` finds it by its text.
  Merges(const std::vector<PairTable::Pair>& pairs, std::vector<Id> joined, std::optional<Index> index);

  // Merges the symbols in work.pieces, which lie in `text`, leaving at least `least` of them.
  void apply(std::string_view text, Work& work, std::size_t least = 1) const {
    if (work.pieces.size() <= least || joined_.empty()) return;
    if (work.pieces.size() > kShort || least != 1) return tournament(text, work, nullptr, least);
    scan(text, work.pieces);
  }
  // The same, but each merge is passed over with the sampler's chance (Provilkov et al., 2020).
  void sample(std::string_view text, Sampler& sampler, Work& work) const { tournament(text, work, &sampler, 1); }
  // For a few symbols. Returns the highest rank that it used.
  std::uint32_t apply_plainly(std::string_view text, std::vector<Piece>& symbols) const;

 private:
  static constexpr std::size_t kShort = 63;

  Id join(std::string_view text, std::uint32_t rank, Piece& left, const Piece& right) const {
    left.end = right.end;
    const Id id = rank < in_order_ ? joined_[0] + Id(rank) : joined_[rank];
    return left.id = id != kNoId ? id : index_->find(text.substr(left.begin, left.end - left.begin));
  }
  void scan(std::string_view text, Buffer<Piece>& pieces) const;
  void tournament(std::string_view text, Work& work, Sampler* sampler, std::size_t least) const;

  PairTable table_;
  std::vector<Id> joined_;
  std::uint32_t in_order_ = 0;  // the ranks below this make consecutive ids, as most do, which spares a cache miss
  std::optional<Index> index_;
};

}  // namespace vocable
