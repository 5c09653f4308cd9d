#include <numeric>

#include "server/datasets/table_slice.h"
#include "server/engine/core/random.h"
#include "tests/server/datasets/dataset_test.h"

namespace akin {
namespace {

class SliceTest : public DatasetTest {
 protected:
  // Random slices, and slices of those, have the cells that the table has at their places.
  static void ExpectSlicesMatch(const TablePointer& whole) {
    Random random(3);
    for (int trial = 0; trial < 40; ++trial) {
      std::vector<int> columns;
      for (int column = 0; column < std::ssize(whole->columns()); ++column) {
        if (random.Below(4) > 0) columns.push_back(column);
      }
      TablePointer slice = whole;
      RowIndex first = 0;
      for (int depth = 0; depth < 2; ++depth) {
        RowRange rows{random.Below(slice->rows())};
        rows.count = 1 + random.Below(slice->rows() - rows.first);
        const auto bytes = std::make_shared<std::string>();
        Must(WriteSlice(*slice, columns, rows, AppendingTo(*bytes)));
        slice = ReadSlice(whole->shared_dataset(), *bytes, bytes);
        first += rows.first;
        ASSERT_EQ(slice->rows(), rows.count);
        for (int column = 0; column < std::ssize(whole->columns()); ++column) {
          ASSERT_EQ(slice->ReadStrings(column, {0, rows.count}), std::ranges::count(columns, column) > 0
                                                                     ? whole->ReadStrings(column, {first, rows.count})
                                                                     : std::vector<std::string>(rows.count));
        }
      }
    }
  }
};

TEST_F(SliceTest, KeepsCellsOfEveryTypeAcrossAppendedParts) {
  const auto rows = [](int first, int count) {
    std::string csv = "count,price,day,note,vector\n";
    for (int row = first; row < first + count; ++row) {
      const std::string price = row % 7 == 0 ? "NA" : fmt::format("{:.{}f}", row / 3.0, row % 4);
      csv += fmt::format("{},{},2024-01-{:02},{} words,\"[{}, 0.5]\"\n", row * row, price, 1 + (row % 28),
                         std::string(row % 9, 'x'), row);
    }
    return csv;
  };
  const std::string name = Must(Upload(rows(0, 61))).name();
  Must(Upload(rows(61, 3), fmt::format("append_to: '{}'", name)));
  ExpectSlicesMatch(Read(rows(64, 45), fmt::format("append_to: '{}'", name)));
}

TEST_F(SliceTest, KeepsSparseRowsAndMatricesThatLieAsUploaded) {
  std::string sparse;
  for (int row = 0; row < 70; ++row) {
    sparse += row % 5 == 0 ? "1\n" : fmt::format("2 {}:1.5 {}:{}\n", 1 + (row % 3), 200 + row, row);
  }
  ExpectSlicesMatch(Read(sparse, Options("format: FILE_FORMAT_SVMLIGHT")));
  std::vector<float> values(150);
  std::iota(values.begin(), values.end(), 0.25F);
  ExpectSlicesMatch(Read(Npy("<f4", "(50, 3)", RawBytes(values))));
}

}  // namespace
}  // namespace akin
