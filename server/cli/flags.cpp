#include "server/cli/flags.h"

#include <algorithm>
#include <cctype>

namespace vecbench::cli {

bool Flag::belongs_to(CommandName command) const {
  return std::ranges::count(commands, command) > 0;
}

std::string Flag::variable() const {
  std::string text = "VECBENCH_";
  for (const char c : name) text += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return text;
}

const std::vector<Flag>& flags() {
  using enum CommandName;
  using enum Flag::Arity;
  const auto with = [](std::vector<CommandName> commands, std::initializer_list<CommandName> more) {
    commands.insert(commands.end(), more);
    return commands;
  };
  static const auto clients =
      with({run, check, devices, findings},
           {acknowledge, accept,  resolve,  exclude, compare, import,    incidents,
            rank,        retire,  evidence, units,   rules,   offenders, maintenance,
            runs,        history, imports,  remove,  report,  gate});
  const auto explicit_only = [](Flag flag) {
    flag.is_explicit = true;
    return flag;
  };
  static const auto judges = with(clients, {serve});
  static const auto all = with(judges, {pause, resume, backup});
  // clang-format off
  static const std::vector<Flag> kFlags = {
      {"listen", {serve}, "HOST:PORT", "Where to listen (127.0.0.1:8080)"},
      {"token-file", {serve}, "FILE", "Require the tokens in this file. Each line is TOKEN SCOPE,.. name=NAME"},
      {"allow-anonymous", {serve}, "", "Listen beyond loopback without tokens, so that anyone has full access", none},
      {"allow-host", {serve}, "NAME,..", "More host names that clients may use when there are no tokens", list},
      {"tls-cert", {serve}, "FILE", "Serve HTTPS with this certificate chain"},
      {"tls-key", {serve}, "FILE", "The certificate's private key"},
      {"public-url", {serve}, "URL", "The address at which people reach this service, for links"},
      {"queue-size", {serve}, "N", "Jobs that may wait for each device (64)"},
      {"idle-timeout", {serve}, "TIME", "How long an idle runner process keeps its GPU (10s)"},
      {"drain-timeout", {serve}, "TIME", "How long running jobs may continue after SIGTERM (20s)"},
      {"every", {serve}, "TIME", "Run the health suite this often, on GPUs that are free (never)"},
      {"may-run", {serve}, "COMMAND", "Start a scheduled run, or a job from the hub, only if this shell command exits 0"},
      {"accept-jobs", {serve}, "", "Run the jobs that the --upstream hub is given for this node's devices", none},
      {"webhook", {serve}, "URL", "POST findings here as they open and resolve; may be repeated", repeated},
      {"slack-webhook", {serve}, "URL", "Like --webhook, in Slack's format", repeated},
      {"webhook-health", {serve}, "H,..", "Tell those webhooks only of problems that give this health, like failing (all)", list},
      {"webhook-label", {serve}, "NAME=TEXT,..", "Tell those webhooks only of devices with these labels (all)", list},
      {"webhook-secret-file", {serve}, "FILE", "Sign those webhooks' requests with this secret"},
      {"heartbeat", {serve}, "TIME", "How often to read and judge the GPUs' sensors; 0 for never (1m with --upstream, else 0)"},
      {"no-xids", {serve}, "", "Release the driver between heartbeats, which misses Xid errors", none},
      {"silent-after", {serve}, "TIME", "Time without heartbeats before a device is silent (five intervals)"},
      {"reboot-grace", {serve}, "TIME", "The same for a node whose service was stopped cleanly (30m)"},
      {"retire-after", {serve}, "TIME", "Time without heartbeats before an ephemeral node's device is retired (1h)"},
      {"keep-samples", {serve}, "TIME", "Delete the samples of runs older than this (never)"},
      {"keep-runs", {serve}, "TIME", "Reduce older runs to daily figures, except findings' evidence (never)"},
      {"metric-label", {serve}, "NAME,..", "Put these labels of each device on its metrics; may be repeated", list},
      {"metrics-series", {serve}, "N", "Series per device in /metrics; those with open findings always appear (20)"},

      {"upstream", {serve, run, check}, "URL", "Send runs to this hub"},
      {"ephemeral", {serve, run, check}, "", "This machine is temporary: the hub retires its devices when it is gone", none},
      {"label", {serve, run, check}, "NAME=TEXT,..", "Labels to store with each run, like rack=r12", pairs},

      {"device", {run}, "D", "0, gpu:0, a UUID, cpu or all (the first GPU, else the CPU)", one, "device"},
      {"host", {run}, "HOSTS", "Through a hub: a job for each GPU of these nodes, like gpu[01-16]", repeated},
      {"where", {run}, "NAME=TEXT,..", "Through a hub: a job for each GPU with these labels", list},
      {"expires-in", {run}, "TIME", "Through a hub: how long a job may wait to start (1d)"},
      {"suite", {run}, "S", "A predefined set of measurements: sweep, crossover, health, compute, hierarchy, soak or scan", one, "suite"},
      {"duration", {run}, "TIME", "How long a soak runs (60s)", one, "duration_s"},
      {"benchmark", {run}, "B,..", "add, copy, scale, triad, dot, read, write, roundtrip, h2d, d2h, launch, fma, mma, registers, shared, l2, or a [[benchmark]] of the configuration (add)", list, "benchmark"},
      {"n", {run}, "N,..", "Elements per array, like 1000000, 1e6, 2^20, 1M, 1Mi (far beyond the cache)", list, "n"},
      {"variant", {run}, "V,..", "Kernels; `vecbench devices` lists them (tuned)", list, "variant"},
      {"dtype", {run}, "T,..", "f32, f64, f16, bf16 or i32 (f32). fma takes f16, f32, f64, i32, and mma f64, tf32, f16, bf16, fp8, i8 (all that the GPU has)", list, "dtype"},
      {"block-size", {run}, "N,..", "Threads per block, where the variant has a choice (256)", list, "block_size"},
      {"blocks-per-sm", {run}, "N,..", "Blocks per SM, for the variant grid_stride (as many as fit)", list, "blocks_per_sm"},
      {"cache", {run}, "MODE", "cold or warm (cold)", one, "cache"},
      {"seed", {run}, "N", "Random seed for the inputs (1)", one, "seed"},
      {"timeout", {run}, "TIME", "Time limit of the running job (10m plus its sampling time)", one, "timeout_s"},
      {"min-samples", {run}, "N", "Minimum samples per measurement (10)", one, "sampling.min_samples"},
      {"max-samples", {run}, "N", "Maximum samples per measurement (1000)", one, "sampling.max_samples"},
      {"min-time", {run}, "TIME", "Minimum sampling time (50ms)", one, "sampling.min_time_s"},
      {"max-time", {run}, "TIME", "Maximum sampling time (GPU 1s, CPU 2s)", one, "sampling.max_time_s"},
      {"tolerance", {run}, "X", "Stop sampling at this relative uncertainty of the median (GPU 0.001, CPU 0.005)", one, "sampling.tolerance"},
      explicit_only({"kernel", {run}, "FILE", "Compile your own CUDA vector add, check it, and time it beside ours. Nothing is stored"}),
      explicit_only({"kernel-name", {run}, "NAME", "Which of that file's kernels (the only one with three arrays)"}),
      explicit_only({"elements-per-thread", {run}, "N", "How many elements a thread of that kernel adds, which sets its grid (1)"}),

      {"device", {check}, "D,..", "Indexes, UUIDs or cpu (every visible GPU)", list},
      {"expect-gpus", {check}, "N", "Fail if fewer GPUs are visible"},
      {"deadline", {check}, "TIME", "Exit within this time, even if something hangs (20s; more with --also)"},
      {"also", {check}, "S,..", "Also run these: scan, soak, or a [[benchmark]] of the configuration", list},
      {"duration", {check}, "TIME", "How long the soak runs (60s)"},
      {"unless-passed", {check}, "TIME", "Skip a device that passed within this time"},

      {"device", {findings}, "D", "Only this device's findings, present and past"},
      {"kind", {findings}, "K", "regression, outlier, wrong_result, device_fault, degraded or silent"},
      {"state", {findings}, "S", "open, acknowledged, resolved or accepted"},
      {"where", {devices, findings, offenders, gate}, "NAME=TEXT,..", "Only for devices with these labels", list},
      explicit_only({"device", {runs}, "D", "Only this device's runs"}),
      explicit_only({"where", {runs, rank}, "NAME=TEXT,..", "Only with these labels", list}),
      explicit_only({"host", {runs, devices, findings, rank}, "HOSTS", "Only on these hosts, like gpu[01-16]", repeated}),
      explicit_only({"suite", {runs, devices, findings}, "S,..", "Only with a run of these suites", list}),
      explicit_only({"benchmark", {runs, devices, findings}, "B,..", "Only with these benchmarks", list}),
      explicit_only({"health", {runs, devices, findings}, "H,..", "Only for devices that are now healthy, warning, failing or unknown", list}),
      explicit_only({"action", {runs, devices, findings}, "A,..", "Only with these actions, like reseat", list}),
      explicit_only({"model", {runs, devices, findings}, "TEXT", "Only for devices of this model"}),
      explicit_only({"search", {runs, devices, findings}, "WORDS", "Only for devices that match, like 'h200 rack=r01'"}),
      explicit_only({"retired", {runs, findings}, "", "Only for retired devices", none}),
      explicit_only({"tool", {runs}, "T,..", "Only those that these tools measured, like vecbench or nvbandwidth", list}),
      explicit_only({"sort", {findings}, "ORDER", "newest, or gravity for the gravest first (newest)"}),
      explicit_only({"benchmark", {history}, "B,..", "Only the series of these benchmarks", list}),
      explicit_only({"since", {runs, history}, "TIME", "Only from this time on, like 24h or 2026-03-01"}),
      explicit_only({"until", {runs, history}, "TIME", "Only before this time"}),
      explicit_only({"limit", {runs}, "N", "Only the newest N runs (1000 in a table, else all)"}),
      explicit_only({"limit", {history}, "N", "Only the newest N points of each series (all)"}),
      explicit_only({"top", {rank}, "N", "Only the slowest N (all)"}),
      explicit_only({"by", {rank}, "WHAT", "device, or host for each host's slowest device (device)"}),
      explicit_only({"device", {remove}, "D,..", "Delete these devices, with all that is stored about them", list}),
      explicit_only({"import", {remove}, "ID,..", "Delete the runs of these imports, which `vecbench imports` lists", list}),
      explicit_only({"run", {remove}, "ID,..", "Delete these runs", list}),
      explicit_only({"dry-run", {remove}, "", "Only say what would be deleted", none}),
      explicit_only({"yes", {remove}, "", "Do not ask for confirmation", none}),
      {"retired", {devices}, "", "List retired devices instead", none},
      {"comment", {acknowledge, accept, resolve, exclude, retire}, "TEXT", "The reason, which is stored with the change"},
      {"expected-state", {acknowledge, accept, resolve}, "S", "Fail unless it is still open, acknowledged, resolved or accepted"},
      {"expected-state", {exclude}, "S", "Fail unless the run is still included or excluded"},
      {"expected-state", {retire}, "S", "Fail unless the device is still in-service or retired"},
      {"retest", {resolve}, "", "Keep the device unknown until a new run has passed, and queue that run", none},
      {"undo", {accept}, "", "Undo the acceptance, so that the old baseline counts again", none},
      {"undo", {exclude}, "", "Let the runs count again", none},
      {"undo", {retire}, "", "Put the devices back in service", none},

      {"device", {import}, "ID,..", "The ids of the file's GPUs, in order, if the file and --host do not identify them", list},
      {"model", {import}, "TEXT", "The GPUs' model, if the file does not say"},
      {"host", {import}, "NAME", "The GPUs' host, if the file does not say"},
      {"started-at", {import}, "TIME", "The start time, if the file does not say: RFC 3339, now, or mtime for each file's own"},
      explicit_only({"dry-run", {import}, "", "Only show what would be stored, and where", none}),

      {"since", {offenders}, "TIME", "Count the problems that began since this time (90d)"},
      {"min-problems", {offenders}, "N", "The fewest problems for which a device is listed (2)"},

      {"where", {report}, "NAME=TEXT,..", "Only the devices with these labels", list},
      {"host", {report}, "HOSTS", "Only these nodes, like gpu[01-16]. One that never reported does not pass", repeated},
      {"model", {report}, "TEXT", "Only the devices of this model"},
      {"expect-gpus", {report}, "N", "Fail a node that has fewer GPUs"},
      {"format", {report}, "F", "html, csv or json (html)"},

      {"by", {gate}, "FIELD", "What changed: driver, vbios, kernel or label.NAME (driver)"},
      {"baseline", {gate}, "VERSION", "The version that is known to be good"},
      {"candidate", {gate}, "VERSION", "The version that is being rolled out"},
      {"max-loss", {gate}, "PERCENT", "The largest loss of speed that passes (1%)"},
      {"since", {gate}, "TIME", "Use only the candidate's runs since this time, like 24h (all)"},
      {"benchmark", {gate}, "B,..", "Judge the speed of only these benchmarks (all)", list},
      {"host", {gate}, "HOSTS", "Only for devices on these hosts, like gpu[01-04]", repeated},
      {"model", {gate}, "TEXT", "Only for devices of this model"},
      {"format", {gate}, "F", "table, json, markdown or junit (table)"},

      {"fail-on-slower", {compare}, "", "Exit 1 if the second run is slower or failed, or if either is wrong", none},

      {"host", {maintenance}, "HOSTS", "Start a window on these hosts, like gpu[01-16]", repeated},
      {"where", {maintenance}, "NAME=TEXT,..", "Start a window on the devices with these labels", list},
      {"until", {maintenance}, "TIME", "When the window ends, like 4h or 2026-03-01T18:00Z"},
      {"comment", {maintenance}, "TEXT", "The reason, which is stored with the window"},
      {"ended", {maintenance}, "", "List the windows that have ended instead", none},
      {"format", {maintenance}, "F", "table or json (table)"},

      {"all", {rules}, "", "List the rule of each Xid too", none},

      {"for", {pause}, "TIME", "How long to pause (until `vecbench resume`)"},

      {"min-effect", judges, "PERCENT", "The smallest slowdown that is a regression (0.5)"},
      {"min-host-effect", judges, "PERCENT", "The same for transfers, launches and the CPU (20)"},
      {"outlier-threshold", judges, "PERCENT", "The smallest gap to its peers that makes a device an outlier (3)"},
      {"failing-threshold", judges, "PERCENT", "The slowdown at which a device is failing (10)"},
      {"stale-after", judges, "TIME", "Time without a run before a device's health is unknown (3d)"},
      {"incident-window", judges, "TIME", "How long a slowdown's notification waits to be grouped into an incident (10m)"},
      {"expected", judges, "FILE", "A TOML file with the expected percent of peak for more GPU models"},

      {"format", {run, devices, findings, acknowledge, accept, resolve, compare, import, runs, history}, "F", "table, json or csv (table)"},
      {"format", {check, incidents, rank, units, rules, offenders, imports}, "F", "table or json (table)"},
      {"server", clients, "URL", "Use this service instead of a data directory"},
      {"client-token-file", with(judges, {pause, resume}), "FILE", "The token for --upstream or --server"},
      {"ca-file", judges, "FILE", "More CAs to trust for --upstream, --server and webhooks"},
      {"data", all, "DIR", "The data directory (~/.local/state/vecbench)"},
      {"node", judges, "NAME", "This machine's name in results (its host name)"},
      {"hang-timeout", judges, "TIME", "Kill a runner process that is unresponsive for this long (30s plus 2s per GB)"},
      {"log-level", all, "LEVEL", "debug, info, warning or error"},
      {"config", all, "FILE", "Defaults for flags (~/.config/vecbench/config.toml)"},
  };
  // clang-format on
  return kFlags;
}

std::vector<std::string_view> flag_names(std::optional<CommandName> command) {
  std::vector<std::string_view> names;
  for (const Flag& flag : flags()) {
    if ((!command || flag.belongs_to(*command)) && std::ranges::count(names, flag.name) == 0)
      names.push_back(flag.name);
  }
  return names;
}

}  // namespace vecbench::cli
