#pragma once

#include <array>

#include "iskra/rdd/context.hpp"

namespace bike {

/// One row of the UCI table hour.csv.
struct Hour {
  static constexpr std::size_t kWeather = 7;

  /// season, yr, mnth, hr, holiday, weekday, workingday and weathersit.
  std::array<int, 8> categories{};
  /// temp, atemp, hum and windspeed.
  std::array<double, 4> numbers{};
  /// cnt, the bikes rented.
  double count = 0;

  /// Lets an Hour travel between ranks and spill to disk.
  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    for (int& category : categories) archive& category;
    for (double& number : numbers) archive& number;
    archive& count;
  }
};

/// Collective. The file may lack its header; reading the result throws `Error` at a bad line.
iskra::Rdd<Hour> readHours(const iskra::Context& sc, const std::string& path);

/// The text of a made-up hour.csv.
std::string syntheticHours();

}  // namespace bike
