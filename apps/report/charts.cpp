#include "report/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/page.hpp"

namespace iskra::report {
namespace {

constexpr double kWidth = 360;
constexpr double kHeight = 236;
constexpr double kLeft = 58;
constexpr double kRight = kWidth - 14;
constexpr double kTop = 12;
constexpr double kBottom = kHeight - 40;

/// A range of values, widened to round ticks.
struct Axis {
  Axis(double least, double greatest) {
    constexpr double kTicks = 5;
    const double span = greatest > least ? greatest - least : std::max(1.0, std::abs(least));
    const double power = std::pow(10, std::floor(std::log10(span / kTicks)));
    const double ratio = span / kTicks / power;
    step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    first = std::floor(least / step);
    steps = std::max(1, static_cast<int>(std::ceil(greatest / step - first)));
  }

  double tick(int index) const { return (first + index) * step; }
  double share(double value) const { return (value / step - first) / steps; }

  double step;
  double first;
  int steps;
};

double across(double share) { return kLeft + share * (kRight - kLeft); }

std::string figureOf(std::string_view title, double height, std::string_view svg) {
  return fmt::format(
      "<figure><figcaption>{0}</figcaption><svg viewBox=\"0 0 {1} {2}\" role=\"img\" "
      "aria-label=\"{0}\">\n{3}</svg></figure>\n",
      escape(title), kWidth, height, svg);
}

class Plot {
 public:
  Plot(const Labels& labels, Axis y) : labels_(labels), y_(y) {
    for (int i = 0; i <= y_.steps; ++i) {
      add(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", kLeft, up(y_.tick(i)), kRight);
      text(kLeft - 6, up(y_.tick(i)) + 4, "end", number(y_.tick(i)));
    }
    text(across(0.5), kHeight - 6, "middle", labels.x);
    add(R"svg(<text transform="rotate(-90)" x="{}" y="11" text-anchor="middle">{}</text>)svg",
        -(kTop + kBottom) / 2, escape(labels.y));
  }

  double up(double value) const { return kBottom - y_.share(value) * (kBottom - kTop); }

  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    svg_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  void text(double x, double y, std::string_view anchor, std::string_view content) {
    add(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, escape(content));
  }

  void xTick(double x, std::string_view content) { text(x, kBottom + 16, "middle", content); }

  void xTicks(const Axis& x) {
    for (int i = 0; i <= x.steps; ++i) xTick(across(x.share(x.tick(i))), number(x.tick(i)));
  }

  std::string figure() const { return figureOf(labels_.title, kHeight, svg_); }

 private:
  Labels labels_;
  Axis y_;
  std::string svg_;
};

}  // namespace

std::string histogramChart(const Labels& labels, const std::vector<double>& edges,
                           const std::vector<std::int64_t>& counts) {
  Plot plot(labels, Axis(0, static_cast<double>(std::ranges::max(counts))));
  const Axis x(edges.front(), edges.back());
  plot.xTicks(x);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double left = across(x.share(edges[i]));
    const double top = plot.up(static_cast<double>(counts[i]));
    plot.add(
        R"(<rect class="bar" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{} to {}: {}</title></rect>)",
        left, top, std::max(1.0, across(x.share(edges[i + 1])) - left - 1), kBottom - top,
        number(edges[i]), number(edges[i + 1]), counts[i]);
  }
  return plot.figure();
}

std::string sweepChart(const Labels& labels, const std::vector<std::string>& settings,
                       const std::vector<double>& values) {
  std::vector<double> finite;
  std::ranges::copy_if(values, std::back_inserter(finite),
                       [](double y) { return std::isfinite(y); });
  if (finite.empty()) finite.push_back(0);
  const auto [least, greatest] = std::ranges::minmax(finite);
  Plot plot(labels, Axis(least, greatest));
  const auto xOf = [&](std::size_t i) {
    return across((static_cast<double>(i) + 0.5) / static_cast<double>(values.size()));
  };
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (!std::isfinite(values[i - 1] + values[i])) continue;
    plot.add(R"(<path class="curve" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", xOf(i - 1),
             plot.up(values[i - 1]), xOf(i), plot.up(values[i]));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    plot.xTick(xOf(i), settings[i]);
    if (!std::isfinite(values[i])) {
      plot.text(xOf(i), (kTop + kBottom) / 2, "middle", "undefined");
      continue;
    }
    plot.add(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="4"><title>{}</title></circle>)",
             values[i] == least ? "best" : "dot", xOf(i), plot.up(values[i]), number(values[i], 6));
  }
  return plot.figure();
}

std::string rocChart(const std::string& title, const std::vector<std::array<double, 2>>& points) {
  const Axis unit(0, 1);
  Plot plot({title, "False positive rate", "True positive rate"}, unit);
  plot.xTicks(unit);
  plot.add(R"(<path class="grid" d="M{} {}L{} {}"/>)", kLeft, kBottom, kRight, kTop);
  std::string path;
  for (const auto& [x, y] : points)
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', across(x), plot.up(y));
  plot.add(R"(<path class="curve" d="{}"/>)", path);
  return plot.figure();
}

std::string barChart(const std::string& title, const std::vector<std::string>& names,
                     const std::vector<double>& values) {
  constexpr double kRow = 20;
  constexpr double kStart = 190;
  constexpr double kLongest = 120;
  std::string svg;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const double top = kRow * static_cast<double>(i) + 6;
    const double length = values[i] > 0 ? kLongest * values[i] / std::ranges::max(values) : 0;
    svg += fmt::format(
        R"(<text x="{}" y="{}" text-anchor="end">{}</text><rect class="bar" x="{}" y="{}" width="{:.1f}" height="14"/><text x="{:.1f}" y="{}">{}</text>)"
        "\n",
        kStart - 6, top + 11, escape(shortened(names[i], 26)), kStart, top, length,
        kStart + length + 5, top + 11, number(values[i], 3));
  }
  return figureOf(title, kRow * static_cast<double>(names.size()) + 10, svg);
}

}  // namespace iskra::report
