# Writes `source`, which defines `variable` as the bytes of `file`.
file(READ ${file} hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
file(WRITE ${source} "#include <string_view>
namespace akin {
using namespace std::string_view_literals;
extern const std::string_view ${variable} = \"${escaped}\"sv;
}
")
