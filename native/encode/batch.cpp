#include "encode/batch.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "text/unicode.h"

namespace vocable {

namespace {

constexpr std::size_t kChunkCharacters = 1 << 15;  // a few tenths of a millisecond, which evens out
constexpr std::size_t kChunksForThread = 4;        // fewer are done before it has started
constexpr std::size_t kTracingCost = 4;            // how many times smaller a chunk is when it is traced
constexpr std::size_t kRowOverhead = 8;            // what an empty row costs, in characters

constexpr std::size_t kLargeResult = 1 << 22;  // ids; the allocator itself keeps smaller blocks
std::atomic<Buffer<Id>*> spare_ids;

struct Chunk {
  std::size_t first_row, end_row;
  Buffer<Id> ids = {};                    // until they are in their place
  std::optional<std::size_t> count = {};  // of its ids, once it is done
  std::size_t offset = 0;
};

// Puts each chunk's ids in their place as soon as those before it are counted. Fresh memory costs as much as
// encoding does, and this way only the result takes any.
class Gatherer {
 public:
  Gatherer(std::span<Chunk> chunks, Rows& rows) : chunks_(chunks), rows_(rows) {}

  // `rows.offsets` holds the chunk's own ends.
  void add(std::size_t index, std::span<const Id> ids) {
    // Only this call can take the count past its own chunk, so a chunk whose turn it is needs no copy of its own.
    const bool is_next = index == counted_;
    if (!is_next) chunks_[index].ids.append(ids.data(), ids.size());
    std::unique_lock lock(mutex_);  // once for a chunk, and not for the copying
    chunks_[index].count = ids.size();
    if (index == 0)
      rows_.ids.reserve(std::min(ids.size(), 2 * kChunkCharacters) * 2 * (chunks_.size() - 1) + ids.size());
    const std::size_t first = counted_;
    std::size_t end = first;
    for (; end < chunks_.size() && chunks_[end].count; ++end)
      chunks_[end].offset = std::exchange(total_, total_ + *chunks_[end].count);
    counted_ = end;
    lock.unlock();
    for (Chunk& chunk : chunks_.subspan(first, end - first)) {
      for (std::size_t row = chunk.first_row; row < chunk.end_row; ++row)
        rows_.offsets[row + 1] += std::int64_t(chunk.offset);
      const bool is_given = is_next && &chunk == &chunks_[index],
                 fits = chunk.offset + *chunk.count <= rows_.ids.capacity();
      if (fits) {
        is_given ? void(std::ranges::copy(ids, rows_.ids.data() + chunk.offset)) : place(chunk);
      } else if (is_given) {
        chunk.ids.append(ids.data(), ids.size());
      }
    }
  }

  // The room was a guess from the first chunk, since it cannot move while threads write to it.
  void finish() {
    rows_.ids.resize(total_);
    for (Chunk& chunk : chunks_) place(chunk);
  }

 private:
  void place(Chunk& chunk) {
    std::copy(chunk.ids.begin(), chunk.ids.end(), rows_.ids.data() + chunk.offset);
    chunk.ids = {};
  }

  std::span<Chunk> chunks_;
  Rows& rows_;
  std::mutex mutex_;
  std::atomic<std::size_t> counted_ = 0;
  std::size_t total_ = 0;
};

// On a cache line of its own, as each is written by one thread.
struct alignas(64) Worker {
  std::optional<Encoder::Lease> scratch;
  std::unordered_map<std::string, std::uint64_t> counts;
  std::vector<std::size_t> lossy_rows;

  // Counts the lost text among the scratch's ids, which are the chunk's, and then takes it out of them.
  void settle_lost(const Chunk& chunk, std::int64_t* ends, Id unknown) {
    Scratch& own = **scratch;
    if (!own.lost.any()) return;
    Id *const ids = own.ids.data(), *out = ids;
    for (std::size_t row = chunk.first_row, at = 0; row < chunk.end_row; ends[row++] = out - ids) {
      for (; at < std::size_t(ends[row]); ++at) {
        if (ids[at] < 0) {
          ++counts[std::string(own.lost.text(ids[at]))];
          if (lossy_rows.empty() || lossy_rows.back() != row) lossy_rows.push_back(row);
        }
        if ((*out = ids[at] < 0 ? unknown : ids[at]) != kNoId) ++out;
      }
    }
    own.ids.grow_to(out);
  }
};

// Adds the characters of all to `total`.
std::vector<Chunk> make_chunks(std::span<const Text> texts, std::size_t& total,
                               std::size_t chunk_size = kChunkCharacters) {
  std::vector<Chunk> chunks;
  for (std::size_t row = 0; row < texts.size();) {
    const std::size_t first = row;
    std::size_t size = 0;
    while (row < texts.size() && size < chunk_size) size += texts[row++].size + kRowOverhead;
    total += size;
    chunks.push_back({first, row});
  }
  return chunks;
}

Rows encode_rows(const Encoder& encoder, std::span<const Text> texts, const EncodeOptions& options, unsigned threads,
                 LossReport* report) {
  std::size_t characters = 0;
  std::vector<Chunk> chunks = make_chunks(texts, characters);
  threads = unsigned(std::clamp<std::size_t>(characters / (kChunksForThread * kChunkCharacters), 1, threads));
  std::vector<Worker> workers(std::min<std::size_t>(threads, chunks.size()));
  Rows rows;
  std::int64_t* const ends = rows.offsets.resize(texts.size() + 1) + 1;
  rows.offsets[0] = 0;
  Gatherer gatherer(chunks, rows);

  parallel_for(chunks.size(), threads, *options.interrupt, [&](std::size_t task, unsigned index) {
    const Chunk& chunk = chunks[task];
    Worker& worker = workers[index];
    Scratch& scratch = worker.scratch ? **worker.scratch : *worker.scratch.emplace(encoder, characters);
    EncodeOptions own = options;
    own.keep_lost = report != nullptr;
    scratch.ids.clear();
    encoder.encode(texts.first(chunk.end_row).subspan(chunk.first_row), own, scratch, scratch.ids,
                   ends + chunk.first_row);
    if (report) worker.settle_lost(chunk, ends, encoder.unknown_id());
    gatherer.add(task, scratch.ids.view());
  });

  gatherer.finish();

  if (report) {
    for (const Worker& worker : workers) {
      for (const auto& [text, count] : worker.counts) report->counts[text] += count;
      report->rows.insert(report->rows.end(), worker.lossy_rows.begin(), worker.lossy_rows.end());
    }
    std::sort(report->rows.begin(), report->rows.end());
  }
  return rows;
}

// The first place from `from` on where a space follows a letter, or the end.
std::size_t next_word_gap(const Text& text, std::size_t from, const unicode::Classes& classes) {
  const auto unit = [&](std::size_t at) -> char32_t {
    if (text.width == 4) return static_cast<const std::uint32_t*>(text.data)[at];
    return text.width == 2 ? static_cast<const std::uint16_t*>(text.data)[at] : static_cast<const Byte*>(text.data)[at];
  };
  for (; from < text.size; ++from) {
    if (unit(from) != ' ') continue;
    const char32_t before =
        text.width == 0 ? read_char_before(static_cast<const char*>(text.data) + from).code : unit(from - 1);
    if (classes(before) & unicode::kLetter) return from;
  }
  return text.size;
}

}  // namespace

ResultIds::~ResultIds() {
  if (capacity() >= kLargeResult && discard_pages(data(), capacity() * sizeof(Id)))
    delete spare_ids.exchange(new (std::nothrow) Buffer<Id>(std::move(*this)));
}

void ResultIds::reserve(std::size_t count) {
  const std::unique_ptr<Buffer<Id>> spare(count >= kLargeResult ? spare_ids.exchange(nullptr) : nullptr);
  if (spare && spare->capacity() / 4 <= count) Buffer::operator=(std::move(*spare));
  clear();
  room(count);
}

// A long text is cut into shards, where the plan allows it. A shard also stays in cache from step to step.
Rows encode_batch(const Encoder& encoder, std::span<const Text> texts, const EncodeOptions& options, unsigned threads,
                  LossReport* report) {
  encoder.check_encodes();
  const auto is_long = [](const Text& text) { return text.size > 2 * kChunkCharacters; };
  if (!encoder.can_shard(options) || std::ranges::none_of(texts, is_long))
    return encode_rows(encoder, texts, options, threads, report);

  std::vector<Text> shards;
  std::vector<std::size_t> first_shards;
  for (const Text& text : texts) {
    first_shards.push_back(shards.size());
    for (std::size_t begin = 0, end; begin < text.size; begin = end) {
      end = next_word_gap(text, begin + kChunkCharacters, unicode::classes());
      shards.push_back(
          {static_cast<const char*>(text.data) + begin * std::max(text.width, 1u), end - begin, text.width});
    }
  }
  first_shards.push_back(shards.size());
  Rows rows = encode_rows(encoder, shards, options, threads, report);
  Buffer<std::int64_t> offsets;
  for (const std::size_t shard : first_shards) offsets.push_back(rows.offsets[shard]);
  rows.offsets = std::move(offsets);
  if (report) {
    for (std::size_t& row : report->rows)
      row = std::size_t(std::ranges::upper_bound(first_shards, row) - first_shards.begin()) - 1;
    report->rows.erase(std::unique(report->rows.begin(), report->rows.end()), report->rows.end());
  }
  return rows;
}

Rows locate_batch(const Encoder& encoder, std::span<const Text> texts, const EncodeOptions& options, unsigned threads,
                  std::optional<spec::Spec::Trim> trim) {
  encoder.check_encodes();
  std::size_t characters = 0;
  const std::vector<Chunk> chunks = make_chunks(texts, characters, kChunkCharacters / kTracingCost);
  std::vector<Rows> parts(chunks.size());  // whose offsets are the ends alone
  parallel_for(chunks.size(), threads, *options.interrupt, [&](std::size_t task, unsigned) {
    const Encoder::Lease scratch(encoder);
    Rows part;
    for (const Text& text : texts.first(chunks[task].end_row).subspan(chunks[task].first_row)) {
      for (const TracedToken& token : encoder.trace(text, options, *scratch, {trim, &part.departs_from_tokenizers})) {
        if (token.lost) encoder.check_may_lose(*token.lost);
        if (token.id == kNoId) continue;
        const Range origin = token.word < 0 ? Range{0, 0} : token.origin;
        const std::array values{std::int32_t(origin.begin), std::int32_t(origin.end), token.word};
        part.ids.push_back(token.id);
        for (const int i : {0, 1, 2}) part.positions[i].push_back(values[i]);
      }
      part.offsets.push_back(std::int64_t(part.ids.size()));
    }
    parts[task] = std::move(part);
  });
  Rows rows;
  rows.offsets.push_back(0);
  for (Rows& part : parts) {
    for (const std::int64_t end : part.offsets) rows.offsets.push_back(std::int64_t(rows.ids.size()) + end);
    rows.ids.append(part.ids.data(), part.ids.size());
    for (const int i : {0, 1, 2}) rows.positions[i].append(part.positions[i].data(), part.ids.size());
    rows.departs_from_tokenizers |= std::exchange(part, {}).departs_from_tokenizers;
  }
  return rows;
}

}  // namespace vocable
