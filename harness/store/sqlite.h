// A thin owner of a SQLite connection and its statements. Values only ever travel as parameters.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace podium {

class Database {
 public:
  explicit Database(const fs::path& file);

  void execute(const char* sql) const;
  [[noreturn]] void fail() const;

  sqlite3* handle() const { return handle_.get(); }

 private:
  fs::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

class Statement {
 public:
  Statement(const Database& database, const char* sql);

  // Each binds the next parameter.
  Statement& bind(std::string_view text);
  Statement& bind(int64_t number);
  Statement& bind_bytes(std::string_view bytes);

  bool step();  // True while there is a row.
  std::string text(int column) const;
  int64_t number(int column) const;

 private:
  Statement& require_ok(int status);

  const Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int bound_ = 0;
};

// Takes the write lock at once, and rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(const Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();
  void commit();

 private:
  const Database& database_;
};

}  // namespace podium
