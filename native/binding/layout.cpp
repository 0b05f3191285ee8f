// A batch as a model's inputs, in arrays or in lists.
#include "encode/layout.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "base/parallel.h"
#include "binding/objects.h"
#include "encode/batch.h"

namespace vocable::binding {

namespace {

constexpr std::size_t kValuesPerTask = 1 << 16;

struct ArrayWriter {
  std::int64_t* next;
  void fill(std::int64_t value, std::size_t count) { next = std::fill_n(next, count, value); }
  void copy(std::span<const Id> ids) { next = std::copy(ids.begin(), ids.end(), next); }
};

struct ListWriter {
  PyObject** next;
  bool has_none;  // for -1
  void fill(std::int64_t value, std::size_t count) {
    const nb::object number = has_none && value < 0 ? nb::none() : checked(PyLong_FromLongLong(value));
    while (count--) *next++ = Py_NewRef(number.ptr());
  }
  void copy(std::span<const Id> ids) {
    for (const Id id : ids) *next++ = checked(PyLong_FromLong(id)).release().ptr();
  }
};

// The rows of one call, once they are cut.
class Arranged {
 public:
  Arranged(const Layout& layout, const Rows& first, const Rows* second) : layout_(layout), batches_{&first, second} {
    if (second && second->size() != first.size()) raise("UsageError", "pair must have as many rows as the batch");
    rows_.reserve(first.size());
    for (std::size_t i = 0; i < first.size(); ++i) {
      const Layout::Pair texts{first[i], second ? (*second)[i] : std::span<const Id>()};
      const auto row = layout.truncated(texts);
      if (!row)
        raise("UsageError",
              "max_length leaves nothing of the text that truncation may cut, in row " + std::to_string(i));
      longest_ = std::max(longest_, layout.length(*row));
      if (!layout.stride) {
        rows_.push_back(*row);
      } else if (layout.add_windows(texts, *row, rows_)) {
        samples.resize(rows_.size(), i);
      } else {
        raise("UsageError",
              "stride must be under the ids that max_length leaves of the text, in row " + std::to_string(i));
      }
    }
    padded_ = layout.padded_length(longest_);
  }

  std::size_t widest() const { return std::max(longest_, padded_); }

  nb::object array(Layout::Column column, unsigned threads) const {
    const std::size_t width = widest();
    if (width != 0 && rows_.size() > PY_SSIZE_T_MAX / sizeof(std::int64_t) / width) throw std::bad_alloc();
    // numpy's allocator asks for huge pages from 4 MiB. In a virtual machine their first touch took four times as long.
    const auto bytes = Py_ssize_t(rows_.size() * width * sizeof(std::int64_t));
    const nb::object memory = checked(PyByteArray_FromStringAndSize(nullptr, bytes));
    for (const Layout::Pair& row : rows_) {
      if (std::max(layout_.length(row), padded_) != width)
        raise("UsageError", "a row is longer than the width to pad to. Raise width, or cut the rows with max_length.");
    }
    // Most of the time goes to the first touch of each page, which threads can share.
    auto* const values = reinterpret_cast<std::int64_t*>(PyByteArray_AS_STRING(memory.ptr()));
    const std::size_t rows_per_task = kValuesPerTask / (width + 1) + 1;
    Interrupt never;
    parallel_for((rows_.size() + rows_per_task - 1) / rows_per_task, threads, never, [&](std::size_t task, unsigned) {
      const std::size_t begin = task * rows_per_task, end = std::min(begin + rows_per_task, rows_.size());
      ArrayWriter out{values + begin * width};
      for (std::size_t i = begin; i < end; ++i)
        layout_.write(values_of(rows_[i], column), width - layout_.length(rows_[i]), column, out);
    });
    return nb::module_::import_("numpy").attr("ndarray")(nb::make_tuple(rows_.size(), width), "int64", memory);
  }

  nb::object lists(Layout::Column column) const {
    nb::list made;
    for (const Layout::Pair& row : rows_) {
      const std::size_t length = layout_.length(row), width = std::max(length, padded_);
      const nb::object list = checked(PyList_New(Py_ssize_t(width)));
      ListWriter out{items_of(list), column >= Layout::kSequenceIds};
      layout_.write(values_of(row, column), width - length, column, out);
      made.append(list);
    }
    return made;
  }

  // Rows of (start, end). The same few pairs come in every row, and making each anew would take most of the time.
  nb::object span_lists() const {
    constexpr int kSlotBits = 12;
    std::vector<std::pair<std::int64_t, nb::object>> recent(std::size_t{1} << (rows_.size() > 1 ? kSlotBits : 0));
    std::vector<std::int64_t> values(2 * widest());
    nb::list made;
    for (const Layout::Pair& row : rows_) {
      const std::size_t length = layout_.length(row), width = std::max(length, padded_);
      ArrayWriter out{values.data()};
      for (const auto column : {Layout::kStarts, Layout::kEnds})
        layout_.write(values_of(row, column), width - length, column, out);
      const nb::object list = checked(PyList_New(Py_ssize_t(width)));
      for (std::size_t i = 0; i < width; ++i) {
        const std::int64_t start = values[i], end = values[width + i];
        auto& [key, pair] = recent[std::size_t(start * 13 + end - start) & (recent.size() - 1)];
        if (!pair || key != (start << 32 | end)) key = start << 32 | end, pair = nb::make_tuple(start, end);
        items_of(list)[i] = Py_NewRef(pair.ptr());
      }
      made.append(list);
    }
    return made;
  }

  // The column of starts gives the ends too.
  nb::object make(Layout::Column column, bool as_array, unsigned threads) const {
    if (column != Layout::kStarts) return as_array ? array(column, threads) : lists(column);
    if (!as_array) return span_lists();
    return nb::module_::import_("numpy").attr("stack")(
        nb::make_tuple(array(column, threads), array(Layout::kEnds, threads)), -1);
  }

  std::vector<std::size_t> samples;  // with a stride, the row that each window is from

 private:
  // The ids of `row`, or the positions that lie beside them.
  Layout::Pair values_of(Layout::Pair row, Layout::Column column) const {
    for (int i = 0; column >= Layout::kStarts && i < 2 && batches_[i]; ++i)
      row[i] = batches_[i]->positions[column - Layout::kStarts].view().subspan(
          std::size_t(row[i].data() - batches_[i]->ids.data()), row[i].size());
    return row;
  }

  const Layout& layout_;
  std::array<const Rows*, 2> batches_;
  std::vector<Layout::Pair> rows_;
  std::size_t longest_ = 0, padded_ = 0;
};

void construct(Layout* self, const std::vector<std::tuple<bool, std::int64_t, std::int64_t>>& entries,
               std::optional<std::uint32_t> room, unsigned cut, bool cut_left, bool pads,
               std::optional<std::uint32_t> width, std::uint32_t multiple, bool pad_left, std::int64_t pad_id,
               std::int64_t pad_type_id, std::optional<std::uint32_t> stride) {
  if (cut > Layout::kOnlySecond || multiple == 0) raise("UsageError", "a layout's option is out of range");
  Layout layout{{}, room, Layout::Cut(cut), cut_left, stride, pads, pad_left, width, multiple, pad_id, pad_type_id};
  for (const auto& [is_text, value, type_id] : entries) {
    if (is_text && value != 0 && value != 1) raise("UsageError", "a template has only the texts 0 and 1");
    layout.entries.push_back({is_text, value, type_id});
  }
  if (std::ranges::none_of(layout.entries, &Layout::Entry::is_text)) raise("UsageError", "a template needs a text");
  new (self) Layout(std::move(layout));
}

nb::tuple arrange(const Layout& self, const Rows& first, const Rows* second, const std::vector<unsigned>& columns,
                  bool as_arrays, unsigned threads) {
  const Arranged arranged(self, first, second);
  nb::list made;
  for (const unsigned column : columns) {
    if (column > Layout::kWords) throw nb::index_error();
    for (const Rows* rows : {&first, second}) {
      if (rows && column >= Layout::kStarts && !rows->has_positions())
        raise("UsageError", "offset_mapping and word_ids need batches that were encoded with positions=True");
    }
    made.append(arranged.make(Layout::Column(column), as_arrays, threads));
  }
  return nb::make_tuple(made, arranged.widest(), arranged.samples);
}

}  // namespace

void bind_layout(nb::module_& module) {
  const auto plain = nb::arg();
  const auto or_none = nb::arg().none();
  nb::class_<Layout>(module, "Layout")
      .def("__init__", construct, plain, or_none, plain, plain, plain, or_none, plain, plain, plain, plain, or_none)
      .def("arrange", arrange, plain, or_none, plain, plain, plain);
}

}  // namespace vocable::binding
