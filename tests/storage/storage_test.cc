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

}  // namespace
}  // namespace akin
