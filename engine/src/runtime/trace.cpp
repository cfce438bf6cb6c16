#include "runtime/trace.hpp"

#include <nlohmann/json.hpp>

#include "iskra/detail/store/atomic_output.hpp"

namespace iskra::detail {

namespace {

constexpr std::string_view kMarker = R"({"otherData":{"generator":"Iskra"},)";

}  // namespace

Trace::Trace(std::string path, bool writes) : path_(std::move(path)) {
  if (writes) checkPath();
}

void Trace::checkPath() const {
  if (std::getenv("ISKRA_OVERWRITE_PROFILE") == nullptr)
    checkReplaceable(path_, kMarker, "a profile", "set ISKRA_PROFILE to another path");
}

double Trace::microseconds() const {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - origin_)
      .count();
}

void Trace::record(const std::string& name, double start, const Metrics& before,
                   const Metrics& after) {
  stages_.push_back({printable(name),
                     start,
                     microseconds(),
                     {.rows = after.rows - before.rows,
                      .rowsShuffled = after.rowsShuffled - before.rowsShuffled,
                      .bytesSent = after.bytesSent - before.bytesSent,
                      .bytesSpilled = after.bytesSpilled - before.bytesSpilled,
                      .secondsWaiting = after.secondsWaiting - before.secondsWaiting}});
}

void Trace::write(Job& job) const {
  using Json = nlohmann::json;
  const std::string title = fmt::format("rank {} on {}", job.rank(), Communicator::hostName());
  std::string events =
      Json{{"name", "process_name"}, {"ph", "M"}, {"pid", job.rank()}, {"args", {{"name", title}}}}
          .dump();
  if (job.rank() > 0) events.insert(0, ",\n");
  for (const Stage& stage : stages_) {
    const Json work{{"rows", stage.work.rows},
                    {"rows_shuffled", stage.work.rowsShuffled},
                    {"bytes_sent", stage.work.bytesSent},
                    {"bytes_spilled", stage.work.bytesSpilled},
                    {"seconds_waiting", stage.work.secondsWaiting}};
    events +=
        ",\n" + Json{{"name", stage.name}, {"ph", "X"},         {"pid", job.rank()},
                     {"tid", job.rank()},  {"ts", stage.start}, {"dur", stage.end - stage.start},
                     {"args", work}}
                    .dump();
  }
  const Call call{"writing the profile"};
  const Gathered all = job.comm().gatherToRoot(call, asBytes(events));
  job.runLocal(call, [&] {
    if (job.rank() != 0) return;
    checkPath();
    writeFileAtomically(path_,
                        fmt::format("{}\"traceEvents\":[\n{}\n]}}\n", kMarker, asText(all.bytes)));
  });
}

}  // namespace iskra::detail
