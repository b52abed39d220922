// A table of text, written for a terminal, as CSV or as Markdown. Cells stay text in all three.
#pragma once

#include <string>
#include <vector>

namespace podium {

class Table {
 public:
  enum Align { kText, kNumber };
  struct Column {
    std::string title;
    Align align = kText;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void add(std::vector<std::string> row);
  bool empty() const { return rows_.empty(); }

  std::string terminal() const;
  std::string csv() const;
  std::string markdown() const;

 private:
  std::vector<std::vector<std::string>> with_titles() const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

// One line, with a backslash before everything that Markdown or HTML could read as mark-up.
std::string markdown_text(const std::string& text);

}  // namespace podium
