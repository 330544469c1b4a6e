#include <sys/stat.h>

#include "schema/codec/csv.h"
#include "server/cli/commands.h"
#include "server/cli/import_report.h"
#include "server/http/routes.h"
#include "server/import/parsing.h"

namespace vecbench::cli {
namespace {

std::string read_file(const std::string& name) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen(name == "-" ? "/dev/stdin" : name.c_str(), "rbe"), std::fclose);
  std::string bytes;
  std::array<char, 65'536> buffer{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get()));
    if (bytes.size() > http::kLargeBodyBytes) {
      throw Problem(ProblemKind::invalid, fmt::format("It is larger than {}. Split it.",
                                                      format_bytes(http::kLargeBodyBytes)));
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw Problem(ProblemKind::invalid,
                  "Cannot read it: " + std::generic_category().message(errno) + ".");
  }
  return bytes;
}

Timestamp modified_time(const std::string& name) {
  struct stat status{};
  if (::stat(name == "-" ? "/dev/stdin" : name.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    throw Problem(
        ProblemKind::invalid,
        "It is not a regular file, so it has no mtime. Give --started-at a time, or now.");
  return Timestamp(std::chrono::seconds(status.st_mtim.tv_sec));
}

// Returns the message with the API's names for options replaced by the flags.
std::string with_flags(const Problem& problem) {
  using importing::replace_all;
  constexpr auto kOptions =
      std::to_array<std::string_view>({"device", "host", "model", "started_at"});
  if (std::ranges::count(kOptions, problem.field()) == 0) return problem.what();
  std::string text = fmt::format(". {}", problem.what());
  for (const std::string_view option : kOptions) {
    const std::string flag = "--" + replace_all(option, "_", "-");
    text = replace_all(text, fmt::format(". {} ", option), fmt::format(". {} ", flag));
    text = replace_all(text, fmt::format(" {}=", option), fmt::format(" {}", flag));
  }
  return replace_all(text.substr(2), "Z, or now.", "Z, now or mtime.");
}

bool uses_mtime(const Invocation& args) {
  return lower(trim(args.text("started-at").value_or(""))) == "mtime";
}

// An older service refuses the parameters that it does not know, so those are sent only if set.
http::Pairs import_query(const Invocation& args, Client& client) {
  http::Pairs query;
  for (const char* name : {"model", "host"}) query.emplace_back(name, args.text(name).value_or(""));
  if (!uses_mtime(args)) query.emplace_back("started_at", args.text("started-at").value_or(""));
  for (const std::string& name : args.list("device"))
    query.emplace_back("device", client.resolve_gpu_index(name));
  if (args.is_on("dry-run")) query.emplace_back("dry_run", "true");
  return query;
}

void append_result(ImportResult& all, ImportResult reply) {
  all.format = all.format.empty() || all.format == reply.format ? reply.format : "several";
  all.counts.stored += reply.counts.stored;
  all.counts.duplicates += reply.counts.duplicates;
  std::ranges::move(reply.skipped, std::back_inserter(all.skipped));
  std::ranges::move(reply.runs, std::back_inserter(all.runs));
  std::ranges::move(reply.matches, std::back_inserter(all.matches));
}

}  // namespace

// Files are imported one by one, so that a bad file does not stop the others.
int import_command(const Invocation& args) {
  const Format format = output_format(args);
  const auto client = connect(args);
  const http::Pairs query = import_query(args, *client);

  ImportResult all;
  all.dry_run = args.is_on("dry-run");
  int status = 0;
  for (const std::string& name : args.operands) {
    try {
      ApiRequest request{
          .method = "POST", .path = "/api/v1/imports", .query = query, .body = read_file(name)};
      if (uses_mtime(args))
        request.query.emplace_back("modified_at", format_time(modified_time(name)));
      auto reply = client->fetch<ImportResult>(request);
      for (const std::string& sentence : reply.skipped) print_message("{}: {}", name, sentence);
      if (format == Format::table) print_import(name, reply);
      if (args.operands.size() == 1) all.id = reply.id;
      append_result(all, std::move(reply));
    } catch (const Problem& problem) {
      print_message("{}: {}", name, with_flags(problem));
      status = std::max(status, exit_status_of(problem));
    }
  }
  if (format == Format::json) print_json(all);
  if (format == Format::csv) print_result(to_csv(all.runs));
  return status;
}

}  // namespace vecbench::cli
