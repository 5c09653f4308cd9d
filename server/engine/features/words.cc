#include "server/engine/features/words.h"

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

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

// ICU's data is linked in, so none of its calls here can fail but for want of memory.
icu::UnicodeString Fold(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  return icu::Normalizer2::getNFKCCasefoldInstance(status)->normalize(icu::UnicodeString::fromUTF8(text), status);
}

bool WrittenWithoutSpaces(UChar32 letter) {
  const int line_break = u_getIntPropertyValue(letter, UCHAR_LINE_BREAK);
  return line_break == U_LB_IDEOGRAPHIC || line_break == U_LB_COMPLEX_CONTEXT;
}

void EmitWord(const icu::UnicodeString& word, WordSink body) {
  const bool long_enough = word.hasMoreChar32Than(0, word.length(), 1);
  if (!long_enough && u_hasBinaryProperty(word.char32At(0), UCHAR_IDEOGRAPHIC) == 0) return;
  std::string utf8;
  body(word.toUTF8String(utf8));
}

void SplitByDictionary(const icu::UnicodeString& letters, WordSink body) {
  thread_local const std::unique_ptr<icu::BreakIterator> breaks = [] {
    UErrorCode status = U_ZERO_ERROR;
    return std::unique_ptr<icu::BreakIterator>(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  }();
  breaks->setText(letters);
  for (int start = breaks->first(), end = breaks->next(); end != icu::BreakIterator::DONE;
       start = end, end = breaks->next()) {
    EmitWord(letters.tempSubStringBetween(start, end), body);
  }
}

void ForEachUnicodeWord(std::string_view text, WordSink body) {
  const icu::UnicodeString folded = Fold(text);
  for (int start = 0; start < folded.length();) {
    int end = start;
    bool unspaced = false;
    for (; end < folded.length(); end = folded.moveIndex32(end, 1)) {
      const UChar32 letter = folded.char32At(end);
      if ((U_GET_GC_MASK(letter) & (U_GC_L_MASK | U_GC_N_MASK | (end > start ? U_GC_M_MASK : 0))) == 0) break;
      unspaced = unspaced || WrittenWithoutSpaces(letter);
    }
    if (unspaced) {
      SplitByDictionary(folded.tempSubStringBetween(start, end), body);
    } else if (end > start) {
      EmitWord(folded.tempSubStringBetween(start, end), body);
    }
    start = folded.moveIndex32(end, 1);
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
  std::string utf8;
  return Fold(text).toUTF8String(utf8);
}

Vocabulary StopWords(const FeatureOptions& options) {
  Vocabulary words;
  const auto add = [&](std::string_view word) { words.Add(word); };
  if (options.english_stop_words) ForEachWord(kEnglishStopWords, add);
  for (const std::string& word : options.stop_words) ForEachWord(word, add);
  return words;
}

}  // namespace akin
