#include "iskra/ml/params.hpp"

#include "iskra/detail/frame/row_pipeline.hpp"
#include "learners/persistence/model_file.hpp"

namespace iskra::ml {
namespace {

/// By the rules of `Column::cast`.
Value castValue(const Value& value, const DataType& type) {
  if (value.type() == type) return value;
  return detail::RowPipeline({{"value", type}}).apply({value}).value().front();
}

/// JSON has no NaN or infinity, so those are saved as text.
Json saved(double number) {
  return std::isfinite(number) ? Json(number) : Json(Value(number).toString());
}

double numberFrom(const Json& json) {
  return json.is_string() ? castValue(json.get<std::string>(), DataType::kDouble).as<double>()
                          : json.get<double>();
}

}  // namespace

Param& Param::between(double least, double most) {
  range_ = {least, most};
  return *this;
}

Param& Param::above(double least, double most) {
  excludesLeast_ = true;
  return between(least, most);
}

Param& Param::oneOf(Names choices) {
  choices_ = std::move(choices);
  return *this;
}

std::string Param::rule() const {
  std::string list;
  for (const std::string& choice : choices_)
    list += (list.empty() ? "" : &choice == &choices_.back() ? " or " : ", ") + choice;
  if (!range_) return list;
  if (std::isinf(range_->second))
    return fmt::format("{} {}", excludesLeast_ ? "above" : "at least", range_->first);
  return excludesLeast_ ? fmt::format("above {} and at most {}", range_->first, range_->second)
                        : fmt::format("from {} to {}", range_->first, range_->second);
}

std::string Param::explain() const {
  return fmt::format("{}: {} ({}{}now {})", name_, description_, rule(), rule().empty() ? "" : "; ",
                     get().dump());
}

Json Param::get() const {
  if (const auto* number = std::get_if<double*>(&target_)) return saved(**number);
  if (const auto* numbers = std::get_if<std::vector<double>*>(&target_)) {
    Json list = Json::array();
    for (const double number : **numbers) list.push_back(saved(number));
    return list;
  }
  return std::visit([](const auto* target) { return Json(*target); }, target_);
}

void Param::load(const Json& value) const {
  std::visit(
      [&]<typename T>(T* target) {
        if constexpr (std::is_same_v<T, double>) {
          *target = numberFrom(value);
        } else if constexpr (std::is_same_v<T, std::vector<double>>) {
          target->clear();
          for (const Json& number : value) target->push_back(numberFrom(number));
        } else if constexpr (std::is_same_v<T, int> || std::is_same_v<T, std::uint64_t>) {
          *target = std::is_unsigned_v<T> && value.is_number_unsigned()
                        ? value.get<T>()
                        : static_cast<T>(integerFrom(value));
        } else {
          *target = value.get<T>();
        }
      },
      target_);
  check();
}

void Param::set(const Value& value) const {
  const auto assign = [&]<typename T>(T* target) {
    if constexpr (std::is_same_v<T, Names>) {
      fail("a list");
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      // By way of text, so that 2.5 is refused and not cut.
      *target = detail::narrowCell<T>(
          castValue(value.toString(), DataType::kInteger).template as<std::int64_t>());
    } else {
      *target = castValue(value, detail::kindOf<T>()).template as<T>();
    }
  };
  try {
    std::visit(assign, target_);
  } catch (const Error&) {
    constexpr std::array kKinds{"true or false",    "a whole number", "a whole number",
                                "a number",         "text",           "set in the options",
                                "a list of numbers"};
    fail("{} is {}; it must be {}", name_, inQuotes(value.toString()), kKinds.at(target_.index()));
  }
  check();
}

void Param::check() const {
  if (range_) {
    const double value = numberFrom(get());
    if (std::isfinite(value) && value <= range_->second &&
        (excludesLeast_ ? value > range_->first : value >= range_->first))
      return;
    fail("{} is {}; it must be {}", name_, value, rule());
  }
  if (choices_.empty()) return;
  std::string& value = *std::get<std::string*>(target_);
  const auto choice = std::ranges::find_if(
      choices_, [&](const std::string& known) { return sameName(known, value); });
  if (choice == choices_.end()) fail("{} is {}; it must be {}", name_, inQuotes(value), rule());
  if (value != *choice) value = *choice;
}

const Param& Params::named(std::string_view name) const {
  Names names;
  for (const Param& param : *this) {
    if (sameName(param.name(), name)) return param;
    names.push_back(param.name());
  }
  fail("there is no parameter {}; {}", inQuotes(name), suggest(name, names));
}

std::string toString(const ParamMap& settings) {
  std::string text;
  for (const Setting& setting : settings)
    text +=
        fmt::format("{}{}={}", text.empty() ? "" : ", ", setting.name, setting.value.toString());
  return text;
}

}  // namespace iskra::ml
