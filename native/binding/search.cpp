// The CTC beam search, which releases the GIL. A search belongs to one thread.
#include "binding/ids.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "search/beam_search.h"

namespace vocable::binding {

namespace {

struct BeamSearch : search::BeamSearch {
  using search::BeamSearch::BeamSearch;

  // So that a search which threads share by mistake cannot crash. `work` must not call Python.
  template <class Work>
  auto locked(Work work) {
    const std::lock_guard lock(mutex);
    return work();
  }
  std::mutex mutex;
};

using Scores = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

// The ids, starts, ends and confidences.
nb::tuple columns_of(const std::vector<search::Token>& tokens) {
  nb::list ids, starts, ends, confidences;
  for (const auto& [id, start, end, confidence] : tokens)
    ids.append(id), starts.append(start), ends.append(end), confidences.append(confidence);
  return nb::make_tuple(ids, starts, ends, confidences);
}

}  // namespace

void bind_search(nb::module_& module) {
  nb::class_<BeamSearch>(module, "BeamSearch")
      .def(
          "__init__",
          [](BeamSearch* self, nb::handle decoder, nb::handle graph, std::size_t beam, Id blank,
             bool keeps_alternatives) {
            new (self) BeamSearch(decoder_of(decoder).tokens(),
                                  {beam, blank, graph.is_none() ? nullptr : &graph_of(graph), keeps_alternatives});
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("push",
           [](BeamSearch& self, const Scores& rows) {
             const NoGil no_gil;
             self.locked([&] { self.push(rows.data(), rows.shape(0), rows.shape(1)); });
           })
      .def("take_certain",
           [](BeamSearch& self) { return columns_of(self.locked([&] { return self.take_certain(); })); })
      .def("finish", [](BeamSearch& self, std::size_t count) {
        nb::list results;
        for (const auto& [tokens, score] : self.locked([&] { return self.finish(count); }))
          results.append(nb::make_tuple(columns_of(tokens), score));
        return results;
      });
}

}  // namespace vocable::binding
