#include "server/engine/features/words.h"

#include <unicode/brkiter.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>
#include <unicode/utf8.h>

#include <array>
#include <memory>

namespace akin {
namespace {

using WordSink = absl::FunctionRef<void(std::string_view)>;

constexpr std::string_view kEnglishStopWords =
    "about above across after again against ago all almost along already also although always am among an and "
    "another any anyone anything are aren around as at away back be became because become becomes been before "
    "behind being below beside besides between beyond both but by can cannot could couldn did didn do does doesn "
    "doing don done down during each either else enough etc even ever every everyone everything few for from further "
    "get gets go got had hadn has hasn have haven having he hence her here hers herself him himself his how however "
    "if in indeed instead into is isn it its itself just last least less ll made make many may me meanwhile might "
    "more moreover most mostly much must my myself neither never nevertheless next no nobody none nor not nothing now "
    "of off often on once one only onto or other others otherwise our ours ourselves out over own per perhaps please "
    "put quite rather re really said same say says see seem seemed seems several shall she should shouldn since so "
    "some somehow someone something sometimes still such take than that the their theirs them themselves then there "
    "thereby therefore these they this those though three through throughout thus to together too toward towards two "
    "under unless until up upon us ve very via was wasn we well were weren what whatever when whenever where whereas "
    "wherever whether which while who whoever whole whom whose why will with within without would wouldn yet you "
    "your yours yourself yourselves";

// For each byte: its lower case if it can be part of a word, or else 0.
constexpr std::array<char, 256> kWordBytes = [] {
  std::array<char, 256> bytes{};
  for (int byte = 0; byte < 256; ++byte) {
    if (byte >= 'A' && byte <= 'Z') bytes[byte] = static_cast<char>(byte - 'A' + 'a');
    if ((byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte >= 0x80)
      bytes[byte] = static_cast<char>(byte);
  }
  return bytes;
}();

bool WrittenWithoutSpaces(UChar32 letter) {
  constexpr UChar32 kStartOfThai = 0x0E00;
  if (letter < kStartOfThai) return false;
  const int line_break = u_getIntPropertyValue(letter, UCHAR_LINE_BREAK);
  return line_break == U_LB_IDEOGRAPHIC || line_break == U_LB_COMPLEX_CONTEXT;
}

// The letter at `at`, which it moves past. Bytes that are not UTF-8 give U+FFFD.
UChar32 NextLetter(std::string_view text, std::size_t& at) {
  UChar32 letter = 0;
  U8_NEXT_OR_FFFD(text.data(), at, text.size(), letter);  // NOLINT(bugprone-inc-dec-in-conditions): inside ICU.
  return letter;
}

void EmitWord(std::string_view word, WordSink body) {
  std::size_t at = 0;
  const UChar32 first = NextLetter(word, at);
  if (at < word.size() || u_hasBinaryProperty(first, UCHAR_IDEOGRAPHIC) != 0) body(word);
}

// ICU's data is linked in, so none of its calls in this file can fail but for want of memory.
void SplitByDictionary(std::string_view letters, WordSink body) {
  UErrorCode status = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
  const icu::LocalUTextPointer text(utext_openUTF8(nullptr, letters.data(), std::ssize(letters), &status));
  breaks->setText(text.getAlias(), status);
  for (int start = 0, end = breaks->next(); end != icu::BreakIterator::DONE; start = end, end = breaks->next()) {
    EmitWord(letters.substr(start, end - start), body);
  }
}

void ForEachUnicodeWord(std::string_view text, WordSink body) {
  const std::string folded = FoldCase(text);
  for (std::size_t next = 0; next < folded.size();) {
    const std::size_t start = next;
    std::size_t end = start;
    bool unspaced = false;
    for (; next < folded.size(); end = next) {
      const UChar32 letter = NextLetter(folded, next);
      if ((U_GET_GC_MASK(letter) & (U_GC_L_MASK | U_GC_N_MASK | (end > start ? U_GC_M_MASK : 0))) == 0) break;
      unspaced = unspaced || WrittenWithoutSpaces(letter);
    }
    if (end > start)
      (unspaced ? SplitByDictionary : EmitWord)(std::string_view(folded).substr(start, end - start), body);
  }
}

}  // namespace

void ForEachWord(std::string_view text, WordSink body) {
  // ASCII spaces and punctuation end a word in any script, so only a stretch between them that is not ASCII needs ICU.
  std::string lowered(text);
  for (char& byte : lowered) byte = kWordBytes[static_cast<unsigned char>(byte)];
  const char* const end = lowered.data() + lowered.size();
  for (const char* next = lowered.data(); next < end; ++next) {
    const char* const start = next;
    unsigned bits = 0;
    for (; *next != 0; ++next) bits |= static_cast<unsigned char>(*next);
    if (bits >= 0x80) {
      ForEachUnicodeWord({start, next}, body);
    } else if (next - start > 1) {
      body({start, next});
    }
  }
}

std::string FoldCase(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  std::string folded;
  icu::StringByteSink<std::string> sink(&folded);
  icu::Normalizer2::getNFKCCasefoldInstance(status)->normalizeUTF8(0, text, sink, nullptr, status);
  return folded;
}

Vocabulary StopWords(const FeatureOptions& options) {
  Vocabulary words;
  const auto add = [&](std::string_view word) { words.Add(word); };
  if (options.english_stop_words) ForEachWord(kEnglishStopWords, add);
  for (const std::string& word : options.stop_words) ForEachWord(word, add);
  return words;
}

}  // namespace akin
