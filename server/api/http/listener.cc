#include "server/api/http/listener.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <httplib.h>
#include <spdlog/spdlog.h>

#include <thread>

#include "server/api/http/connection.h"
#include "server/common/task_queue.h"

namespace akin::http {
namespace {

constexpr int kMaxConnections = 512;
// Longer than proxies keep an idle connection, so that they close it first.
constexpr std::chrono::seconds kIdleTime(75);

class ConnectionStream final : public httplib::Stream {
 public:
  explicit ConnectionStream(Connection& connection) : connection_(connection) {}

  bool is_readable() const override { return true; }
  bool is_writable() const override { return !connection_.Abandoned(); }
  // HTTP/1.1 requests say where they end, so the end of the input is always a failure.
  ssize_t read(char* out, size_t size) override {
    const std::string_view bytes = connection_.Read(size);
    return bytes.empty() ? -1 : static_cast<ssize_t>(bytes.copy(out, size));
  }
  ssize_t write(const char* bytes, size_t size) override {
    return connection_.Write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return connection_.socket(); }

 private:
  Connection& connection_;
};

// What httplib's handlers need to know of the request that their thread serves.
struct Turn {
  Connection& connection;
  httplib::Request* request = nullptr;
  std::optional<std::int64_t> body_size;
  absl::Status framing;
  // Whether all of the request has been read. If not, what follows must never be taken for another request.
  bool consumed = false;
};

thread_local Turn* current_turn = nullptr;

absl::StatusOr<std::optional<std::int64_t>> BodySize(const httplib::Request& request) {
  if (request.has_header("Content-Encoding") && request.get_header_value("Content-Encoding") != "identity") {
    return absl::InvalidArgumentError("Send the body without Content-Encoding. A gzipped file is recognized as it is.");
  }
  if (request.is_multipart_form_data()) {
    return absl::InvalidArgumentError("Send a file's own bytes as the body, not a form: curl --data-binary @FILE.");
  }
  const size_t lengths = request.get_header_value_count("Content-Length");
  const size_t encodings = request.get_header_value_count("Transfer-Encoding");
  if (lengths + encodings == 0) return 0;
  if (lengths + encodings == 1) {
    if (absl::EqualsIgnoreCase(request.get_header_value("Transfer-Encoding"), "chunked")) return std::nullopt;
    std::int64_t size = 0;
    if (absl::SimpleAtoi(request.get_header_value("Content-Length"), &size) && size >= 0) return size;
  }
  return absl::InvalidArgumentError("A body needs one Content-Length, or else Transfer-Encoding: chunked.");
}

// httplib's own parser drops a parameter that is repeated, and cuts a value at "=".
Pairs ParseQuery(const std::string& query) {
  Pairs parameters;
  for (const absl::string_view parameter : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    parameters.emplace_back(httplib::detail::decode_url(parts.first, true),
                            httplib::detail::decode_url(parts.second, true));
  }
  return parameters;
}

Request RequestOf(Turn& turn, const httplib::ContentReader* reader) {
  const httplib::Request& raw = *turn.request;
  const std::pair<std::string, std::string> target = absl::StrSplit(raw.target, absl::MaxSplits('?', 1));
  const auto body = [&turn, reader](const ByteSink& sink) {
    if (reader == nullptr) return turn.consumed;
    const bool read = (*reader)([&](const char* bytes, size_t size) {
      const bool welcome = sink({bytes, size});
      turn.connection.ExpectMore();
      return welcome;
    });
    // httplib takes a malformed chunk for the last one.
    return turn.consumed = read && (turn.body_size.has_value() || turn.connection.AtBlankLine());
  };
  return {.method = raw.method,
          .path = target.first,
          .query = ParseQuery(target.second),
          .header = [&raw](const std::string& name) { return raw.get_header_value(name); },
          .body_size = turn.body_size,
          .body = body,
          .abandoned = [&connection = turn.connection] { return connection.Abandoned(); }};
}

void Send(Response response, httplib::Response& out) {
  out.status = response.status;
  for (const auto& [name, value] : response.headers) out.set_header(name, value);
  if (!response.stream) {
    if (!response.content_type.empty()) out.set_header("Content-Type", response.content_type);
    out.body = std::move(response.body);
    return;
  }
  out.set_chunked_content_provider(response.content_type, [stream = std::move(response.stream)](
                                                              size_t /*offset*/, httplib::DataSink& sink) {
    // An empty chunk would end the body.
    const auto write = [&](std::string_view bytes) { return bytes.empty() || sink.write(bytes.data(), bytes.size()); };
    if (!stream(write)) return false;
    sink.done();
    return true;
  });
}

// httplib would compress every response, with Brotli at its slowest.
void ChooseCompression(httplib::Request& request, const Response& response) {
  constexpr size_t kLeastWorthwhileBytes = 4 << 10;
  const bool gzip = absl::StrContains(request.get_header_value("Accept-Encoding"), "gzip");
  request.headers.erase("Accept-Encoding");
  if (gzip && response.body.size() >= kLeastWorthwhileBytes) request.set_header("Accept-Encoding", "gzip");
}

// httplib binds, parses and writes. Its own connection loop is not used, since that reads heads of any size, goes on
// after a body that was left unread, and polls an idle connection a hundred times a second.
class HttplibListener final : public Listener, private httplib::Server {
 public:
  HttplibListener(TlsContext tls, std::chrono::milliseconds drain_time, Listener::Handler handler)
      : tls_(std::move(tls)), drain_time_(drain_time), handler_(std::move(handler)) {
    set_tcp_nodelay(true);
    set_keep_alive_timeout(kIdleTime.count());
    set_keep_alive_max_count(std::numeric_limits<int>::max());
    // With httplib's SO_REUSEPORT, a second server would silently take half of the first one's requests.
    set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    });
    SetHandlers();
  }

  ~HttplibListener() override {
    if (!accepting_.joinable()) return;
    cutoff_ = Connection::Clock::now() + drain_time_;
    shutdown(svr_sock_, SHUT_RDWR);
    accepting_.join();
    threads_.Stop();
    close(svr_sock_);
  }

  void set_drain_time(std::chrono::milliseconds drain_time) override { drain_time_ = drain_time; }

  bool Listen(const std::string& host, int port) {
    port_ = port == 0 ? bind_to_any_port(host) : bind_to_port(host, port) ? port : -1;
    if (port_ < 0) return false;
    ::listen(svr_sock_, SOMAXCONN);  // httplib's backlog is 5.
    accepting_ = std::thread([this] { Accept(); });
    return true;
  }

  int port() const override { return port_; }

 private:
  void SetHandlers() {
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      const bool may_have_body = request.method == "POST" || request.method == "PATCH";
      if (may_have_body && current_turn->framing.ok() && !current_turn->consumed) return HandlerResponse::Unhandled;
      Respond(nullptr, response);
      return HandlerResponse::Handled;
    });
    const auto with_body = [this](const httplib::Request& /*request*/, httplib::Response& response,
                                  const httplib::ContentReader& reader) { Respond(&reader, response); };
    Post("/", with_body);
    Patch("/", with_body);
    set_error_handler([](const httplib::Request& /*request*/, httplib::Response& response) {
      if (current_turn->request != nullptr) return;
      const absl::Status error = absl::InvalidArgumentError(
          "The request is not well-formed HTTP/1.1, or its address or one of its headers is past 8 KiB.");
      response.set_content(ErrorResponse(error, response.status).body, kJsonType);
    });
    set_post_routing_handler([](const httplib::Request& /*request*/, httplib::Response& response) {
      if (current_turn->consumed || response.headers.erase("Keep-Alive") == 0) return;
      response.set_header("Connection", "close");
    });
  }

  void Respond(const httplib::ContentReader* reader, httplib::Response& out) {
    Turn& turn = *current_turn;
    Response response = turn.framing.ok() ? handler_(RequestOf(turn, reader)) : ErrorResponse(turn.framing);
    ChooseCompression(*turn.request, response);
    Send(std::move(response), out);
  }

  // Serves one request, and returns whether the connection can take another.
  bool Serve(Connection& connection) {
    Turn turn{connection};
    current_turn = &turn;
    connection.ExpectMore();
    const auto prepare = [&](httplib::Request& request) {
      request.path = "/";  // The handler routes by the target.
      request.ranges.clear();
      turn.request = &request;
      const auto size = BodySize(request);
      turn.framing = size.status();
      turn.body_size = size.value_or(std::nullopt);
      turn.consumed = turn.body_size == 0;
    };
    ConnectionStream stream(connection);
    bool closed = false;
    return process_request(stream, /*close_connection=*/false, closed, prepare) && !closed && turn.consumed;
  }

  void ServeAll(Connection& connection) {
    const auto give_way = [this] { return Stopping() || Crowded(); };
    try {
      while (connection.AwaitRequest(kIdleTime, give_way) && Serve(connection) && !Stopping()) {
      }
    } catch (const std::exception& error) {  // In a streamed response, which httplib does not guard.
      spdlog::error("An HTTP response failed: {}", error.what());
    }
  }

  void Accept() {
    while (!Stopping()) {
      const int socket = Crowded() ? -1 : accept4(svr_sock_, nullptr, nullptr, SOCK_CLOEXEC);
      if (socket < 0) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        continue;
      }
      ++connections_;
      threads_.Add([this, connection = std::make_shared<Connection>(socket, tls_.Current(), cutoff_)] {
        ServeAll(*connection);
        --connections_;
      });
    }
  }

  bool Stopping() const { return cutoff_.load() != Connection::Clock::time_point::max(); }
  // Whether a connection waits for a thread.
  bool Crowded() const { return connections_ > kMaxConnections; }

  TlsContext tls_;
  std::chrono::milliseconds drain_time_;
  Listener::Handler handler_;
  std::atomic<int> connections_ = 0;
  std::atomic<Connection::Clock::time_point> cutoff_ = Connection::Clock::time_point::max();
  int port_ = 0;
  akin::TaskQueue threads_{kMaxConnections, akin::TaskQueue::Priority::kInteractive};
  std::thread accepting_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(const std::string& host, int port, TlsContext tls,
                                                          std::chrono::milliseconds drain_time, Handler handler) {
  auto listener = std::make_unique<HttplibListener>(std::move(tls), drain_time, std::move(handler));
  if (listener->Listen(host, port)) return std::unique_ptr<Listener>(std::move(listener));
  return absl::UnavailableError(
      fmt::format("Cannot serve HTTP on port {} of {}. If it is in use, pass another --http-listen.", port, host));
}

std::string DecodePathSegment(const std::string& segment) { return httplib::detail::decode_url(segment, false); }

}  // namespace akin::http
