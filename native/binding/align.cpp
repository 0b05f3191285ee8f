// The search of forced alignment, which releases the GIL. A search belongs to one thread.
#include "binding/common.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include "align/ctc_search.h"
#include "base/errors.h"

namespace vocable::binding {

void bind_align(nb::module_& module) {
  using align::CtcSearch;
  using Labels = std::vector<std::int32_t>;
  using Rows = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
  using Limits = nb::ndarray<const std::int32_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

  struct Search : CtcSearch {
    std::size_t width;
  };
  nb::class_<Search>(module, "CtcSearch")
      .def("__init__",
           [](Search* self, Labels labels, Labels boundaries, std::vector<Labels> columns, std::int32_t wildcard,
              std::array<double, 3> penalties, std::size_t width, std::size_t history_bytes) {
             new (self) Search{{{std::move(labels), std::move(boundaries), std::move(columns), wildcard},
                                {penalties[0], penalties[1], penalties[2]},
                                width,
                                history_bytes},
                               width};
           })
      .def("push",
           [](Search& self, const Rows& rows, const Limits& firsts, const Limits& lasts) {
             if (rows.shape(1) != self.width || firsts.size() != rows.shape(0) || lasts.size() != rows.shape(0))
               throw FormatError("the rows do not fit the search");
             Interrupt interrupt(check_signals);
             const NoGil no_gil;
             self.push({rows.data(), rows.size()}, firsts.data(), lasts.data(), interrupt);
           })
      .def("finish", [](Search& self) { return bytes_of(self.finish()); });
}

}  // namespace vocable::binding
