#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace iskra::report {

/// Text with every character that HTML or SVG could read as markup escaped.
std::string escape(std::string_view text);

/// A number for people: `digits` significant digits, and "undefined" for NaN.
std::string number(double value, int digits = 4);

/// At most `bytes` of a text, with "..." where it was cut.
std::string shortened(std::string text, std::size_t bytes);

/// The first row is the header.
using Table = std::vector<std::vector<std::string>>;

/// A table in aligned columns, for a terminal.
std::string toText(const Table& table);

/// Every page has this near its start.
inline constexpr std::string_view kPageMarker = R"(<meta name="generator" content="Iskra">)";

/// One self-contained HTML page. Everything passed as text stays text.
class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void notice(std::string_view text);
  void table(const Table& rows);
  /// Shown as it is, in a fixed-width font.
  void listing(std::string_view text);
  /// Side by side where the window is wide enough.
  void charts(const std::vector<std::string>& figures);

  std::string html() const;

 private:
  std::string title_;
  std::string body_;
};

}  // namespace iskra::report
