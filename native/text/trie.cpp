#include "text/trie.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/buffer.h"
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

  // Takes the first free slot.
  std::uint32_t take_one() {
    std::size_t& word = cursors_[0];
    while (word < used_.size() && ~used_[word] == 0) ++word;
    if (word * 64 > kMaxSlots) throw LimitError("the tokens are too many and too long to index");
    if (word == used_.size()) used_.push_back(0);
    const std::size_t slot = word * 64 + std::size_t(std::countr_one(used_[word]));
    used_[word] |= used_[word] + 1;
    end_ = std::max(end_, slot + 1);
    return std::uint32_t(slot);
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

// By key and then by index, without the empty ones. The keys are copied to `keys` in that order, so that the build
// reads memory from end to end.
std::vector<Trie::Entry> sorted(const std::vector<Trie::Entry>& entries, Buffer<char>& keys) {
  struct Head {
    std::uint64_t bytes;  // most comparisons end within the first eight
    std::uint32_t index;
  };
  std::vector<Head> heads, spare;
  heads.reserve(entries.size());
  std::array<std::array<std::uint32_t, 256>, 8> starts{};
  std::size_t size = 0;
  for (std::uint32_t i = 0; i < entries.size(); ++i) {
    const std::string_view key = entries[i].key;
    if (key.empty()) continue;
    std::uint64_t head = 0;
    for (std::size_t k = 0; k < 8; ++k) ++starts[7 - k][Byte(head = head << 8 | (k < key.size() ? Byte(key[k]) : 0))];
    heads.push_back({head, i});
    size += key.size();
  }
  spare.resize(heads.size());
  for (int k = 0; k < 8; ++k, heads.swap(spare)) {  // a radix sort
    std::exclusive_scan(starts[k].begin(), starts[k].end(), starts[k].begin(), 0u);
    for (const Head& head : heads) spare[starts[k][Byte(head.bytes >> 8 * k)]++] = head;
  }
  std::vector<Trie::Entry> result;
  result.reserve(heads.size());
  char* out = keys.resize(size);
  for (std::size_t i = 0, run = 0; i < heads.size(); ++i) {
    prefetch(&entries[heads[std::min(i + 16, heads.size() - 1)].index]);
    prefetch(entries[heads[std::min(i + 8, heads.size() - 1)].index].key.data());
    Trie::Entry& entry = result.emplace_back(entries[heads[i].index]);
    entry.key = {out, std::ranges::copy(entry.key, out).out};
    out += entry.key.size();
    if (i + 1 < heads.size() && heads[i + 1].bytes == heads[i].bytes) continue;
    // Equal keys keep their order, since the copies lie in it.
    std::sort(result.begin() + std::ptrdiff_t(std::exchange(run, i + 1)), result.end(), [](auto& a, auto& b) {
      const int order = a.key.compare(b.key);
      return order != 0 ? order < 0 : a.key.data() < b.key.data();
    });
  }
  return result;
}

}  // namespace

void Trie::assign_labels(const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    for (std::size_t at = 0; at < entry.key.size();) {
      const Char c = on_bytes_ ? Char{Byte(entry.key[at]), 1} : read_char(entry.key.data() + at);
      if (labels_.at(c.code)++ == 0) alphabet_.push_back(c.code);
      at += c.size;
    }
  }
  std::ranges::stable_sort(alphabet_, [&](char32_t a, char32_t b) { return labels_[a] > labels_[b]; });
  for (std::uint32_t i = 0; i < alphabet_.size(); ++i) labels_.at(alphabet_[i]) = i + 1;
}

Trie::Trie(const std::vector<Entry>& given, bool on_bytes) : on_bytes_(on_bytes) {
  Buffer<char> keys;
  const std::vector<Entry> entries = sorted(given, keys);
  assign_labels(entries);
  nodes_.reserve(entries.size() * 5 / 2);
  nodes_.resize(1);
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
      nodes_[node].id = entries[at].id;
      nodes_[node].score = entries[at].score;
    }
    labels.clear();
    if (at + 1 == end) {  // most nodes lie on the tail of one key
      for (const Entry& entry = entries[at]; depth < entry.key.size();) {
        const Unit next = unit(entry.key.data() + depth);
        const std::uint32_t slot = slots.take_one();
        if (nodes_.size() <= slot) nodes_.resize(slot + 1024);
        nodes_[node].base = slot - next.label;
        nodes_[slot].parent = std::exchange(node, slot);
        depth += next.size;
      }
      pending.push_back({node, at, end, depth});
      continue;
    }
    for (; at < end; ++at) {
      const Unit next = unit(entries[at].key.data() + depth);
      if (labels.empty() || labels.back() != next.label) {
        labels.push_back(next.label);
        pending.push_back({kNone, at, at, depth + next.size});
      }
      ++pending.back().end;
    }
    if (labels.empty()) continue;
    const std::uint32_t base = nodes_[node].base = slots.take(labels);
    if (nodes_.size() < slots.end()) nodes_.resize(slots.end() + 1024);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      nodes_[base + labels[i]].parent = node;
      pending[pending.size() - labels.size() + i].node = base + labels[i];
    }
  }
  last_slot_ = std::uint32_t(slots.end());
  nodes_.resize(last_slot_ + 1);
}

Trie::Trie(TableReader& stored, bool on_bytes, Id id_limit)
    : on_bytes_(on_bytes),
      alphabet_(stored.array<decltype(alphabet_)>()),
      nodes_(stored.array<decltype(nodes_)>()),
      last_slot_(std::uint32_t(nodes_.size() - 1)) {
  for (std::uint32_t label = 0; const char32_t code : alphabet_) {
    stored.check(code <= 0x10FFFF);
    labels_.at(code) = ++label;
  }
  stored.check(nodes_.size() > 1 && nodes_.back().parent == kNone && nodes_.back().id == kNoId);
  // With no branch, so that the cache misses overlap. A walk relies on the label 0 to end it.
  bool is_sound = true;
  for (std::uint32_t at = 0; const Node& node : nodes_) {
    const bool is_key = (std::uint32_t(node.id) < std::uint32_t(id_limit)) & (std::abs(node.score) <= 1e20f);
    const bool is_prefix = (node.id == kNoId) & (node.score == Node().score);
    is_sound &= (is_key | is_prefix) & (node.parent != last_slot_) & (nodes_[slot(at, 0)].parent != at);
    ++at;
  }
  stored.check(is_sound);
}

void Trie::save(TableWriter& out) const {
  out.array(alphabet_);
  out.array(nodes_);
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
