#include "batch.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_map>

#include "errors.h"
#include "unicode.h"

namespace vocable {

namespace {

constexpr std::size_t kChunkCharacters = 1 << 15;  // a few tenths of a millisecond: worth a thread, and evens out
constexpr std::size_t kRowOverhead = 8;            // what an empty row costs, in characters
constexpr std::size_t kRowsAhead = 2;
constexpr std::size_t kMostReserved = 1 << 24;  // ids

struct Chunk {
  std::size_t first_row, end_row;
  unsigned worker = 0;
  std::size_t begin = 0, end = 0;  // among that worker's ids
  std::size_t offset = 0;          // among all ids
};

// On a cache line of its own, as each is written by one thread.
struct alignas(64) Worker {
  std::optional<Encoder::Loan> scratch;
  Buffer<Id> ids;
  std::vector<Loss> losses;
  std::unordered_map<std::string, std::uint64_t> counts;
  std::vector<std::size_t> lossy_rows;
};

// Each string is an allocation of its own, so the hardware cannot foresee the next.
void prefetch_text(const Text& text) {
  const std::size_t bytes = std::min<std::size_t>(text.size * std::max(text.width, 1u), 256);
  for (std::size_t at = 0; at < bytes + 64; at += 64)
    prefetch(static_cast<const char*>(text.data) + std::min(at, bytes));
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

Rows encode_rows(const Encoder& encoder, std::span<const Text> texts, const EncodeOptions& options, unsigned threads,
                 LossReport* report) {
  std::vector<Chunk> chunks = make_chunks(texts);
  std::vector<Worker> workers(std::min<std::size_t>(threads, chunks.size()));
  Rows rows;
  std::int64_t* const ends = rows.offsets.resize(texts.size() + 1) + 1;
  rows.offsets[0] = 0;

  parallel_for(chunks.size(), threads, *options.interrupt, [&](std::size_t task, unsigned index) {
    Chunk& chunk = chunks[task];
    Worker& worker = workers[index];
    if (!worker.scratch) {
      worker.scratch.emplace(encoder);
      worker.ids.room(
          std::min(chunks.size() * kChunkCharacters / workers.size(), kMostReserved));  // untouched room is free
    }
    Scratch& scratch = **worker.scratch;
    EncodeOptions own = options;
    own.losses = report ? &worker.losses : nullptr;
    chunk.worker = index;
    chunk.begin = worker.ids.size();
    for (std::size_t row = chunk.first_row; row < chunk.end_row; ++row) {
      if (row + kRowsAhead < texts.size()) prefetch_text(texts[row + kRowsAhead]);
      encoder.encode(texts[row], own, scratch, worker.ids);
      ends[row] = std::int64_t(worker.ids.size() - chunk.begin);
      if (worker.losses.empty()) continue;
      for (const Loss& loss : worker.losses) ++worker.counts[loss.text];
      worker.lossy_rows.push_back(row);
      worker.losses.clear();
    }
    chunk.end = worker.ids.size();
  });

  std::size_t total = 0;
  for (Chunk& chunk : chunks) chunk.offset = std::exchange(total, total + chunk.end - chunk.begin);
  rows.ids.resize(total);
  // Touching new memory costs as much as the copy, so a large result is shared out too.
  parallel_for(chunks.size(), total < (1 << 18) ? 1 : threads, *options.interrupt, [&](std::size_t task, unsigned) {
    const Chunk& chunk = chunks[task];
    std::copy_n(workers[chunk.worker].ids.data() + chunk.begin, chunk.end - chunk.begin,
                rows.ids.data() + chunk.offset);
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

// A long text is shared out in parts, where the encoder allows it. Parts also stay in cache from step to step.
Rows encode_batch(const Encoder& encoder, std::span<const Text> texts, const EncodeOptions& options, unsigned threads,
                  LossReport* report) {
  const auto is_long = [](const Text& text) { return text.size > 2 * kChunkCharacters; };
  if (!encoder.parts_at_word_gaps(options) || std::ranges::none_of(texts, is_long))
    return encode_rows(encoder, texts, options, threads, report);

  std::vector<Text> parts;
  std::vector<std::size_t> first_parts;
  for (const Text& text : texts) {
    first_parts.push_back(parts.size());
    for (std::size_t begin = 0, end; begin < text.size; begin = end) {
      end = next_word_gap(text, begin + kChunkCharacters, unicode::classes());
      parts.push_back(
          {static_cast<const char*>(text.data) + begin * std::max(text.width, 1u), end - begin, text.width});
    }
  }
  first_parts.push_back(parts.size());
  Rows rows = encode_rows(encoder, parts, options, threads, report);
  Buffer<std::int64_t> offsets;
  for (const std::size_t part : first_parts) offsets.push_back(rows.offsets[part]);
  rows.offsets = std::move(offsets);
  if (report) {
    for (std::size_t& row : report->rows)
      row = std::size_t(std::ranges::upper_bound(first_parts, row) - first_parts.begin()) - 1;
    report->rows.erase(std::unique(report->rows.begin(), report->rows.end()), report->rows.end());
  }
  return rows;
}

std::vector<Text> split_lines(std::string_view data) {
  if (const std::size_t valid = valid_prefix(data); valid != data.size()) {
    throw FormatError("line " + std::to_string(std::ranges::count(data.substr(0, valid), '\n') + 1) +
                      " is not valid UTF-8");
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
