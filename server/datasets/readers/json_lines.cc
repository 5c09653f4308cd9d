#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "proto/status/macros.h"
#include "server/datasets/columns/limits.h"
#include "server/datasets/columns/numbers.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/readers/formats.h"
#include "server/datasets/readers/line_source.h"

namespace akin {
namespace {

using Json = simdjson::dom::element;
using JsonType = simdjson::dom::element_type;

// Python writes NaN and Infinity, which JSON lacks. As strings, they are read like those in any other file.
std::string QuoteNonFinite(std::string_view line) {
  std::string out;
  for (bool in_string = false; !line.empty();) {
    size_t size = in_string && line.front() == '\\' ? 2 : 1;
    if (line.front() == '"') in_string = !in_string;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!in_string && line.starts_with(word)) size = word.size();
    }
    const std::string_view quote = size > 2 ? "\"" : "";
    out.append(quote).append(line.substr(0, size)).append(quote);
    line.remove_prefix(std::min(size, line.size()));
  }
  return out;
}

// Turns values into fields, which stay valid until Clear.
class FieldMaker {
 public:
  void Clear() {
    texts_.clear();
    vectors_used_ = 0;
  }

  Field Make(Json value) {
    constexpr double kLargestExactInteger = 0x1p53;
    switch (value.type()) {
      case JsonType::STRING:
        return Field::Text(Trimmed(value.get_string().value_unsafe()));
      case JsonType::BOOL:
        return Field::Text(value.get_bool().value_unsafe() ? "true" : "false");
      case JsonType::NULL_VALUE:
        return {};
      case JsonType::ARRAY:
        return MakeList(value);
      default:
        const double number = value.get_double().value_unsafe();
        const bool exact = value.type() == JsonType::DOUBLE || std::abs(number) < kLargestExactInteger;
        return exact ? Field::Number(number) : Field::Text(texts_.emplace_back(simdjson::minify(value)));
    }
  }

 private:
  Field MakeList(Json list) {
    if (vectors_used_ == vectors_.size()) vectors_.emplace_back();
    std::vector<double>& numbers = vectors_[vectors_used_++];
    numbers.clear();
    for (const Json item : simdjson::dom::array(list)) {
      double number = std::numeric_limits<double>::quiet_NaN();
      if (item.get(number) != simdjson::SUCCESS && !item.is_null()) {
        const std::string_view word = item.is_string() ? item.get_string().value_unsafe() : "";
        if (const std::optional<PlainNumber> written = ParsePlainNumber(word)) {
          number = written->value;
        } else if (word != "NaN") {
          return MakeWords(list);
        }
      }
      numbers.push_back(number);
    }
    return Field::Vector(numbers);
  }

  Field MakeWords(Json list) {
    std::string& text = texts_.emplace_back();
    for (const Json item : simdjson::dom::array(list)) {
      if (!text.empty()) text += ", ";
      text += item.is_string() ? std::string(item.get_string().value_unsafe()) : simdjson::minify(item);
    }
    return Field::Text(text);
  }

  std::deque<std::string> texts_;
  std::deque<std::vector<double>> vectors_;
  size_t vectors_used_ = 0;
};

class JsonLinesSource final : public LineSource {
 public:
  using LineSource::LineSource;

  // Any line may bring a new key, so finding the columns takes a pass of its own.
  absl::Status Open() {
    std::int64_t rows = 0;
    RETURN_IF_ERROR(Scan([&](Chunk chunk) -> absl::StatusOr<InOrder> {
      ASSIGN_OR_RETURN(Keys keys, FindKeys(chunk));
      return [&, chunk, keys = std::move(keys)] {
        rows += keys.rows;
        for (const std::string& key : keys.in_order) indexes_.try_emplace(key, indexes_.size());
        return indexes_.size() > kMaxColumns ? TooManyKeys(chunk.begin) : absl::OkStatus();
      };
    }));
    if (indexes_.empty()) return NoRowsError(input());
    if (rows * std::ssize(indexes_) > (1 << 24) + (16 * std::ssize(input().bytes))) {
      return absl::OutOfRangeError(
          fmt::format("{} has {} different keys, and few of them on each line. Save sparse data as svmlight.",
                      input().name, indexes_.size()));
    }
    mutable_outline().columns.resize(indexes_.size());
    for (const auto& [key, index] : indexes_) mutable_outline().columns[index].set_name(key);
    mutable_outline().named = !indexes_.contains(ForAbsl(kMatrixColumn)) || indexes_.size() > 1;
    return absl::OkStatus();
  }

  absl::Status Read(Chunk chunk, Visitor visit) const override {
    std::vector<Field> fields(indexes_.size());
    std::vector<std::int64_t> last_seen(indexes_.size(), -1);
    FieldMaker maker;
    return ForEachRecord(chunk, [&](Json record, std::int64_t position) {
      std::ranges::fill(fields, Field{});
      maker.Clear();
      size_t next = 0;  // Most lines have their keys in one order.
      RETURN_IF_ERROR(ForEachLeaf(record, position, [&](std::string_view key, Json value) {
        const bool in_order = next < fields.size() && outline().columns[next].name() == key;
        const size_t index = in_order ? next : indexes_.find(ForAbsl(key))->second;
        next = index + 1;
        if (std::exchange(last_seen[index], position) == position) {
          return Invalid(position, fmt::format("the key {} comes twice. Remove one.", Quoted(key)));
        }
        fields[index] = maker.Make(value);
        return absl::OkStatus();
      }));
      return visit(fields, position);
    });
  }

 private:
  using LeafVisitor = absl::FunctionRef<absl::Status(std::string_view, Json)>;

  struct Keys {
    std::vector<std::string> in_order;
    std::int64_t rows = 0;
  };

  absl::Status TooManyKeys(std::int64_t position) const {
    return PastLimit(position, fmt::format("there are more than the limit of {} different keys.", kMaxColumns));
  }

  absl::StatusOr<Keys> FindKeys(Chunk chunk) const {
    Keys keys;
    absl::flat_hash_set<std::string> seen;
    RETURN_IF_ERROR(ForEachRecord(chunk, [&](Json record, std::int64_t position) {
      ++keys.rows;
      size_t next = 0;
      return ForEachLeaf(record, position, [&](std::string_view key, Json /*value*/) {
        if (next < keys.in_order.size() && keys.in_order[next++] == key) return absl::OkStatus();
        if (!seen.contains(ForAbsl(key))) seen.insert(keys.in_order.emplace_back(key));
        return seen.size() > kMaxColumns ? TooManyKeys(position) : absl::OkStatus();
      });
    }));
    return keys;
  }

  absl::Status ForEachRecord(Chunk chunk, absl::FunctionRef<absl::Status(Json, std::int64_t)> visit) const {
    simdjson::dom::parser parser;
    if (parser.allocate(1 << 12, kMaxJsonDepth + 1) != simdjson::SUCCESS) {
      return absl::ResourceExhaustedError("The server is out of memory.");
    }
    return ForEachLine(chunk, [&](std::string_view line, std::int64_t position) {
      Json record;
      simdjson::error_code error = parser.parse(line.data(), line.size()).get(record);
      if (error != simdjson::SUCCESS) error = parser.parse(QuoteNonFinite(line)).get(record);
      if (error == simdjson::DEPTH_ERROR) {
        return PastLimit(position, fmt::format("the JSON is nested deeper than the limit of {}.", kMaxJsonDepth));
      }
      const bool lists_objects = error == simdjson::SUCCESS && record.is_array() && record.at(0).is_object();
      if (line == "[" || lists_objects) {
        return Invalid(position, "this is one JSON array. Write an object on each line, as `jq -c '.[]'` does.");
      }
      if (error == simdjson::SUCCESS) return visit(record, position);
      return Invalid(position, fmt::format("{} is not one whole JSON value. {}", Quoted(line),
                                           error == simdjson::NUMBER_ERROR ? "A number is malformed or too large."
                                                                           : "Write an object on each line."));
    });
  }

  absl::Status ForEachLeaf(Json record, std::int64_t position, LeafVisitor visit) const {
    if (!record.is_object()) return visit(kMatrixColumn, record);
    std::string path;
    return ForEachMember(record, position, path, visit);
  }

  // The members of nested objects are named like "user.age".
  absl::Status ForEachMember(Json object, std::int64_t position, std::string& path, LeafVisitor visit) const {
    const size_t prefix = path.size();
    for (const auto [key, value] : simdjson::dom::object(object)) {
      if (prefix == 0 && !value.is_object() && std::ssize(key) <= kMaxColumnNameBytes) {
        RETURN_IF_ERROR(visit(key, value));
        continue;
      }
      path.resize(prefix);
      path += key;
      if (std::ssize(path) > kMaxColumnNameBytes) {
        return PastLimit(position, fmt::format("a key is longer than the limit of {} bytes.", kMaxColumnNameBytes));
      }
      RETURN_IF_ERROR(value.is_object() ? ForEachMember(value, position, path += '.', visit) : visit(path, value));
    }
    return absl::OkStatus();
  }

  absl::flat_hash_map<std::string, size_t> indexes_;
};

}  // namespace

OpenedSource OpenJsonLines(const Input& input) {
  auto source = std::make_unique<JsonLinesSource>(input);
  RETURN_IF_ERROR(source->Open());
  return source;
}

}  // namespace akin
