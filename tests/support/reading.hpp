#pragma once

#include <boost/serialization/access.hpp>
#include <ostream>
#include <string>
#include <vector>

namespace iskra::test {

/// A user's type that travels only through Boost.Serialization.
class Reading {
 public:
  Reading() = default;
  explicit Reading(int id)
      : station_(std::to_string(id)), levels_(static_cast<std::size_t>(id % 3), id) {}

  auto operator<=>(const Reading&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Reading& reading) {
    return out << reading.station_;
  }

 private:
  friend class boost::serialization::access;
  template <typename Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& station_& levels_;
  }

  std::string station_;
  std::vector<int> levels_;
};

}  // namespace iskra::test
