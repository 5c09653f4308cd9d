#include "server/datasets/readers/decoding.h"

#include <fmt/core.h>
#include <unicode/ucnv.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>

#include "proto/status/macros.h"
#include "server/datasets/columns/text.h"
#include "server/datasets/readers/formats.h"

namespace akin {
namespace {

constexpr size_t kDecodedBytes = 1 << 20;

// Passes on what one step of decoding made of `consumed`.
absl::Status Emit(const Input& input, std::string_view consumed, std::string_view decoded, const ByteSink& sink) {
  if (input.release) input.release(consumed);
  RETURN_IF_ERROR(input.run.Check());
  return sink(decoded);
}

absl::Status Gunzip(const Input& input, std::int64_t max_bytes, const ByteSink& sink) {
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK)
    return absl::ResourceExhaustedError("The server is out of memory.");
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  std::string out(kDecodedBytes, '\0');
  std::string_view rest = input.bytes;
  for (std::int64_t total = 0;;) {
    stream.next_in = reinterpret_cast<const Bytef*>(rest.data());
    stream.avail_in = std::min(rest.size(), kDecodedBytes);
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = out.size();
    const int outcome = inflate(&stream, Z_NO_FLUSH);
    if (outcome != Z_OK && outcome != Z_STREAM_END) {
      return absl::InvalidArgumentError(fmt::format("{} is a gzip file that is {}. Copy it again.", input.name,
                                                    outcome == Z_BUF_ERROR ? "cut short" : "damaged"));
    }
    const std::string_view decoded(out.data(), out.size() - stream.avail_out);
    total += std::ssize(decoded);
    if (total > max_bytes) {
      return absl::OutOfRangeError(
          fmt::format("{} expands past the limit of {} MiB. Decompress it first.", input.name, max_bytes >> 20));
    }
    const std::string_view consumed = rest.substr(0, reinterpret_cast<const char*>(stream.next_in) - rest.data());
    rest.remove_prefix(consumed.size());
    RETURN_IF_ERROR(Emit(input, consumed, decoded, sink));
    if (outcome != Z_STREAM_END) continue;
    if (rest.find_first_not_of('\0') == std::string_view::npos) return absl::OkStatus();
    inflateReset(&stream);  // Files joined with cat are one file.
  }
}

std::string ForeignEncoding(const Input& input) {
  if (input.bytes.starts_with(kNpyMagic)) return "";
  UErrorCode error = U_ZERO_ERROR;
  const std::string_view start = input.bytes.substr(0, 4);
  // Of the signatures that ICU knows, UTF-7's is also ordinary text.
  const char* marked = start.empty() || start.starts_with('+')
                           ? nullptr
                           : ucnv_detectUnicodeSignature(start.data(), static_cast<int>(start.size()), nullptr, &error);
  const std::string encoding = marked != nullptr ? marked : input.options.encoding();
  return ucnv_compareNames(encoding.c_str(), "UTF-8") == 0 ? "" : encoding;
}

absl::Status ConvertToUtf8(const Input& input, const std::string& encoding, const ByteSink& sink) {
  UErrorCode error = U_ZERO_ERROR;
  // ICU takes any other name for the path of a converter's file.
  const bool known = ucnv_countAliases(encoding.c_str(), &error) > 0;
  const icu::LocalUConverterPointer from(known ? ucnv_open(encoding.c_str(), &error) : nullptr);
  const icu::LocalUConverterPointer to(ucnv_open("UTF-8", &error));
  if (from.isNull() || U_FAILURE(error)) {
    return absl::InvalidArgumentError(
        fmt::format("{} is not an encoding. Pass one such as --encoding windows-1252.", Quoted(encoding)));
  }
  ucnv_setToUCallBack(from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &error);
  std::string out(kDecodedBytes, '\0');
  std::array<UChar, 4096> pivot;
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
  const char* const end = input.bytes.data() + input.bytes.size();
  for (const char* source = input.bytes.data(); source != nullptr;) {
    const char* const start = source;
    const char* const limit = start + std::min<size_t>(end - start, kDecodedBytes);
    char* target = out.data();
    error = U_ZERO_ERROR;
    ucnv_convertEx(to.getAlias(), from.getAlias(), &target, out.data() + out.size(), &source, limit, pivot.data(),
                   &pivot_source, &pivot_target, pivot.data() + pivot.size(), 0, limit == end ? 1 : 0, &error);
    if (U_FAILURE(error) && error != U_BUFFER_OVERFLOW_ERROR) {
      return absl::InvalidArgumentError(fmt::format("{} is not valid {} at byte {}. Pass the right --encoding.",
                                                    input.name, Printable(encoding), source - input.bytes.data()));
    }
    RETURN_IF_ERROR(Emit(input, {start, source}, {out.data(), target}, sink));
    if (U_SUCCESS(error) && limit == end) break;
  }
  return absl::OkStatus();
}

}  // namespace

bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

absl::Status Decode(const Input& input, std::int64_t max_bytes, absl::FunctionRef<absl::Status(Decoder)> replace) {
  if (IsGzip(input.bytes))
    RETURN_IF_ERROR(replace([&](const ByteSink& sink) { return Gunzip(input, max_bytes, sink); }));
  const std::string encoding = ForeignEncoding(input);
  if (encoding.empty()) return absl::OkStatus();
  return replace([&](const ByteSink& sink) { return ConvertToUtf8(input, encoding, sink); });
}

}  // namespace akin
