#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "schema/codec/job_order.h"
#include "schema/codec/json_parser.h"
#include "schema/codec/json_values.h"
#include "schema/codec/request_bodies.h"
#include "schema/util/enum_names.h"
#include "schema/util/hostlist.h"
#include "schema/util/normalized_name.h"
#include "schema/util/numbers.h"
#include "schema/util/problem.h"
#include "schema/util/text.h"

namespace vecbench {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kMaxBlockSize = 1024;
constexpr std::uint64_t kMaxSamples = 10'000;
constexpr std::uint64_t kMaxSeed = (std::uint64_t{1} << 53) - 1;  // Exact in any JSON reader.
constexpr std::size_t kLongestName = 128;

std::string read_name(const std::string& field, const Json& value) {
  if (!value.is_string()) throw wrong_type(field, "a name in quotes", value);
  std::string name = lower(trim(value.get<std::string>()));
  if (name.empty()) throw invalid(field, "is empty. Give a name, or leave the field out.");
  if (name.size() > kLongestName) throw invalid(field, quote(name) + " is too long for a name.");
  return name;
}

// Numbers may come as strings, so both go through the parsers for text.
std::string read_number_text(const std::string& field, const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  if (value.is_number()) return value.dump();
  throw wrong_type(field, "a number", value);
}

// Reads one value or a list of values, and drops repeats.
template <class Read>
auto read_axis(const std::string& field, const Json& value, Read read) {
  const Json items = value.is_array() ? value : Json::array({value});
  if (items.empty())
    throw invalid(field, "is an empty list. Give a value, or leave the field out.");
  if (items.size() > kMaxMeasurements) {
    throw invalid(field,
                  "lists {} values, but a job takes at most {} combinations. "
                  "Split it into several jobs.",
                  items.size(), kMaxMeasurements);
  }
  std::vector<decltype(read(value))> values;
  for (const Json& item : items) {
    auto parsed = read(item);
    if (std::ranges::find(values, parsed) == values.end()) values.push_back(std::move(parsed));
  }
  return values;
}

std::vector<std::string> read_names(const std::string& field, const Json& value) {
  return read_axis(field, value,
                   [&](const Json& item) { return normalized_name(read_name(field, item)); });
}

// Reads a list of block sizes, or of blocks per SM.
std::vector<int> read_block_counts(const std::string& field, const Json& value) {
  return read_axis(field, value, [&](const Json& item) {
    return static_cast<int>(parse_count(field, read_number_text(field, item), 1, kMaxBlockSize));
  });
}

template <class T>
struct Field {
  std::string_view name;
  void (*read)(T& into, const std::string& field, const Json& value);
};

// Reads an object by a table of its fields. A null field counts as absent.
template <class T, std::size_t Count>
T read_object(const std::string& prefix, const Json& object,
              const std::array<Field<T>, Count>& fields) {
  std::array<std::string_view, Count> names;
  std::ranges::transform(fields, names.begin(), &Field<T>::name);
  std::array<bool, Count> seen{};
  T result;
  for (const auto& [key, value] : object.items()) {
    const auto position = find_name(key, names);
    if (!position) {
      throw Problem(ProblemKind::invalid,
                    fmt::format("Unknown field {}. {}", quote(prefix + key), suggest(key, names)),
                    prefix + key);
    }
    const std::string path = prefix + std::string(names.at(*position));
    if (std::exchange(seen.at(*position), true)) throw invalid(path, "is given twice. Keep one.");
    if (!value.is_null()) fields.at(*position).read(result, path, value);
  }
  return result;
}

int read_sample_count(const std::string& field, const Json& value) {
  return static_cast<int>(parse_count(field, read_number_text(field, value), 1, kMaxSamples));
}

Seconds read_sampling_time(const std::string& field, const Json& value) {
  return parse_duration(field, read_number_text(field, value), 0s, 1h);
}

constexpr auto kSamplingFields = std::to_array<Field<SamplingRequest>>({
    {"min_samples",
     [](auto& to, auto& field, auto& v) { to.min_samples = read_sample_count(field, v); }},
    {"max_samples",
     [](auto& to, auto& field, auto& v) { to.max_samples = read_sample_count(field, v); }},
    {"min_time_s",
     [](auto& to, auto& field, auto& v) { to.min_time = read_sampling_time(field, v); }},
    {"max_time_s",
     [](auto& to, auto& field, auto& v) { to.max_time = read_sampling_time(field, v); }},
    {"tolerance",
     [](auto& to, auto& field, auto& v) {
       to.tolerance = parse_real(field, read_number_text(field, v), 0, 1);
     }},
});

SamplingRequest read_sampling(const std::string& field, const Json& value) {
  if (!value.is_object()) throw wrong_type(field, R"(an object like {"min_samples":50})", value);
  const SamplingRequest bounds = read_object(field + ".", value, kSamplingFields);
  if (bounds.min_samples && bounds.max_samples && *bounds.min_samples > *bounds.max_samples) {
    throw invalid(field + ".min_samples", "must not be more than max_samples.");
  }
  if (bounds.min_time && bounds.max_time && *bounds.min_time > *bounds.max_time) {
    throw invalid(field + ".min_time_s", "must not be more than max_time_s.");
  }
  return bounds;
}

std::string read_device_name(const std::string& field, const Json& value) {
  if (value.is_number_unsigned()) return value.dump();
  if (!value.is_string()) throw wrong_type(field, R"(0, "gpu:0", a UUID, "cpu" or "all")", value);
  return read_name(field, value);
}

constexpr auto kJobFields = std::to_array<Field<JobRequest>>({
    {"device", [](auto& to, auto& field, auto& v) { to.device = read_device_name(field, v); }},
    {"suite", [](auto& to, auto& field, auto& v) { to.suite = read_name(field, v); }},
    {"benchmark", [](auto& to, auto& field, auto& v) { to.benchmark = read_names(field, v); }},
    {"n",
     [](auto& to, auto& field, auto& v) {
       to.n = read_axis(field, v, [&](const Json& item) {
         return parse_count(field, read_number_text(field, item), 1);
       });
     }},
    {"variant", [](auto& to, auto& field, auto& v) { to.variant = read_names(field, v); }},
    {"dtype", [](auto& to, auto& field, auto& v) { to.dtype = read_names(field, v); }},
    {"block_size", [](auto& to, auto& field, auto& v) { to.block_size = read_block_counts(field, v); }},
    {"blocks_per_sm",
     [](auto& to, auto& field, auto& v) { to.blocks_per_sm = read_block_counts(field, v); }},
    {"cache", [](auto& to, auto& field,
                 auto& v) { to.cache = parse_name<CacheMode>(field, read_name(field, v)); }},
    {"seed", [](auto& to, auto& field,
                auto& v) { to.seed = parse_count(field, read_number_text(field, v), 0, kMaxSeed); }},
    {"duration_s",
     [](auto& to, auto& field, auto& v) {
       to.duration = parse_duration(field, read_number_text(field, v), 1s, 24h);
     }},
    {"timeout_s",
     [](auto& to, auto& field,
        auto& v) { to.timeout = parse_duration(field, read_number_text(field, v), kShortestTimeout, kLongestTimeout); }},
    {"sampling", [](auto& to, auto& field, auto& v) { to.sampling = read_sampling(field, v); }},
    {"yield", [](auto& to, auto& field, auto& v) { to.yield = read_bool(field, v); }},
    {"confirm", [](auto& to, auto& field, auto& v) { to.confirm = read_bool(field, v); }},
    {"labels", [](auto& to, auto& field, auto& v) { to.labels = read_labels(field, v); }},
});

Json parse_job_document(std::string_view body) {
  Json document = parse_document(body);
  if (!document.is_object()) {
    throw Problem(ProblemKind::invalid, R"(The body must be a JSON object, like {"n":1e6}.)");
  }
  return document;
}

// Removes the field from the object, and returns its value or null.
Json take_field(Json& object, const std::string& name) {
  Json value = object.contains(name) ? object.at(name) : Json();
  object.erase(name);
  return value;
}

// Reads one text or a list of them. An empty selection is refused, as it must not mean everything.
std::vector<std::string> read_selecting_texts(const std::string& field, const Json& value,
                                              std::string_view example) {
  std::vector<std::string> texts;
  for (const Json& item : value.is_array() ? value : Json::array({value})) {
    if (!item.is_string() || trim(item.get<std::string>()).empty())
      throw wrong_type(field, fmt::format("a text like {}, or a list of them", example), item);
    texts.push_back(item.get<std::string>());
  }
  if (texts.empty()) throw invalid(field, "is an empty list. Give a text like {}.", example);
  return texts;
}

void read_label_selection(const Json& value, JobOrder& order) {
  if (value.is_object() && !value.empty()) {
    for (const auto& [name, text] : read_labels("label", value)) order.labels[name] = {text};
    return;
  }
  for (const std::string& label : read_selecting_texts("label", value, R"("rack=r12")")) {
    const std::size_t equals = label.find('=');
    if (equals == std::string::npos || equals == 0)
      throw invalid("label", "must be NAME=TEXT, like rack=r12, not {}.", quote(label));
    order.labels[label.substr(0, equals)].push_back(label.substr(equals + 1));
  }
  if (order.labels.size() > kMaxLabels)
    throw invalid("label", "has more than {} names, which no device has.", kMaxLabels);
}

}  // namespace

JobRequest parse_job_request(std::string_view body) {
  return read_object("", parse_job_document(body), kJobFields);
}

JobOrder parse_job_order(std::string_view body) {
  Json document = parse_job_document(body);
  JobOrder order;
  if (const Json host = take_field(document, "host"); !host.is_null()) {
    order.hosts =
        expand_hostlist("host", join(read_selecting_texts("host", host, R"("gpu[01-16]")"), ","));
  }
  if (const Json label = take_field(document, "label"); !label.is_null())
    read_label_selection(label, order);
  const std::string expiry = "expires_in_s";
  if (const Json time = take_field(document, expiry); !time.is_null())
    order.expires_in = parse_duration(expiry, read_number_text(expiry, time), 0.1s, kLongestExpiry);
  order.request = read_object("", document, kJobFields);
  const std::string device = order.request.device.value_or("all");
  if (order.is_selection() && device != "all" && device != "cpu")
    throw invalid("device", R"(must be "all" or "cpu" beside host or label, or be left out.)");
  return order;
}

JobRequest make_job_request(const std::vector<TextField>& fields) {
  Json document = Json::object();
  for (const auto& [path, values] : fields) {
    const std::size_t dot = path.find('.');
    Json& place = dot == std::string::npos ? document[path]
                                           : document[path.substr(0, dot)][path.substr(dot + 1)];
    if (!place.is_null()) throw invalid(printable(path), "is given twice. Keep one.");
    place = values.size() == 1 ? Json(values.front()) : Json(values);
  }
  return read_object("", document, kJobFields);
}

}  // namespace vecbench
