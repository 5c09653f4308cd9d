#include "storage/database.h"

#include <gtest/gtest.h>

#include <array>
#include <thread>

#include "tests/support/scratch_directory.h"
#include "tests/support/status.h"

namespace akin {
namespace {

constexpr std::array<std::string_view, 2> kSteps = {"CREATE TABLE t (n INTEGER UNIQUE)",
                                                    "ALTER TABLE t ADD COLUMN note TEXT DEFAULT 'old'"};

class DatabaseTest : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<Database>> Open(std::span<const std::string_view> steps) {
    return Database::Open(scratch_.path() / "test.db", steps);
  }
  static std::int64_t Ask(Database& database, std::string_view query) {
    return Must(database.Read([&](Connection& sql) { return sql.Integer(query); }));
  }
  static absl::Status Add(Database& database, int n) {
    return database.Write([&](Connection& sql) { return sql.Execute("INSERT INTO t (n) VALUES (?)", {n}); });
  }

  ScratchDirectory scratch_;
};

TEST_F(DatabaseTest, WritesAreFullySyncedToAWriteAheadLog) {
  const auto database = Must(Open(kSteps));
  constexpr int kFull = 2;
  EXPECT_EQ(Must(database->Write([](Connection& sql) { return sql.Integer("PRAGMA synchronous"); })), kFull);
  EXPECT_EQ(Ask(*database, "SELECT journal_mode = 'wal' FROM pragma_journal_mode"), 1);
}

TEST_F(DatabaseTest, MigrationKeepsRowsAndRunsOnce) {
  Must(Add(*Must(Open(std::span(kSteps).first(1))), 7));
  Must(Open(kSteps));
  EXPECT_EQ(Ask(*Must(Open(kSteps)), "SELECT n FROM t WHERE note = 'old'"), 7);
}

TEST_F(DatabaseTest, FailedMigrationChangesNothing) {
  const std::array<std::string_view, 2> broken = {kSteps[0], "DROP TABLE t; NOT SQL"};
  EXPECT_THAT(Open(broken), FailsWith(absl::StatusCode::kInternal, "syntax"));
  Must(Add(*Must(Open(kSteps)), 1));
}

TEST_F(DatabaseTest, FileFromALaterVersionIsRefused) {
  Must(Open(kSteps));
  EXPECT_THAT(Open(std::span(kSteps).first(1)), FailsWith(absl::StatusCode::kFailedPrecondition, "newer Akin"));
}

TEST_F(DatabaseTest, FailedWriteSparesThoseThatShareItsCommit) {
  const auto database = Must(Open(kSteps));
  std::vector<std::jthread> writers;
  writers.reserve(8);
  for (int writer = 0; writer < 8; ++writer) {
    writers.emplace_back([&, writer] {
      for (int n = writer; n < 200; n += 8) {
        const absl::Status status = database->Write([&](Connection& sql) -> absl::Status {
          RETURN_IF_ERROR(sql.Execute("INSERT INTO t (n) VALUES (?)", {n}));
          return n % 3 == 0 ? absl::AbortedError("changed my mind") : absl::OkStatus();
        });
        EXPECT_EQ(status.ok(), n % 3 != 0);
      }
    });
  }
  writers.clear();
  EXPECT_EQ(Ask(*database, "SELECT count(*) FROM t"), 133);
  EXPECT_EQ(Ask(*database, "SELECT count(*) FROM t WHERE n % 3 = 0"), 0);
}

TEST_F(DatabaseTest, FullDatabaseFailsTheWriteAndRecovers) {
  const auto database = Must(Open(kSteps));
  const std::string large(1 << 20, 'x');
  EXPECT_THAT(database->Write([&](Connection& sql) -> absl::Status {
    RETURN_IF_ERROR(sql.Execute("PRAGMA max_page_count = 10"));
    return sql.Execute("INSERT INTO t VALUES (1, ?)", {large});
  }),
              FailsWith(absl::StatusCode::kResourceExhausted, "full"));
  Must(Add(*database, 1));
}

TEST_F(DatabaseTest, WriteThatThrowsDoesNotBlockLaterOnes) {
  const auto database = Must(Open(kSteps));
  EXPECT_THAT(database->Write([](Connection&) -> absl::Status { throw std::runtime_error("broken"); }),
              FailsWith(absl::StatusCode::kInternal, "broken"));
  Must(Add(*database, 1));
}

}  // namespace
}  // namespace akin
