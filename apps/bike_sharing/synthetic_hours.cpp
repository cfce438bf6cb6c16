#include <chrono>
#include <cmath>
#include <numbers>

#include "hours.hpp"

namespace bike {
namespace {

double peak(int hour, double at, double width) {
  return std::exp(-std::pow((hour - at) / width, 2));
}

/// Commuters on working days, and an afternoon crowd on the others.
double demand(int hour, bool working) {
  if (!working) return 8 + 360 * peak(hour, 14, 5);
  return 6 + 400 * peak(hour, 8, 1.2) + 420 * peak(hour, 17.5, 1.8) + 160 * peak(hour, 14, 6);
}

}  // namespace

std::string syntheticHours() {
  namespace chrono = std::chrono;
  constexpr int kDays = 731;
  constexpr chrono::sys_days kFirstDay = chrono::year(2011) / 1 / 1;
  iskra::RowRandom random(iskra::kDefaultSeed, 0);
  const auto noise = [&](double size) { return size * (2 * random.next() - 1); };
  std::string text =
      "instant,dteday,season,yr,mnth,hr,holiday,weekday,workingday,weathersit,temp,atemp,hum,"
      "windspeed,casual,registered,cnt\n";
  for (int day = 0; day < kDays; ++day) {
    const chrono::sys_days today = kFirstDay + chrono::days(day);
    const chrono::year_month_day date(today);
    const int year = int{date.year()} - 2011;
    const unsigned month{date.month()};
    const unsigned weekday = chrono::weekday(today).c_encoding();
    const bool holiday = weekday == 1 && random.next() < 0.2;
    const bool working = !holiday && weekday % 6 != 0;
    const double warmth =
        0.48 - 0.27 * std::cos(2 * std::numbers::pi * (day - 15) / 365) + noise(0.08);
    const double gloom = random.next();
    for (int hour = 0; hour < 24; ++hour) {
      const double clouds = gloom + noise(0.2);
      const int weather = clouds < 0.65 ? 1 : clouds < 0.92 ? 2 : clouds < 1.12 ? 3 : 4;
      const double temp = warmth + 0.1 * peak(hour, 15, 5) + noise(0.02);
      const double feels = temp * 0.92 + noise(0.03);
      const double humidity = 0.45 + 0.35 * gloom + noise(0.15);
      const double wind = 0.2 + noise(0.18);
      const double mean = demand(hour, working) * (0.25 + 1.2 * temp) * (0.8 + 0.45 * year) *
                          (1.2 - 0.22 * weather);
      const int count = 1 + static_cast<int>(mean * (1 + noise(0.3)));
      const int casual = count / (working ? 8 : 3);
      text += fmt::format(
          "{},{}-{:02}-{:02},{},{},{},{},{:d},{},{:d},{},{:.2f},{:.4f},{:.2f},{:.4f},{},{},{}\n",
          24 * day + hour + 1, int{date.year()}, month, unsigned{date.day()}, (month + 2) / 3, year,
          month, hour, holiday, weekday, working, weather, temp, feels, humidity, wind, casual,
          count - casual, count);
    }
  }
  return text;
}

}  // namespace bike
