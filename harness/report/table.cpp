#include "report/table.h"

#include <algorithm>

#include "base/text.h"

namespace podium {
namespace {

std::string one_line(const std::string& text) {
  return replace_all(replace_all(printable(text), "\n", " "), "\t", " ");
}

std::string csv_cell(std::string text, Table::Align align) {
  // A spreadsheet would run a cell that starts like a formula.
  const size_t start = text.find_first_not_of(' ');
  if (align == Table::kText && start != std::string::npos && text.find_first_of("=+-@") == start) {
    text.insert(0, "'");
  }
  if (text.find_first_of(",\";") == std::string::npos) return text;
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

}  // namespace

std::string markdown_text(const std::string& text) {
  constexpr std::string_view kMarkUp = "\\`*_[]<>|&~#!$@:";
  std::string escaped;
  for (const char c : one_line(text)) {
    if (kMarkUp.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

void Table::add(std::vector<std::string> row) {
  row.resize(columns_.size());
  std::ranges::transform(row, row.begin(), one_line);
  rows_.push_back(std::move(row));
}

std::vector<std::vector<std::string>> Table::with_titles() const {
  std::vector<std::vector<std::string>> lines(1);
  for (const Column& column : columns_) lines[0].push_back(one_line(column.title));
  lines.insert(lines.end(), rows_.begin(), rows_.end());
  return lines;
}

std::string Table::terminal() const {
  const auto lines = with_titles();
  std::vector<size_t> widths(columns_.size());
  for (const auto& line : lines) {
    for (size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], character_count(line[i]));
  }
  std::string text;
  for (const auto& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - character_count(line[i]), ' ');
      text += "  " + (columns_[i].align == kNumber ? padding + line[i] : line[i] + padding);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string Table::csv() const {
  std::string text;
  for (auto& line : with_titles()) {
    for (size_t i = 0; i < line.size(); ++i) line[i] = csv_cell(line[i], columns_[i].align);
    text += join(line, ",") + "\n";
  }
  return text;
}

std::string Table::markdown() const {
  auto lines = with_titles();
  for (auto& line : lines) std::ranges::transform(line, line.begin(), markdown_text);
  auto& rule = *lines.emplace(lines.begin() + 1);
  for (const Column& column : columns_) rule.emplace_back(column.align == kNumber ? "---:" : "---");
  std::string text;
  for (const auto& line : lines) text += "| " + join(line, " | ") + " |\n";
  return text;
}

}  // namespace podium
