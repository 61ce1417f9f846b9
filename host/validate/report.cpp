#include "host/validate/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "host/results/json_report.h"

namespace heddle {
namespace {

std::optional<double> error_percent(const Comparison& row) {
  return row.measured ? std::optional(100 * (*row.measured / row.figure.published - 1)) : std::nullopt;
}

struct ErrorSummary {
  unsigned count = 0;  // of the rows that were measured
  double mean_percent = 0;
  double worst_percent = 0;
};

ErrorSummary summarise(std::span<const Comparison> rows) {
  ErrorSummary summary;
  for (const Comparison& row : rows) {
    if (const auto error = error_percent(row)) {
      summary.mean_percent += (std::abs(*error) - summary.mean_percent) / ++summary.count;
      summary.worst_percent = std::max(summary.worst_percent, std::abs(*error));
    }
  }
  return summary;
}

std::string source_text(const Figure& figure) {
  return figure.clock_mhz ? fmt::format("{}; at {} MHz", figure.source, *figure.clock_mhz) : figure.source;
}

std::string comparison_table(std::span<const Comparison> rows) {
  std::size_t width = std::string_view("quantity").size();
  for (const Comparison& row : rows) width = std::max(width, row.figure.quantity.size());
  const auto line = [&](std::string_view quantity, const auto&... columns) {
    return fmt::format("{:<{}}", quantity, width) + fmt::format("  {:>9}  {:>9}  {:<8}  {:>7}  {}\n", columns...);
  };

  std::string text = line("quantity", "measured", "published", "unit", "error", "source");
  for (const Comparison& row : rows) {
    const Figure& figure = row.figure;
    const auto error = error_percent(row);
    text += line(figure.quantity, row.measured ? fmt::format("{:.5g}", *row.measured) : "not run", figure.published,
                 row.unit, error ? fmt::format("{:+.1f}%", *error) : "", source_text(figure));
  }
  return text;
}

std::string comparison_notes(std::span<const Comparison> rows) {
  std::string notes;
  for (const Comparison& row : rows) {
    const std::string& note = row.measured ? row.figure.cause : row.refusal;
    if (!note.empty()) notes += fmt::format("{}: {}\n", row.figure.quantity, note);
  }
  return notes;
}

using Json = nlohmann::ordered_json;

void add_comparisons(Json& json, std::span<const Comparison> rows) {
  json["rows"] = json["not_run"] = Json::array();
  for (const Comparison& row : rows) {
    const Figure& figure = row.figure;
    const auto error = error_percent(row);
    if (!row.measured || !error) {
      json["not_run"].push_back({{"quantity", figure.quantity}, {"reason", row.refusal}});
      continue;
    }
    Json entry{{"quantity", figure.quantity},   {"unit", row.unit},        {"measured", *row.measured},
               {"published", figure.published}, {"error_percent", *error}, {"source", source_text(figure)}};
    if (!figure.cause.empty()) entry["cause"] = figure.cause;
    json["rows"].push_back(std::move(entry));
  }
}

}  // namespace

std::string validation_text(const Validation& validation) {
  const auto& [timing, costs, is_estimate] = validation;
  std::string text = timing.empty() ? "" : comparison_table(timing);
  if (const ErrorSummary summary = summarise(timing); summary.count != 0) {
    text += fmt::format("\nmean error {:.1f}% over {} figures; worst {:.1f}%\n", summary.mean_percent, summary.count,
                        summary.worst_percent);
  }
  text += comparison_notes(timing);
  if (costs.empty()) return text;
  return fmt::format("{}{}Area and power{}\n{}{}", text, text.empty() ? "" : "\n",
                     is_estimate ? " (the power is an estimate, scaled from a fit to another board)" : "",
                     comparison_table(costs), comparison_notes(costs));
}

std::string validation_json(const std::string& platform, const Validation& validation) {
  Json json{{"format_version", json_format_version}, {"heddle_version", HEDDLE_VERSION}, {"platform", platform}};
  if (const ErrorSummary summary = summarise(validation.timing); summary.count != 0) {
    json["mean_error_percent"] = summary.mean_percent;
    json["worst_error_percent"] = summary.worst_percent;
  }
  add_comparisons(json, validation.timing);
  if (!validation.costs.empty()) {
    Json& costs = json["area_and_power"] = {{"power_is_estimate", validation.power_is_estimate}};
    add_comparisons(costs, validation.costs);
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace heddle
