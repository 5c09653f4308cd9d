#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace akin {

// The ways to write that a value is missing.
class MissingSpellings {
 public:
  MissingSpellings() = default;
  // `added` count besides the usual ones.
  explicit MissingSpellings(std::vector<std::string> added);

  // In a column of words, where "None" or "-" may well be meant.
  bool AmongWords(std::string_view text) const;
  // In a column of numbers, dates or embeddings.
  bool AmongValues(std::string_view text) const;
  // Whether the user named this number, as with -999.
  bool IsCode(double number) const { return std::ranges::find(codes_, number) != codes_.end(); }
  bool has_codes() const { return !codes_.empty(); }

 private:
  std::vector<std::string> added_;
  std::vector<double> codes_;
};

}  // namespace akin
