#include "heddle/testbench/coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "verification/json_file.h"
#include "verification/output_stream.h"

namespace heddle::testbench {
namespace {

constexpr std::string_view coverage_format = "heddle-coverage";
constexpr unsigned coverage_version = 1;
constexpr std::size_t most_cross_bins = 1 << 16;

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (!holds) throw std::invalid_argument(fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// The count of every bin, by its full name and in the order of declaration.
class Tally {
 public:
  u64& operator[](const std::string& bin) {
    const auto [entry, is_new] = hits_.try_emplace(bin);
    if (is_new) names_.push_back(bin);
    return entry->second;
  }
  u64 at(const std::string& bin) const {
    const auto found = hits_.find(bin);
    if (found == hits_.end()) throw std::out_of_range(fmt::format("there is no bin '{}'{}", bin, suggest(bin, names_)));
    return found->second;
  }
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::map<std::string, u64> hits_;
  std::vector<std::string> names_;
};

/// The counts of a cross, or of a lone point. The last point's bin varies fastest, and an ignored one has no count.
struct BinTable {
  std::vector<std::size_t> points;
  std::vector<u64*> hits;
};

void check_point(const std::string& group, const Coverpoint& point) {
  require(!point.bins.empty(), "{}/{} has no bins", group, point.name);
  std::set<std::string> names;
  for (const Bin& bin : point.bins) {
    require(bin.low <= bin.high, "{}/{}/{} ends before it begins", group, point.name, bin.name);
    require(names.insert(bin.name).second, "{}/{} has two bins '{}'", group, point.name, bin.name);
  }
}

BinTable table_of(const std::string& group, const std::vector<Coverpoint>& points, const Cross& cross, Tally& tally) {
  using Names = std::vector<std::string>;
  BinTable table;
  std::vector<Names> combinations{{}};
  for (const std::string& name : cross.points) {
    const auto point = std::ranges::find(points, name, &Coverpoint::name);
    require(point != points.end(), "{} has no point '{}' to cross", group, name);
    require(combinations.size() * point->bins.size() <= most_cross_bins, "a cross of {} has too many bins", group);
    table.points.push_back(point - points.begin());
    for (const Names& shorter : std::exchange(combinations, {})) {
      for (const Bin& bin : point->bins) combinations.emplace_back(shorter).push_back(bin.name);
    }
  }
  const auto fits = [](const Names& pattern, const Names& bins) {
    return std::ranges::equal(pattern, bins,
                              [](const auto& wanted, const auto& bin) { return wanted == "*" || wanted == bin; });
  };
  for (const Names& pattern : cross.ignored) {
    require(std::ranges::any_of(combinations, [&](const Names& bins) { return fits(pattern, bins); }),
            "{} ignores '{}', which is no combination of its cross", group, fmt::join(pattern, " x "));
  }
  for (const Names& bins : combinations) {
    const bool ignored = std::ranges::any_of(cross.ignored, [&](const Names& pattern) { return fits(pattern, bins); });
    const std::string name = fmt::format("{}/{}/{}", group, fmt::join(cross.points, " x "), fmt::join(bins, " x "));
    table.hits.push_back(ignored ? nullptr : &tally[name]);
  }
  return table;
}

}  // namespace

std::vector<Bin> named_bins(const std::vector<std::string>& names) {
  std::vector<Bin> bins;
  bins.reserve(names.size());
  for (const std::string& name : names) bins.emplace_back(name, bins.size());
  return bins;
}

struct Covergroup::State {
  std::string name;
  std::vector<Coverpoint> points;
  std::vector<BinTable> tables;
};

void Covergroup::sample(std::initializer_list<u64> values) const {
  const std::vector<Coverpoint>& points = state_->points;
  require(values.size() == points.size(), "{} has {} points, not {}", state_->name, points.size(), values.size());
  for (const BinTable& table : state_->tables) {
    std::size_t index = 0;
    const bool in_bins = std::ranges::all_of(table.points, [&](std::size_t point) {
      const u64 value = std::data(values)[point];
      const std::vector<Bin>& bins = points[point].bins;
      const auto bin = std::ranges::find_if(bins, [&](const Bin& b) { return b.low <= value && value <= b.high; });
      index = index * bins.size() + (bin - bins.begin());
      return bin != bins.end();
    });
    if (in_bins && table.hits[index] != nullptr) ++*table.hits[index];
  }
}

struct Coverage::State {
  Tally tally;
  std::deque<Covergroup::State> groups;
};

Coverage::Coverage() : state_(std::make_unique<State>()) {}

Coverage::~Coverage() = default;

Covergroup Coverage::group(const std::string& name, std::vector<Coverpoint> points, const std::vector<Cross>& crosses) {
  std::vector<BinTable> tables;
  for (const Coverpoint& point : points) {
    check_point(name, point);
    require(std::ranges::count(points, point.name, &Coverpoint::name) == 1, "{} has two points '{}'", name, point.name);
    tables.push_back(table_of(name, points, {{point.name}}, state_->tally));
  }
  for (const Cross& cross : crosses) {
    require(cross.points.size() >= 2, "a cross of {} has fewer than two points", name);
    tables.push_back(table_of(name, points, cross, state_->tally));
  }
  state_->groups.push_back({name, std::move(points), std::move(tables)});
  return Covergroup(state_->groups.back());
}

u64 Coverage::hits(const std::string& bin) const { return state_->tally.at(bin); }

std::vector<std::string> Coverage::holes() const {
  std::vector<std::string> holes;
  std::ranges::copy_if(state_->tally.names(), std::back_inserter(holes),
                       [&](const auto& bin) { return hits(bin) == 0; });
  return holes;
}

std::string Coverage::report() const {
  const std::vector<std::string>& bins = state_->tally.names();
  std::string text;
  for (const std::string& bin : bins) {
    text += fmt::format("{:>12}  {}\n", hits(bin) == 0 ? "HOLE" : std::to_string(hits(bin)), bin);
  }
  const std::size_t hit = bins.size() - holes().size();
  return text + fmt::format("{} of {} bins hit ({}%)\n", hit, bins.size(), bins.empty() ? 0 : 100 * hit / bins.size());
}

void Coverage::save(const std::filesystem::path& file) const {
  nlohmann::json bins = nlohmann::json::array();
  for (const std::string& bin : state_->tally.names()) bins.push_back({{"name", bin}, {"hits", hits(bin)}});
  const nlohmann::json whole{{"format", coverage_format}, {"version", coverage_version}, {"bins", std::move(bins)}};
  OutputStream out(file);
  out << whole.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  out.finish();
}

void Coverage::merge(const std::filesystem::path& file) {
  std::ifstream in = open_to_read(file);
  std::vector<std::pair<std::string, u64>> counts;
  try {
    const nlohmann::json whole = parse_object(in);
    check_format(whole, coverage_format, coverage_version);
    for (const auto& bin : list_at(whole, "bins")) counts.emplace_back(text_at(bin, "name"), number_at(bin, "hits"));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
  for (const auto& [bin, count] : counts) state_->tally[bin] += std::min(count, never - state_->tally[bin]);
}

}  // namespace heddle::testbench
