// The merge loop of BPE: join the pair with the lowest rank, leftmost first, until no pair has one.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "segment/model.h"
#include "segment/pair_table.h"

namespace vocable {

class Merges {
 public:
  static constexpr std::size_t kShort = 31;  // symbols

  // The state of one short word in apply_interleaved().
  class ShortWord {
   public:
    std::uint32_t size;  // the symbols that it starts with, from 1 to kShort

    // Calls use(id, first, last) for each symbol that is left, with the positions that it was made from.
    template <class Use>
    void for_each(Use use) const {
      for (std::uint32_t later = alive_ - 1, first = 0, next; later != 0; later &= later - 1, first = next) {
        next = std::uint32_t(std::countr_zero(later));
        use(ids_[first], first, next - 1);
      }
    }

   private:
    friend Merges;
    std::uint32_t alive_;          // by position, with one more for the end
    std::uint32_t before_, left_;  // the two pairs that the last merge made, whose ranks are being prefetched
    PairTable::Probe before_probe_, left_probe_;
    alignas(32) std::uint32_t keys_[kShort + 1];
    Id ids_[kShort + 1];
  };

  Merges() = default;
  // `joined` gives the symbol that each rank makes. Where ranks tie it is kNoId, and `tied` has each of their
  // pairs with the symbol in the place of the rank.
  Merges(const std::vector<PairTable::Pair>& pairs, std::vector<Id> joined, const std::vector<PairTable::Pair>& tied);
  Merges(TableReader& stored, Id id_limit);  // which make only ids below that

  void save(TableWriter& out) const;
  bool empty() const { return joined_.empty(); }

  // Merges the symbols in scratch.pieces, leaving at least `least` of them.
  void apply(ModelScratch& scratch, std::size_t least = 1) const;
  // The same, but each merge is passed over with the sampler's chance (Provilkov et al., 2020).
  void sample(Sampler& sampler, ModelScratch& scratch) const { tournament(scratch, &sampler, 1); }
  // Each merge must load the ranks of the two pairs that it makes, which misses the processor's cache. So up to
  // PendingWord::kMaxCount words do one merge each in turn. Each still takes the plain merges, in the plain order.
  // `symbols` has those of one word after another, and may be read one past its end.
  void apply_interleaved(std::span<const Piece> symbols, std::span<ShortWord> words, bool avx2) const;

 private:
  Id join(std::uint32_t rank, Id left, Id right) const {
    const Id id = rank < in_order_ ? joined_[0] + Id(rank) : joined_[rank];
    return id != kNoId ? id : Id(tied_.rank(left, right));
  }
  void count_in_order();
  void enter(std::span<const Piece> symbols, std::span<ShortWord> words) const;
  template <class Vectors>
  bool merge_once(ShortWord& word) const;
  void tournament(ModelScratch& scratch, Sampler* sampler, std::size_t least) const;

  PairTable table_, tied_;
  std::vector<Id> joined_;
  std::uint32_t in_order_ = 0;  // the ranks below this make consecutive ids, as most do, which spares a cache miss
};

}  // namespace vocable
