#include "server/api/http/static_files.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "server/api/http/openapi.h"

namespace akin {

// For each file of server/web: a line with its name, a line with its size, and its bytes.
extern const std::string_view kPageFiles;

namespace http {
namespace {

struct StaticFile {
  std::string bytes;
  std::string content_type;
  std::string tag;
};

StaticFile MakeStaticFile(const std::filesystem::path& name, std::string bytes) {
  const std::map<std::string, std::string> types = {{".css", "text/css; charset=utf-8"},
                                                    {".html", "text/html; charset=utf-8"},
                                                    {".js", "text/javascript; charset=utf-8"},
                                                    {".json", kJsonType},
                                                    {".svg", "image/svg+xml"}};
  std::string tag = fmt::format(R"(W/"{:x}")", std::hash<std::string>()(bytes));
  return {std::move(bytes), types.at(name.extension()), std::move(tag)};
}

std::map<std::string, StaticFile> UnpackFiles() {
  std::map<std::string, StaticFile> files;
  std::string_view rest = kPageFiles;
  const auto take = [&](size_t size, size_t skip) {
    std::string taken(rest.substr(0, size));
    rest.remove_prefix(size + skip);
    return taken;
  };
  while (!rest.empty()) {
    const std::string name = take(rest.find('\n'), 1);
    const size_t size = std::stoul(take(rest.find('\n'), 1));
    files["/" + name] = MakeStaticFile(name, take(size, 0));
  }
  files["/"] = files.at("/index.html");
  files["/openapi.json"] = MakeStaticFile("openapi.json", DescribeRoutes());
  return files;
}

}  // namespace

std::optional<Response> ServeStaticFile(const Request& request) {
  static const auto* const files = new std::map<std::string, StaticFile>(UnpackFiles());
  const auto found = files->find(request.path);
  if (found == files->end() || (request.method != "GET" && request.method != "HEAD")) return std::nullopt;
  const StaticFile& file = found->second;
  const Pairs headers = {{"ETag", file.tag}, {"Cache-Control", "no-cache"}, {"Vary", "Accept-Encoding, Origin"}};
  if (absl::StrContains(request.header("If-None-Match"), file.tag)) return Response{.status = 304, .headers = headers};
  return Response{.content_type = file.content_type, .body = file.bytes, .headers = headers};
}

}  // namespace http
}  // namespace akin
