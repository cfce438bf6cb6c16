#include <cmath>

#include "parts.hpp"

namespace titanic {

std::string syntheticPassengers() {
  iskra::RowRandom random(iskra::kDefaultSeed, 0);
  const auto below = [&](int count) { return static_cast<int>(random.next() * count); };
  std::string text =
      "PassengerId,Survived,Pclass,Name,Gender,Age,SibSp,Parch,Ticket,Fare,Cabin,Embarked\n";
  for (int id = 1; id <= 900; ++id) {
    const int travelClass = std::min(3, 1 + below(4));
    const bool female = random.next() < 0.35;
    const int age = 1 + below(38) + 7 * (4 - travelClass) * below(3);
    const int siblings = below(10) / 7 * (1 + below(3));
    const int parents = below(10) / 8 * (1 + below(2));
    const double fare = (6 + 8 * random.next()) * std::pow(2.8, 3 - travelClass);
    const double odds =
        std::exp(2.2 + (female ? 2.6 : 0) - 1.1 * travelClass - 0.035 * age - 0.35 * siblings);
    const bool survived = random.next() < odds / (1 + odds);
    const std::string knownAge = random.next() < 0.8 ? std::to_string(age) : "";
    text += fmt::format(
        "{0},{1:d},{2},\"Passenger, number {0}\",{3},{4},{5},{6},T-{0},{7:.2f},{8},{9}\n", id,
        survived, travelClass, female ? "female" : "male", knownAge, siblings, parents, fare,
        travelClass == 1 ? fmt::format("C{}", id % 120) : "", "SSSCQ"[id % 5]);
  }
  return text;
}

}  // namespace titanic
