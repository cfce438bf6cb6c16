#include "report/page.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "iskra/base/error.hpp"

namespace iskra::report {
namespace {

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --ink: #1c2430; --soft: #5b6675; --line: #dde2e8;
  --paper: #fff; --accent: #1f6fb5; --mark: #d9531e; --notice: #fff4dc; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6eaf0; --soft: #9aa6b5; --line: #343c48;
  --paper: #161b22; --accent: #5aa9ef; --mark: #ff8a54; --notice: #3a3118; } }
body { margin: 0 auto; max-width: 68rem; padding: 1rem 1.25rem 3rem; color: var(--ink);
  background: var(--paper); font: 16px/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
h2 { margin: 2.2rem 0 .4rem; } p { max-width: 48rem; color: var(--soft); }
.notice { background: var(--notice); color: var(--ink); padding: .6rem .9rem; border-radius: 6px; }
.scroll { overflow-x: auto; margin-bottom: 1rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; border-bottom: 1px solid var(--line); text-align: right; }
td + td { white-space: nowrap; }
th:first-child, td:first-child { text-align: left; padding-left: 0; }
.charts { display: grid; gap: 1.2rem; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); }
figure { margin: 0; } figcaption { font-weight: 600; font-size: .95rem; }
svg { width: 100%; height: auto; } svg text { fill: var(--soft); font-size: 11px; }
.grid { stroke: var(--line); } .bar, .dot { fill: var(--accent); } .best { fill: var(--mark); }
.curve { fill: none; stroke: var(--accent); stroke-width: 2; }
)";

/// In characters, which is right for most scripts.
std::size_t widthOf(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char next : printable(text)) {
    if (std::string_view("&<>\"'").find(next) == std::string_view::npos) {
      escaped += next;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(next));
    }
  }
  return escaped;
}

std::string number(double value, int digits) {
  if (std::isnan(value)) return "undefined";
  const bool whole = std::abs(value) >= std::pow(10, digits) - 1 && std::abs(value) < 1e12;
  return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.{}g}", value, digits);
}

std::string shortened(std::string text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  std::size_t end = bytes - 3;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "...";
}

std::string toText(const Table& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], widthOf(printable(row[i])));
  }
  std::string text;
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - widthOf(cell), ' ');
      text += fmt::format("  {}{}", i == 0 ? cell : padding, i == 0 ? padding : cell);
    }
    text += '\n';
  }
  return text;
}

void Page::heading(std::string_view text) { body_ += fmt::format("<h2>{}</h2>\n", escape(text)); }

void Page::paragraph(std::string_view text) { body_ += fmt::format("<p>{}</p>\n", escape(text)); }

void Page::notice(std::string_view text) {
  body_ += fmt::format("<p class=\"notice\">{}</p>\n", escape(text));
}

void Page::table(const Table& rows) {
  body_ += "<div class=\"scroll\"><table>\n";
  for (const auto& row : rows) {
    body_ += "<tr>";
    for (const std::string& cell : row) {
      body_ += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escape(cell));
    }
    body_ += "</tr>\n";
  }
  body_ += "</table></div>\n";
}

void Page::listing(std::string_view text) {
  body_ += "<pre class=\"scroll\">";
  for (const auto line : std::views::split(text, '\n'))
    body_ += escape({line.begin(), line.end()}) + '\n';
  body_ += "</pre>\n";
}

void Page::charts(const std::vector<std::string>& figures) {
  body_ += "<div class=\"charts\">\n";
  for (const std::string& figure : figures) body_ += figure;
  body_ += "</div>\n";
}

std::string Page::html() const {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n{3}\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n</head>\n<body>\n<h1>{0}</h1>\n{2}</body>\n</"
      "html>\n",
      escape(title_), kStyle, body_, kPageMarker);
}

}  // namespace iskra::report
