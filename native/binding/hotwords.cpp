// The hotword graph, as Python calls it.
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <unordered_map>

#include "base/hash.h"
#include "binding/ids.h"
#include "binding/per_thread.h"
#include "encode/batch.h"
#include "hotwords/graph.h"

namespace vocable::binding {

namespace {

using hotwords::Graph;
using Listed = std::tuple<std::vector<Id>, std::string, double>;

std::vector<hotwords::Phrase> phrases_of(const Decoder& decoder, std::vector<Listed> listed) {
  std::vector<hotwords::Phrase> phrases;
  phrases.reserve(listed.size());
  for (auto& [ids, text, boost] : listed) {
    checked_ids(decoder, ids);
    phrases.push_back({std::move(ids), std::move(text), boost});
  }
  return phrases;
}

std::int64_t any_index_of(nb::handle given, const char* what) {
  const nb::object number = nb::steal(PyNumber_Index(given.ptr()));
  if (!number) {
    PyErr_Clear();
    raise("WrongTypeError", std::string(what) + " must be an integer, not " + shown(given));
  }
  int overflow = 0;
  return std::max<std::int64_t>(PyLong_AsLongLongAndOverflow(number.ptr(), &overflow), -1);
}

// The value of any integer, or -1 for a negative or a huge one.
inline std::int64_t index_of(nb::handle given, const char* what) {
  const std::int64_t small = PyLong_CheckExact(given.ptr()) ? small_value(given.ptr()) : -1;
  return small >= 0 ? small : any_index_of(given, what);
}

class PythonGraph {
 public:
  PythonGraph(nb::handle decoder, std::vector<Listed> listed, bool by_token, bool exact_case)
      : graph_(decoder_of(decoder), phrases_of(decoder_of(decoder), std::move(listed)), by_token, exact_case) {}

  const Graph& graph() const { return graph_; }

  nb::object step(Arguments arguments) {
    std::array<nb::handle, 2> given;
    if (arguments.count == 2 && !arguments.has_keywords()) [[likely]] {
      given = {arguments.values[0], arguments.values[1]};
    } else {
      given = by_name(arguments);
    }
    const std::int64_t state = index_of(given[0], "a state"), id = index_of(given[1], "a token id");
    std::vector<Recent>& steps = recent_.get();
    if (steps.empty()) [[unlikely]]
      steps.resize(std::size_t{1} << kRecentBits);
    Recent& recent = steps[quick_mix(std::uint64_t(state), std::uint64_t(id)) >> (64 - kRecentBits)];
    if (recent.result && recent.state == state && recent.id == id) return recent.result;

    if (!graph_.takes(id)) {
      raise("IdError", "the id " + shown(given[1]) + " is not in the vocabulary, whose " +
                           std::to_string(graph_.id_limit()) + " ids start at 0");
    }
    graph_.expect(checked_state(state, given[0]), Id(id));
    recent.result.reset();
    nb::object result = checked(PyTuple_New(2));
    PyObject_GC_UnTrack(result.ptr());  // two numbers can be in no cycle
    const auto [to, bonus] = graph_.step(Graph::State(state), Id(id));
    PyTuple_SET_ITEM(result.ptr(), 0, checked(PyLong_FromUnsignedLongLong(to)).release().ptr());
    PyTuple_SET_ITEM(result.ptr(), 1, checked(PyFloat_FromDouble(bonus)).release().ptr());
    recent = {state, id, result};
    return result;
  }

  double finish(nb::handle state) const { return graph_.finish(state_of(state)); }

  void fill_bonuses(nb::iterable given,
                    const nb::ndarray<float, nb::ndim<2>, nb::c_contig, nb::device::cpu>& out) const {
    std::vector<Graph::State> states;
    for (const nb::handle state : given) states.push_back(state_of(state));
    const std::size_t width = graph_.id_limit();
    if (out.shape(0) != states.size() || out.shape(1) != width) raise("UsageError", "the array has the wrong shape");
    const NoGil no_gil;
    std::unordered_map<Graph::State, const float*> done;  // the hypotheses of a beam often share a state
    for (std::size_t row = 0; row < states.size(); ++row) {
      float* const bonuses = out.data() + row * width;
      const auto [earlier, is_new] = done.try_emplace(states[row], bonuses);
      is_new ? graph_.bonuses(states[row], {bonuses, width}) : void(std::copy_n(earlier->second, width, bonuses));
    }
  }

  std::vector<std::uint64_t> count(const Rows& rows) const {
    if (std::ranges::any_of(rows.ids, [&](Id id) { return std::size_t(id) >= graph_.id_limit(); }))
      raise("IdError", "an id is not in the vocabulary");
    return graph_.count(rows.ids.view(), rows.offsets.view());
  }

 private:
  // A beam search takes the same steps frame after frame, and making the result costs more than finding it.
  struct Recent {
    std::int64_t state, id;
    nb::object result;
  };
  static constexpr int kRecentBits = 11;

  static std::array<nb::handle, 2> by_name(Arguments arguments) {
    std::array<nb::handle, 2> given{arguments.count == 1 ? arguments.values[0] : nullptr};
    constexpr const char* kNames[] = {"state", "token_id"};
    arguments.read_keywords(kNames, given.data(), given.size());
    if (!given[1]) raise("WrongTypeError", "expected a state and a token id");
    return given;
  }

  Graph::State state_of(nb::handle given) const { return checked_state(index_of(given, "a state"), given); }
  Graph::State checked_state(std::int64_t value, nb::handle given) const {
    const auto state = Graph::State(value);
    if (!graph_.is_state(state)) raise("UsageError", shown(given) + " is not a state of this graph");
    return state;
  }

  Graph graph_;
  PerThread<std::vector<Recent>> recent_;
};

}  // namespace

const Graph& graph_of(nb::handle object) { return nb::cast<const PythonGraph&>(object).graph(); }

void bind_hotwords(nb::module_& module) {
  static PyMethodDef methods[] = {
      fast_method<PythonGraph, &PythonGraph::step>(
          "step",
          "step($self, state, token_id)\n--\n\nReturn (the next state, the bonus to add to the hypothesis's score).\n\n"
          "The bonus is negative where a match fails. `HotwordGraph` has an example.\n\n"
          "Args:\n    state: `start`, or what an earlier step gave.\n    token_id: The hypothesis's next id.\n\n"
          "Raises:\n    IdError: The id is outside the vocabulary.\n    UsageError: The state is none of this "
          "graph's."),
      {}};
  static PyType_Slot slots[] = {{Py_tp_methods, methods}, {}};
  nb::class_<PythonGraph>(module, "HotwordAutomaton", nb::type_slots(slots))
      .def(nb::init<nb::handle, std::vector<Listed>, bool, bool>())
      .def("_finish", &PythonGraph::finish, nb::arg().none())
      .def("_fill_bonuses", &PythonGraph::fill_bonuses)
      .def("_count", &PythonGraph::count);
}

}  // namespace vocable::binding
