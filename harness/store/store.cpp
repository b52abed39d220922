#include "store/store.h"

#include <array>

#include "base/error.h"

namespace podium {
namespace {

// Step i takes a store from version i to i + 1. Steps are appended, never edited.
constexpr std::array kMigrations = {R"sql(
  CREATE TABLE source_files (
    entry_hash TEXT NOT NULL,
    path TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (entry_hash, path)
  );
  CREATE TABLE submissions (
    id INTEGER PRIMARY KEY,
    problem TEXT NOT NULL,
    user TEXT NOT NULL,
    name TEXT NOT NULL,
    entry_hash TEXT NOT NULL,
    verdict TEXT NOT NULL,
    rankable INTEGER NOT NULL,
    report TEXT NOT NULL
  );
  CREATE INDEX submissions_by_problem ON submissions (problem, rankable);
)sql"};

const fs::path& with_folder(const fs::path& file) {
  create_folder(file.parent_path());
  return file;
}

size_t version_of(const Database& database) {
  Statement query(database, "PRAGMA user_version");
  query.step();
  return query.number(0);
}

}  // namespace

Store::Store(const fs::path& file) : database_(with_folder(file)) {
  if (version_of(database_) == kMigrations.size()) return;
  Transaction transaction(database_);
  const size_t version = version_of(database_);  // Again, now that no one else can change it.
  if (version > kMigrations.size()) {
    throw JudgeError("the store {} has version {}, and this podium reads up to {}; update podium",
                     file.string(), version, kMigrations.size());
  }
  for (size_t step = version; step < kMigrations.size(); ++step)
    database_.execute(kMigrations[step]);
  database_.execute(fmt::format("PRAGMA user_version = {}", kMigrations.size()).c_str());
  transaction.commit();
}

void Store::add(const Report& report, const Files& source) {
  Transaction transaction(database_);
  for (const auto& [path, content] : source) {
    Statement(database_, "INSERT OR IGNORE INTO source_files VALUES (?, ?, ?)")
        .bind(report.entry_hash)
        .bind(path)
        .bind_bytes(content)
        .step();
  }
  Statement(database_, "INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")
      .bind(report.problem)
      .bind(report.user)
      .bind(report.name)
      .bind(report.entry_hash)
      .bind(to_string(report.verdict))
      .bind(report.can_be_ranked() ? 1 : 0)
      .bind(report_text(report))
      .step();
  transaction.commit();
}

std::vector<Report> Store::rankable(const std::string& problem) const {
  Statement query(
      database_,
      "SELECT report FROM submissions WHERE rankable AND ?1 IN ('', problem) ORDER BY id");
  query.bind(problem);
  std::vector<Report> reports;
  while (query.step()) reports.push_back(parse_report(query.text(0)));
  return reports;
}

Store::Files Store::source(const std::string& entry_hash) const {
  Statement query(database_, "SELECT path, content FROM source_files WHERE entry_hash = ?");
  query.bind(entry_hash);
  Files files;
  while (query.step()) files[query.text(0)] = query.text(1);
  return files;
}

}  // namespace podium
