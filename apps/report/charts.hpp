#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

/// SVG charts, each a figure for `Page::charts`.
namespace iskra::report {

struct Labels {
  std::string title;
  std::string x;
  std::string y;
};

std::string histogramChart(const Labels& labels, const std::vector<double>& edges,
                           const std::vector<std::int64_t>& counts);

/// One value for each setting, evenly spaced, with the lowest marked. NaN leaves a gap.
std::string sweepChart(const Labels& labels, const std::vector<std::string>& settings,
                       const std::vector<double>& values);

/// A curve through points of the unit square, with the diagonal for comparison.
std::string rocChart(const std::string& title, const std::vector<std::array<double, 2>>& points);

/// A horizontal bar for each name.
std::string barChart(const std::string& title, const std::vector<std::string>& names,
                     const std::vector<double>& values);

}  // namespace iskra::report
