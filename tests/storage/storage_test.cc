#include "storage/storage.h"

#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/scratch_directory.h"
#include "tests/support/status.h"

namespace akin {
namespace {

class StorageTest : public testing::Test {
 protected:
  std::filesystem::path Root() const { return scratch_.path() / "made" / "here"; }
  std::ptrdiff_t CountFiles() const { return std::distance(std::filesystem::directory_iterator(Root() / "files"), {}); }

  ScratchDirectory scratch_;
  std::unique_ptr<Storage> storage_ = Must(Storage::Open(Root()));
};

TEST_F(StorageTest, SecondOwnerIsRefused) {
  EXPECT_THAT(Storage::Open(Root()), FailsWith(absl::StatusCode::kFailedPrecondition, "Another akin-server"));
}

TEST_F(StorageTest, FileComesBackAsWritten) {
  for (const std::string& bytes : {std::string(), std::string("a\0b", 3), std::string(20 << 20, 'x')}) {
    EXPECT_TRUE(Must(storage_->files().Map(Must(storage_->files().Write(bytes))))->bytes() == bytes);
  }
}

TEST_F(StorageTest, DamagedOrMissingFileIsNeverServed) {
  const std::string name = Must(storage_->files().Write("some bytes"));
  std::ofstream(Root() / "files" / name) << "same bytes";
  EXPECT_THAT(storage_->files().Map(name), FailsWith(absl::StatusCode::kDataLoss, "damaged"));
  storage_->files().Remove(name);
  EXPECT_THAT(storage_->files().Map(name), FailsWith(absl::StatusCode::kDataLoss, "missing"));
}

TEST_F(StorageTest, UncommittedFileGoesWithItsWriter) {
  Must(Must(storage_->files().Create())->Append("half"));
  EXPECT_EQ(CountFiles(), 0);
}

TEST_F(StorageTest, RemovalWaitsForTheLastBackup) {
  std::shared_ptr<void> first = storage_->files().DeferRemovals();
  storage_->files().Remove(Must(storage_->files().Write("being copied")));
  std::shared_ptr<void> second = storage_->files().DeferRemovals();
  first.reset();
  EXPECT_EQ(CountFiles(), 1);
  second.reset();
  EXPECT_EQ(CountFiles(), 0);
}

TEST_F(StorageTest, OrphansAreSweptAtStart) {
  Must(storage_->files().Write("never adopted"));
  storage_.reset();
  storage_ = Must(Storage::Open(Root()));
  EXPECT_EQ(CountFiles(), 0);
}

TEST_F(StorageTest, FilesAreNotSweptWhenTheDatabaseIsMissing) {
  Must(storage_->files().Write("somebody's"));
  storage_.reset();
  std::filesystem::remove(Root() / "akin.db");
  EXPECT_THAT(Storage::Open(Root()), FailsWith(absl::StatusCode::kFailedPrecondition, "akin.db is missing"));
  EXPECT_EQ(CountFiles(), 1);
}

TEST_F(StorageTest, FilesAreNotSweptWhenTheDatabaseIsEmptyOrDamaged) {
  Must(storage_->files().Write("somebody's"));
  storage_.reset();
  const std::filesystem::path database = Root() / "akin.db";
  std::fstream(database, std::ios::in | std::ios::out).seekp(3 * 4096L) << std::string(4096, 'x');
  EXPECT_THAT(Storage::Open(Root()), FailsWith(absl::StatusCode::kDataLoss, "akin.db is damaged"));
  std::ofstream(database) << std::string(4096, 'x');
  EXPECT_THAT(Storage::Open(Root()), FailsWith(absl::StatusCode::kDataLoss, "akin.db is damaged"));
  std::filesystem::resize_file(database, 0);
  EXPECT_THAT(Storage::Open(Root()), FailsWith(absl::StatusCode::kFailedPrecondition, "empty"));
  EXPECT_EQ(CountFiles(), 1);
}

TEST_F(StorageTest, DeletedRowsGoBackToTheDisk) {
  Must(storage_->database().Write(
      [](Connection& sql) { return sql.ExecuteScript("CREATE TABLE big AS SELECT zeroblob(5000000) AS bytes"); }));
  Must(storage_->database().Write([](Connection& sql) { return sql.Execute("DELETE FROM big"); }));
  storage_.reset();
  EXPECT_LT(file_size(Root() / "akin.db"), 1'000'000);
}

}  // namespace
}  // namespace akin
