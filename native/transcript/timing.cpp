#include "transcript/timing.h"

#include <cstdio>
#include <limits>
#include <numeric>

namespace vocable::transcript {

namespace {

constexpr double kWindowSeconds = 30;  // of audio that Whisper hears at once

std::string shown(double number) {
  char text[32];
  std::snprintf(text, sizeof text, "%g", number);
  return text;
}

}  // namespace

Times to_seconds(Times times, double unit, double offset) {
  for (double& time : times) time = round_seconds(offset + unit * time);
  return times;
}

void check_order(const Timing& timing) {
  const auto& [starts, ends] = timing;
  if (const auto late = std::ranges::is_sorted_until(starts); late != starts.end()) {
    throw UsageError("times must be in order, but times[" + std::to_string(late - starts.begin()) + "] is " +
                     shown(*late) + ", after " + shown(late[-1]));
  }
  for (std::size_t i = 0; i < std::min(starts.size(), ends.size()); ++i) {
    if (ends[i] < starts[i])
      throw UsageError("ends[" + std::to_string(i) + "] is " + shown(ends[i]) + ", before the token starts at " +
                       shown(starts[i]));
  }
}

double last_end(const Times& starts, bool are_frames) {
  if (are_frames || starts.size() < 2) return (starts.empty() ? 0 : starts.back()) + are_frames;
  Times gaps(starts.size() - 1);
  std::transform(starts.begin() + 1, starts.end(), starts.begin(), gaps.begin(), std::minus());
  std::ranges::sort(gaps);
  return starts.back() + (gaps[gaps.size() / 2] + gaps[(gaps.size() - 1) / 2]) / 2;
}

std::vector<Stretch> find_stretches(std::vector<Stamp> stamps, std::size_t count, double offset, const Times& ends) {
  std::vector<Stretch> found;
  if (std::ranges::none_of(stamps, [](const Stamp& stamp) { return stamp.second.has_value(); })) return found;
  stamps.emplace_back(count, std::nullopt);
  std::size_t first = 0, in_a_row = 0;                  // the timestamps since this window's last text
  double window = offset, start = offset, closed = -1;  // when its last segment closed
  for (const auto& [at, stamp] : stamps) {
    double time = round_seconds(window + stamp.value_or(0));
    if (!stamp || time < start) {
      if (at > first)
        found.push_back({first, at, start,
                         std::max(start, ends.empty() ? round_seconds(window + kWindowSeconds) : ends[at - 1]),
                         window});
      window = closed >= 0 && in_a_row > 1 ? closed : window + kWindowSeconds;
      time = round_seconds(window + stamp.value_or(0));
      closed = -1, in_a_row = 0;
      if (at > first && at < count) {  // Whisper hears that speech again in the next window
        found.back().end = std::max(start, std::min(found.back().end, time));
        time = std::max(time, start);
      }
    } else if (at > first) {
      found.push_back({first, at, start, time, window});
      closed = time, in_a_row = 0;
    }
    first = at, start = time, ++in_a_row;
  }
  return found;
}

void join_windows(Timing& timing, std::span<const std::size_t> kept, std::span<const Stretch> runs, double unit) {
  const Times &times = timing.starts, &given = timing.ends.empty() ? times : timing.ends;
  if (std::ranges::is_sorted(times) && std::ranges::equal(times, given, std::less_equal())) return;
  std::vector<const Stretch*> run_of(times.size());
  // The timestamp tokens say roughly when each token is, and so which of the two ways these times count.
  double off_if_relative = 0, off_if_absolute = 0;
  for (const Stretch& run : runs) {
    for (std::size_t token = run.first; token < run.stop; ++token) {
      const std::size_t at = kept[token];
      const Stretch* const before = token != 0 ? run_of[kept[token - 1]] : nullptr;
      if (given[at] < times[at] || (before && before->window == run.window && times[at] < times[kept[token - 1]]))
        return;
      run_of[at] = &run;
      const double lag = (run.start + run.end) / 2 - times[at] * unit;
      off_if_relative += std::abs(lag - run.window);
      off_if_absolute += std::abs(lag);
    }
  }
  Times starts = times, stops = given;
  double shift = 0, latest = 0, following = std::numeric_limits<double>::infinity();
  for (std::size_t at = 0; at < starts.size(); ++at) {
    if (off_if_relative < off_if_absolute && run_of[at]) shift = run_of[at]->window / unit;
    starts[at] = latest = std::max(run_of[at] ? 0 : latest, times[at] + shift);
    stops[at] += shift;
  }
  for (std::size_t at = starts.size(); at-- > 0;
       following = starts[at]) {  // where two windows overlap, the later heard it better
    starts[at] = std::min(starts[at], following);
    stops[at] = std::max(starts[at], std::min(stops[at], following));
  }
  timing = {starts, timing.ends.empty() ? Times() : stops};
}

Timing spread(std::span<const Stretch> runs, const std::vector<std::size_t>& weights) {
  Timing timing;
  for (const Stretch& run : runs) {
    const auto own = std::span(weights).first(run.stop).subspan(run.first);
    const std::size_t total = std::reduce(own.begin(), own.end());
    const double unit = (run.end - run.start) / double(total != 0 ? total : own.size());
    for (double done = 0; const std::size_t weight : own) {
      timing.starts.push_back(round_seconds(run.start + unit * done));
      timing.ends.push_back(round_seconds(run.start + unit * (done += total != 0 ? double(weight) : 1)));
    }
  }
  return timing;
}

}  // namespace vocable::transcript
