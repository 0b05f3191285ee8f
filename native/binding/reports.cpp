// The audit's loops. Each releases the GIL.

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding/ids.h"
#include "reports/round_trip.h"

namespace vocable::binding {
namespace {

using namespace reports;

template <typename T>
using Array = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <typename T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), array.size()};
}

}  // namespace

void bind_reports(nb::module_& module) {
  module.def("count_text", [](const nb::bytes& text, const nb::bytes& scripts) {
    const std::string_view bytes = view_of(text);
    const Scripts table(view_of(scripts));
    const NoGil no_gil;
    TextCounts counts = count_text(bytes, table);
    return std::tuple(std::move(counts.characters), counts.words, counts.script_words);
  });

  module.def("count_tokens", [](const Array<std::int32_t>& ids, const Array<std::int64_t>& rows,
                                const nb::bytes& tokens, const Array<std::int64_t>& starts, const nb::bytes& scripts) {
    const Strings strings{view_of(tokens), span_of(starts), 0};
    const Scripts table(view_of(scripts));
    const NoGil no_gil;
    return count_tokens(span_of(ids), span_of(rows), strings, table);
  });

  module.def("decode_rows", [](nb::handle owner, const Array<Id>& ids, const Array<std::int64_t>& rows) {
    const Decoder& decoder = decoder_of(owner);
    std::string texts;
    const auto starts = without_gil([&] { return decode_rows(decoder, span_of(ids), span_of(rows), texts); });
    return std::pair(bytes_of(texts), bytes_of(starts));
  });

  module.def("compare_texts", [](const nb::bytes& texts, const Array<std::int64_t>& starts, const nb::bytes& decoded,
                                 const Array<std::int64_t>& decoded_starts,
                                 const std::vector<std::tuple<std::uint32_t, std::string, Byte>>& rules,
                                 const nb::bytes& scripts) {
    const Strings before{view_of(texts), span_of(starts), 1}, after{view_of(decoded), span_of(decoded_starts), 1};
    const Scripts table(view_of(scripts));
    std::vector<Rewrite> rewrites;
    for (const auto& [code, to, kind] : rules) rewrites.push_back({code, to, Difference(kind)});
    return bytes_of(without_gil([&] { return compare_texts(before, after, rewrites, table); }));
  });
}

}  // namespace vocable::binding
