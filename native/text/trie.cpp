#include "text/trie.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/errors.h"

namespace vocable {

namespace {

constexpr std::size_t kMaxSlots = 1 << 26;

// Finds room for each node's children.
class Slots {
 public:
  // Takes a slot at each of `labels` past some base, and returns that base.
  std::uint32_t take(const std::vector<std::uint32_t>& labels) {
    const auto [low, high] = std::minmax_element(labels.begin(), labels.end());
    // One first-fit cursor for each size of sibling group, which only moves on, keeps the build linear.
    // Nodes with one child, the great majority, fill the holes that the others leave.
    std::size_t& word = cursors_[std::bit_width(labels.size() - 1)];
    for (;; ++word) {
      if (word * 64 > kMaxSlots) throw LimitError("the tokens are too many and too long to index");
      if (const std::size_t words = word + (*high - *low) / 64 + 2; used_.size() < words) used_.resize(words);
      std::uint64_t fits = ~std::uint64_t{0};
      for (std::size_t i = 0; i < labels.size() && fits != 0; ++i) fits &= ~used_from(word * 64 + labels[i] - *low);
      if (fits == 0) continue;
      const std::uint32_t base = std::uint32_t(word * 64 + std::countr_zero(fits)) - *low;
      for (const std::uint32_t label : labels) used_[(base + label) / 64] |= std::uint64_t{1} << (base + label) % 64;
      end_ = std::max<std::size_t>(end_, base + *high + 1);
      return base;
    }
  }

  std::size_t end() const { return end_; }

 private:
  std::uint64_t used_from(std::size_t slot) const {
    return used_[slot / 64] >> slot % 64 | used_[slot / 64 + 1] << 1 << (63 - slot % 64);
  }

  std::vector<std::uint64_t> used_{1};  // the root's slot
  std::array<std::size_t, 33> cursors_{};
  std::size_t end_ = 1;
};

// By key and then by index, without the empty ones.
std::vector<Trie::Entry> sorted(const std::vector<Trie::Entry>& entries) {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> heads;  // most comparisons end within eight bytes
  heads.reserve(entries.size());
  for (std::uint32_t i = 0; i < entries.size(); ++i) {
    const std::string_view key = entries[i].key;
    std::uint64_t head = 0;
    for (std::size_t k = 0; k < 8; ++k) head = head << 8 | (k < key.size() ? Byte(key[k]) : 0);
    if (!key.empty()) heads.emplace_back(head, i);
  }
  std::sort(heads.begin(), heads.end(), [&](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    const int order = entries[a.second].key.compare(entries[b.second].key);
    return order != 0 ? order < 0 : a.second < b.second;
  });
  std::vector<Trie::Entry> result(heads.size());
  std::transform(heads.begin(), heads.end(), result.begin(), [&](const auto& head) { return entries[head.second]; });
  return result;
}

}  // namespace

void Trie::assign_labels(const std::vector<Entry>& entries) {
  std::vector<char32_t> seen;
  for (const Entry& entry : entries) {
    for (std::size_t at = 0; at < entry.key.size();) {
      const Char c = on_bytes_ ? Char{Byte(entry.key[at]), 1} : read_char(entry.key.data() + at);
      if (labels_.at(c.code)++ == 0) seen.push_back(c.code);
      at += c.size;
    }
  }
  std::stable_sort(seen.begin(), seen.end(), [&](char32_t a, char32_t b) { return labels_[a] > labels_[b]; });
  for (std::uint32_t i = 0; i < seen.size(); ++i) labels_.at(seen[i]) = i + 1;
}

Trie::Trie(const std::vector<Entry>& given, bool on_bytes) : on_bytes_(on_bytes) {
  std::vector<Node> nodes(1);
  assign_labels(given);
  const std::vector<Entry> entries = sorted(given);
  struct Subtree {
    std::uint32_t node, begin, end, depth;  // the entries from `begin` to `end` share `depth` bytes
  };
  std::vector<Subtree> pending{{kRoot, 0, std::uint32_t(entries.size()), 0}};
  std::vector<std::uint32_t> labels;
  Slots slots;
  while (!pending.empty()) {
    auto [node, at, end, depth] = pending.back();
    pending.pop_back();
    for (; at < end && entries[at].key.size() == depth; ++at) {
      nodes[node].id = entries[at].id;
      nodes[node].score = entries[at].score;
    }
    labels.clear();
    for (; at < end; ++at) {
      const Unit next = unit(entries[at].key.data() + depth);
      if (labels.empty() || labels.back() != next.label) {
        labels.push_back(next.label);
        pending.push_back({kNone, at, at, depth + next.size});
      }
      ++pending.back().end;
    }
    if (labels.empty()) continue;
    const std::uint32_t base = nodes[node].base = slots.take(labels);
    if (nodes.size() < slots.end()) nodes.resize(slots.end() + 1024);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      nodes[base + labels[i]].parent = node;
      pending[pending.size() - labels.size() + i].node = base + labels[i];
    }
  }
  last_slot_ = std::uint32_t(slots.end());
  nodes.resize(last_slot_ + 1);
  nodes_.assign(nodes.begin(), nodes.end());
}

std::uint32_t Trie::walk(std::string_view text) const {
  std::uint32_t node = kRoot;
  for (std::size_t at = 0; at < text.size() && node != kNone;) {
    const Unit next = unit(text.data() + at);
    node = child(node, next.label);
    at += next.size;
  }
  return node;
}

}  // namespace vocable
