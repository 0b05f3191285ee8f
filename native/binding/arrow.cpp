#include "binding/arrow.h"

#include <utility>

#include "base/hash.h"

namespace vocable::binding {

// These three are laid out as the Arrow specification has them.
struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

namespace {

template <class Struct>
Struct& inside(nb::handle capsule, const char* name) {
  void* const pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  if (pointer == nullptr) throw nb::python_error();
  return *static_cast<Struct*>(pointer);
}

template <class Offset>
Text between_offsets(const ArrowArray& array, std::int64_t index) {
  const Offset* const offsets = static_cast<const Offset*>(array.buffers[1]) + index;
  if (offsets[0] < 0 || offsets[1] < offsets[0]) raise("FormatError", "the Arrow array's offsets are out of order");
  return {static_cast<const char*>(array.buffers[2]) + offsets[0], std::size_t(offsets[1] - offsets[0]), 0};
}

}  // namespace

ArrowTexts::ArrowTexts(nb::handle source) {
  const auto read_layout = [this](const ArrowSchema& schema) {
    const std::string_view format = schema.format;
    layout_ = format == "u" ? kString : format == "U" ? kLargeString : format == "vu" ? kStringView : kOther;
  };
  const auto new_chunk = [this] { return chunks_.emplace_back(new ArrowArray{}).get(); };
  if (nb::hasattr(source, "__arrow_c_array__")) {
    const nb::object capsules = source.attr("__arrow_c_array__")();
    read_layout(inside<ArrowSchema>(capsules[0], "arrow_schema"));
    std::swap(*new_chunk(), inside<ArrowArray>(capsules[1], "arrow_array"));
    return;
  }
  const nb::object capsule = source.attr("__arrow_c_stream__")();
  auto& stream = inside<ArrowArrayStream>(capsule, "arrow_array_stream");
  const auto check = [&](int code) {
    const char* const cause = code != 0 ? stream.get_last_error(&stream) : nullptr;
    if (code != 0) raise("FormatError", std::string("cannot read the Arrow stream: ") + (cause ? cause : "it failed"));
  };
  ArrowSchema schema{};
  check(stream.get_schema(&stream, &schema));
  read_layout(schema);
  schema.release(&schema);
  for (bool goes_on = are_strings(); goes_on; goes_on = chunks_.back()->release != nullptr)
    check(stream.get_next(&stream, new_chunk()));
  if (are_strings()) chunks_.pop_back();
}

ArrowTexts::~ArrowTexts() = default;

void ArrowTexts::Release::operator()(ArrowArray* array) const {
  if (array->release) array->release(array);
  delete array;
}

Text ArrowTexts::text_at(const ArrowArray& array, std::int64_t index) const {
  if (layout_ == kString) return between_offsets<std::int32_t>(array, index);
  if (layout_ == kLargeString) return between_offsets<std::int64_t>(array, index);
  // A view is a size, and then up to 12 bytes of text; or 4 of them, a buffer's number and an offset into it.
  const char* const view = static_cast<const char*>(array.buffers[1]) + 16 * index;
  const auto [size, prefix, buffer, offset] = load<std::array<std::uint32_t, 4>>(view);
  if (size <= 12) return {view + 4, size, 0};
  const auto* const buffer_sizes = static_cast<const std::int64_t*>(array.buffers[array.n_buffers - 1]);
  if (buffer >= array.n_buffers - 3 || std::int64_t{offset} + size > buffer_sizes[buffer])
    raise("FormatError", "a view of the Arrow array lies outside its buffers");
  return {static_cast<const char*>(array.buffers[2 + buffer]) + offset, size, 0};
}

std::vector<Text> ArrowTexts::texts() const {
  std::size_t count = 0;
  for (const auto& chunk : chunks_) count += std::size_t(chunk->length);
  std::vector<Text> texts;
  texts.reserve(count);
  for (const auto& chunk : chunks_) {
    const auto* const present = chunk->null_count != 0 ? static_cast<const Byte*>(chunk->buffers[0]) : nullptr;
    for (std::int64_t i = chunk->offset; i < chunk->offset + chunk->length; ++i) {
      if (present && !(present[i / 8] >> i % 8 & 1))
        raise("WrongTypeError", "text " + std::to_string(texts.size()) + " must be a str, not null");
      texts.push_back(text_at(*chunk, i));
    }
  }
  return texts;
}

}  // namespace vocable::binding
