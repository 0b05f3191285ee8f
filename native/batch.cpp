#include "batch.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_map>

#include "errors.h"

namespace vocable {

namespace {

constexpr std::size_t kChunkCharacters = 1 << 15;  // a few tenths of a millisecond: worth a thread, and evens out
constexpr std::size_t kRowOverhead = 8;            // what an empty row costs, in characters
constexpr std::size_t kRowsAhead = 2;

struct Chunk {
  std::size_t first_row, end_row;
  Buffer<Id> ids = {};
  std::size_t offset = 0;
};

// On a cache line of its own, as each is written by one thread.
struct alignas(64) Worker {
  std::optional<Encoder::Loan> scratch;
  std::vector<Loss> losses;
  std::unordered_map<std::string, std::uint64_t> counts;
  std::vector<std::size_t> lossy_rows;
};

// Each string is an allocation of its own, so the hardware cannot foresee the next.
void prefetch_text(const Text& text) {
  const std::size_t bytes = std::min<std::size_t>(text.size * std::max(text.width, 1u), 256);
  for (std::size_t at = 0; at < bytes + 64; at += 64) prefetch(static_cast<const char*>(text.data) + std::min(at, bytes));
}

std::vector<Chunk> make_chunks(std::span<const Text> texts) {
  std::vector<Chunk> chunks;
  for (std::size_t row = 0; row < texts.size();) {
    const std::size_t first = row;
    for (std::size_t size = 0; row < texts.size() && size < kChunkCharacters;) size += texts[row++].size + kRowOverhead;
    chunks.push_back({first, row});
  }
  return chunks;
}

}  // namespace

Rows encode_batch(const Encoder& encoder, std::span<const Text> texts, const EncodeOptions& options, unsigned threads, LossReport* report) {
  std::vector<Chunk> chunks = make_chunks(texts);
  std::vector<Worker> workers(std::min<std::size_t>(threads, chunks.size()));
  Rows rows;
  std::int64_t* const ends = rows.offsets.resize(texts.size() + 1) + 1;
  rows.offsets[0] = 0;

  parallel_for(chunks.size(), threads, *options.interrupt, [&](std::size_t task, unsigned index) {
    Chunk& chunk = chunks[task];
    Worker& worker = workers[index];
    Scratch& scratch = worker.scratch ? **worker.scratch : *worker.scratch.emplace(encoder);
    EncodeOptions own = options;
    own.losses = report ? &worker.losses : nullptr;
    scratch.ids.clear();
    for (std::size_t row = chunk.first_row; row < chunk.end_row; ++row) {
      if (row + kRowsAhead < texts.size()) prefetch_text(texts[row + kRowsAhead]);
      encoder.encode(texts[row], own, scratch, scratch.ids);
      ends[row] = std::int64_t(scratch.ids.size());
      if (worker.losses.empty()) continue;
      for (const Loss& loss : worker.losses) ++worker.counts[loss.text];
      worker.lossy_rows.push_back(row);
      worker.losses.clear();
    }
    chunk.ids.append(scratch.ids.data(), scratch.ids.size());
  });

  std::size_t total = 0;
  for (Chunk& chunk : chunks) chunk.offset = std::exchange(total, total + chunk.ids.size());
  rows.ids.resize(total);
  // Touching new memory costs as much as the copy, so a large result is shared out too.
  parallel_for(chunks.size(), total < (1 << 18) ? 1 : threads, *options.interrupt, [&](std::size_t task, unsigned) {
    const Chunk& chunk = chunks[task];
    std::copy(chunk.ids.begin(), chunk.ids.end(), rows.ids.data() + chunk.offset);
    for (std::size_t row = chunk.first_row; row < chunk.end_row; ++row) ends[row] += std::int64_t(chunk.offset);
  });

  if (report) {
    for (const Worker& worker : workers) {
      for (const auto& [text, count] : worker.counts) report->counts[text] += count;
      report->rows.insert(report->rows.end(), worker.lossy_rows.begin(), worker.lossy_rows.end());
    }
    std::sort(report->rows.begin(), report->rows.end());
  }
  return rows;
}

std::vector<Text> split_lines(std::string_view data) {
  if (const std::size_t valid = valid_prefix(data); valid != data.size()) {
    throw FormatError("line " + std::to_string(std::ranges::count(data.substr(0, valid), '\n') + 1) + " is not valid UTF-8");
  }
  std::vector<Text> lines;
  for (std::size_t begin = 0, end; begin < data.size(); begin = end + 1) {
    end = std::min(data.find('\n', begin), data.size());
    const bool has_return = end != data.size() && end != begin && data[end - 1] == '\r';
    lines.push_back({&data[begin], end - begin - has_return, 0});
  }
  return lines;
}

Buffer<char> format_rows(const Rows& rows) {
  constexpr std::size_t kMostBytes = 12;  // for an id and the space after it
  Buffer<char> text;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    char* out = text.room(rows[row].size() * kMostBytes + 1);
    for (const Id id : rows[row]) {
      out = std::to_chars(out, out + kMostBytes, id).ptr;
      *out++ = ' ';
    }
    out -= !rows[row].empty();
    *out++ = '\n';
    text.grow_to(out);
  }
  return text;
}

}  // namespace vocable
