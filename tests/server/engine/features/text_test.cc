#include "server/engine/features/corpus.h"
#include "server/engine/features/words.h"
#include "tests/server/engine/features/tables.h"

namespace akin {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> WordsOf(std::string_view text) {
  std::vector<std::string> words;
  ForEachWord(text, [&](std::string_view word) { words.emplace_back(word); });
  return words;
}

TEST(Words, AreRunsOfTwoOrMoreLettersAndDigits) {
  EXPECT_THAT(WordsOf("A B2B-sale, isn't_it? 42"), ElementsAre("b2b", "sale", "isn", "it", "42"));
  EXPECT_THAT(WordsOf("“quoted”—dash😀face\u00a0isn’t"), ElementsAre("quoted", "dash", "face", "isn"));
}

TEST(Words, DoNotDependOnCaseOrOnHowLettersAreComposed) {
  EXPECT_THAT(WordsOf("CAFÉ cafe\u0301 Straße ＡＢＣ ﬁn МИР"),
              ElementsAre("café", "café", "strasse", "abc", "fin", "мир"));
  EXPECT_THAT(WordsOf("हिन्दी भाषा 한국어 단어"), ElementsAre("हिन्दी", "भाषा", "한국어", "단어"));
}

TEST(Words, AreFoundInScriptsWithoutSpaces) {
  EXPECT_THAT(WordsOf("我喜欢足球。"), ElementsAre("我", "喜欢", "足球"));
  EXPECT_THAT(WordsOf("東京でラーメンを食べる"), testing::IsSupersetOf({"東京", "ラーメン"}));
  EXPECT_THAT(WordsOf("ฉันชอบฟุตบอล"), Contains("ฟุตบอล"));
  EXPECT_THAT(WordsOf("iPhone手机"), ElementsAre("iphone", "手机"));
}

TEST(Words, AreTheSameInAsciiAsInItsFullWidthForm) {
  Random random(1);
  std::string ascii;
  std::string wide;
  for (int i = 0; i < 5000; ++i) {
    const int letter = '!' + static_cast<int>(random.Below(94));
    const int code = 0xFF01 + letter - '!';
    ascii += static_cast<char>(letter);
    wide += {'\xEF', static_cast<char>(0x80 | ((code >> 6) & 0x3F)), static_cast<char>(0x80 | (code & 0x3F))};
  }
  EXPECT_GT(WordsOf(ascii).size(), 500);
  EXPECT_EQ(WordsOf(ascii), WordsOf(wide));
}

TEST(Words, EndAtBytesThatAreNotUtf8) {
  EXPECT_THAT(WordsOf(std::string("ab\xff"
                                  "cd\0ef\xe4",
                                  9)),
              ElementsAre("ab", "cd", "ef"));
}

TEST(Vocabulary, TellsApartTermsThatDifferInOneByteOrInLength) {
  std::vector<std::string> terms;
  for (int size = 0; size < 20; ++size) {
    terms.emplace_back(size, '\0');
    for (int at = 0; at < size; ++at) terms.emplace_back(size, '\0')[at] = '\xff';
  }
  const Vocabulary vocabulary(terms);
  for (int i = 0; i < std::ssize(terms); ++i) EXPECT_EQ(vocabulary.Find(terms[i]), i);
  EXPECT_EQ(vocabulary.Find("other"), -1);
}

TEST(Corpus, NumbersTermsByFirstAppearanceAcrossBlocks) {
  std::vector<std::string> cells(5000);
  for (int row = 0; row < 5000; ++row) cells[row] = "same word" + std::to_string(row / 3);
  const auto table = StringTable(cells, ColumnType::kText);
  const Corpus corpus = ReadWords(5000, [&](RowRange range) { return table->ReadStrings(0, range); }, {}, akin::Run());
  for (int row = 0; row < 5000; ++row) {
    ASSERT_THAT(std::vector(corpus.Row(row).begin(), corpus.Row(row).end()), ElementsAre(0, 1 + (row / 3)));
  }
}

TEST(Text, TfidfMatchesScikitLearn) {
  const auto table =
      StringTable({"The cat saw the cat and a dog", "dog bites DOG, dog bites man", "man and cat"}, ColumnType::kText);
  const FittedFeatures fitted = Fit(table, {.text_dimensions = 0});
  EXPECT_TRUE(fitted.points->sparse());
  EXPECT_THAT(fitted.features->Names(), ElementsAre("x=cat", "x=dog", "x=man"));
  // TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words=["the", "and"]).
  const Matrix expected{{0.861037, 0.50854232, 0}, {0, 0.90275015, 0.43016528}, {0.70710678, 0, 0.70710678}};
  EXPECT_LT(Difference(ValuesOf(*fitted.points), expected), 1e-6);
}

TEST(Text, StopWordsAndVocabularySizeAreTheUsersToChoose) {
  const auto table = StringTable({"the cat dog ox", "the cat dog ox", "the dog"}, ColumnType::kText);
  const FeatureOptions options{
      .text_dimensions = 0, .max_words = 2, .english_stop_words = false, .stop_words = {"DOG"}};
  EXPECT_THAT(Fit(table, options).features->Names(), ElementsAre("x=the", "x=cat"));
}

TEST(Text, EachModelSeparatesTopics) {
  for (const TextModel model : {TextModel::kTfidf, TextModel::kLearnedEmbeddings}) {
    const FittedFeatures fitted =
        Fit(StringTable(TwoTopics(200), ColumnType::kText), {.text_model = model, .text_dimensions = 2});
    const Matrix points = ValuesOf(*fitted.points);
    EXPECT_TRUE(fitted.features->cosine());
    for (int row = 2; row < 200; ++row) {
      EXPECT_NEAR(points.row(row).norm(), 1, 1e-6);
      EXPECT_LT(3 * Distance(points, row, row % 2), Distance(points, row, 1 - (row % 2)));
    }
  }
}

TEST(Text, ATextOfUnknownWordsIsTheOrigin) {
  for (const TextModel model : {TextModel::kTfidf, TextModel::kLearnedEmbeddings}) {
    const FittedFeatures fitted = Fit(StringTable(TwoTopics(50), ColumnType::kText), {.text_model = model});
    EXPECT_EQ(Transformed(*fitted.features, StringTable({"", "the zebra"}, ColumnType::kText)).norm(), 0);
  }
}

TEST(Text, GivenVectorsRelateWordsThatTheCorpusNeverUsed) {
  auto vectors = StringTable({",", "Cat", "kitten", "cat", "bank"}, ColumnType::kId);
  vectors->AddNumbers("vector", Matrix{{1, 1, 1}, {1, 0, 0}, {1, 0, 0.1}, {0, 1, 0}, {0, 1, 0}},
                      ColumnType::kEmbedding);
  const FeatureOptions options{.text_model = TextModel::kWordVectors, .word_vectors = vectors};
  const FittedFeatures fitted = Fit(StringTable({"my cat purrs", "a bank"}, ColumnType::kText), options);
  const auto loaded = Must(LoadFeatures(fitted.features->Save()));
  const Matrix points = Transformed(*loaded, StringTable({"kitten", "cat", "bank"}, ColumnType::kText));
  EXPECT_LT(Distance(points, 0, 1), 0.2);
  EXPECT_NEAR(Distance(points, 1, 2), 2, 1e-6);
  EXPECT_THAT(TryFit(StringTable({"zebra"}, ColumnType::kText), options),
              FailsWith(absl::StatusCode::kInvalidArgument, "none of the words"));
}

Matrix WideCounts() {
  Matrix counts = Matrix::Zero(3, 500);
  counts(0, 7) = counts(1, 300) = 2;
  counts(0, 300) = counts(1, 499) = counts(2, 7) = counts(2, 499) = 1;
  return counts;
}

std::shared_ptr<MemoryTable> SparseTable(const Matrix& dense) {
  auto table = std::make_shared<MemoryTable>();
  table->AddSparse("x", SparseOf(dense), static_cast<int>(dense.cols()));
  return table;
}

TEST(SparseColumns, AreWeightedAsCountsByDefault) {
  const FittedFeatures fitted = Fit(SparseTable(WideCounts()), {.text_dimensions = 0});
  EXPECT_THAT(fitted.features->Names(), ElementsAre("x[7]", "x[300]", "x[499]"));
  EXPECT_LT(Difference(ValuesOf(*fitted.points).row(0), Matrix{{0.861037, 0.50854232, 0}}), 1e-6);
}

TEST(SparseColumns, StaySparseWhenScaled) {
  const FittedFeatures unscaled = Fit(SparseTable(WideCounts()), {.scale = Scale::kNone});
  const FittedFeatures standardized = Fit(SparseTable(WideCounts()), {.scale = Scale::kStandard});
  EXPECT_TRUE(unscaled.points->sparse() && standardized.points->sparse());
  EXPECT_EQ(Difference(ValuesOf(*unscaled.points), WideCounts()), 0);
  EXPECT_NEAR(TotalVariance(ValuesOf(*standardized.points)), 3, 1e-6);
}

TEST(SparseColumns, OfNewRowsMayBeWiderOrDense) {
  Matrix wider = Matrix::Ones(3, 600);
  wider.leftCols(500) = WideCounts();
  for (const Scale scale : {Scale::kAuto, Scale::kMinMax}) {
    const FittedFeatures fitted = Fit(SparseTable(WideCounts()), {.scale = scale});
    EXPECT_EQ(Difference(Transformed(*fitted.features, SparseTable(wider)), ValuesOf(*fitted.points)), 0);
    EXPECT_EQ(Difference(Must(TransformMatrix(*fitted.features, WideCounts())), ValuesOf(*fitted.points)), 0);
  }
}

TEST(SparseColumns, ThatAreNarrowAreMeasurements) {
  EXPECT_THAT(NoteOf(Fit(SparseTable(Matrix{{1, 0}, {0, 900}, {2, 400}}))), HasSubstr("standardized"));
}

}  // namespace
}  // namespace akin
