#include "store/sqlite.h"

#include <sqlite3.h>

#include "base/error.h"

namespace podium {

Database::Database(const fs::path& file) : file_(file), handle_(nullptr, sqlite3_close_v2) {
  constexpr int kBusyMilliseconds = 60'000;
  sqlite3* opened = nullptr;
  const int status = sqlite3_open(file.c_str(), &opened);
  handle_.reset(opened);
  if (status != SQLITE_OK) fail();
  sqlite3_busy_timeout(handle(), kBusyMilliseconds);
}

void Database::execute(const char* sql) const {
  if (sqlite3_exec(handle(), sql, nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

void Database::fail() const {
  throw JudgeError("the store {} cannot be used: {}", file_.string(), sqlite3_errmsg(handle()));
}

Statement::Statement(const Database& database, const char* sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  require_ok(sqlite3_prepare_v2(database.handle(), sql, -1, &prepared, nullptr));
  handle_.reset(prepared);
}

Statement& Statement::bind(std::string_view text) {
  return require_ok(sqlite3_bind_text64(handle_.get(), ++bound_, text.empty() ? "" : text.data(),
                                        text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

Statement& Statement::bind(int64_t number) {
  return require_ok(sqlite3_bind_int64(handle_.get(), ++bound_, number));
}

Statement& Statement::bind_bytes(std::string_view bytes) {
  return require_ok(sqlite3_bind_blob64(handle_.get(), ++bound_, bytes.empty() ? "" : bytes.data(),
                                        bytes.size(), SQLITE_TRANSIENT));
}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_.fail();
  return status == SQLITE_ROW;
}

std::string Statement::text(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return data == nullptr ? "" : std::string(data, sqlite3_column_bytes(handle_.get(), column));
}

int64_t Statement::number(int column) const { return sqlite3_column_int64(handle_.get(), column); }

Statement& Statement::require_ok(int status) {
  if (status != SQLITE_OK) database_.fail();
  return *this;
}

Transaction::Transaction(const Database& database) : database_(database) {
  database_.execute("BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  if (sqlite3_get_autocommit(database_.handle()) == 0) {
    sqlite3_exec(database_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void Transaction::commit() { database_.execute("COMMIT"); }

}  // namespace podium
