#include "schema/codec/json.h"
#include "schema/codec/short_form.h"
#include "schema/util/text.h"
#include "support/imports.h"

namespace vecbench::testing {
namespace {

constexpr std::string_view kBabelStream = R"(BabelStream
Version: 4.0
Implementation: CUDA
Running kernels 100 times
Precision: double
Array size: 268.4 MB (=0.3 GB)
Total size: 805.3 MB (=0.8 GB)
Using CUDA device Tesla T4
Driver: 11040
Init: 0.5 s (=1610.612736 MBytes/sec)
Function    MBytes/sec  Min (sec)   Max         Average
Mul         250000.125  0.00215     0.00220     0.00217
Add         260123.456  0.00310     0.00315     0.00312
Dot         270000.000  0.00199     0.00204     0.00201
)";

constexpr std::string_view kBabelStreamCsv = R"(CUDA Driver: 12080
CUDA Device 1: "NVIDIA L4" 58 SMs(8,9) Memory: 6251 MHz x 192-bit = 300.05 GB/s PEAK, ECC is ON
phase,n_elements,sizeof,max_mbytes_per_sec,runtime
Init,1000003,4,120.5,0.1
function,num_times,n_elements,sizeof,max_MB_per_sec,min_runtime,max_runtime,avg_runtime
Add,100,1000003,4,1.2345e+06,9.72e-06,1.1e-05,1e-05
)";

constexpr std::string_view kBandwidthTest = R"([CUDA Bandwidth Test] - Starting...
Running on...

 Device 2: Tesla T4
 Range Mode

 Host to Device Bandwidth, 1 Device(s)
 PAGEABLE Memory Transfers
   Transfer Size (Bytes)	Bandwidth(GB/s)
   1000				0.0
   33554432			10.5

 Device to Device Bandwidth, 1 Device(s)
 PAGEABLE Memory Transfers
   Transfer Size (Bytes)	Bandwidth(GB/s)
   33554432			240.0

Result = PASS
)";

constexpr std::string_view kBandwidthTestCsv =
    "bandwidthTest-D2H-Pinned, Bandwidth = 13.1 GB/s, Time = 0.00244 s, Size = 32000000 bytes, "
    "NumDevsUsed = 1\n";

constexpr std::string_view kNvbandwidth = R"(nvbandwidth Version: v0.8
CUDA Runtime Version: 12080
Driver Version: 570.86.10

node17
Device 0: NVIDIA L40S (00000000:17:00)
Device 1: NVIDIA L40S (00000000:65:00)

Running host_to_device_memcpy_ce.
memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)
           0         1
 0     25.10     12.55

SUM host_to_device_memcpy_ce 37.65

Waived:
Running device_to_device_bidirectional_memcpy_read_ce.
memcpy CE CPU(row) <-> GPU(column) Read1 bandwidth (GB/s)
           0         1
 0       N/A     20.00
 1     21.00       N/A

SUM device_to_device_bidirectional_memcpy_read_ce_read1 41.00

memcpy CE CPU(row) <-> GPU(column) Total bandwidth (GB/s)
           0         1
 0       N/A     40.25
 1     42.75       N/A

Running host_device_latency_sm.
memory latency SM CPU(row) <-> GPU(column) (ns)
           0         1
 0    650.25    700.50
)";

constexpr std::string_view kNvbandwidthJson = R"json({"nvbandwidth": {"version": "v0.6",
  "GPU Device list": ["0: NVIDIA L40S (00000000:17:00)", "1: NVIDIA L40S (00000000:65:00)"],
  "testcases": [
    {"name": "device_to_host_memcpy_sm", "status": "Passed", "sum": 49.5,
     "bandwidth_description": "memcpy SM CPU(row) <- GPU(column) bandwidth (GB/s)",
     "bandwidth_matrix": [["24.1234", "25"]]},
    {"name": "all_to_one_read_ce", "status": "Waived"},
    {"name": "device_to_device_bidirectional_memcpy_write_ce", "status": "Passed",
     "bandwidth_description": "memcpy CE GPU(row) <-> GPU(column) Total bandwidth (GB/s)",
     "bandwidth_matrix": [["N/A","1"],["2","N/A"],["N/A","3"],["4","N/A"],["N/A","4"],["6","N/A"]]}
]}})json";

std::string nvbench_state(int device, std::string_view axes, std::string_view bytes_per_second) {
  const auto summary = [](std::string_view tag, std::string_view value) {
    return fmt::format(R"({{"tag":"nv/cold/{}","data":[{{"name":"value","value":"{}"}}]}})", tag,
                       value);
  };
  return fmt::format(R"({{"device":{},"axis_values":[{}],"summaries":[{},{},{}]}})", device, axes,
                     summary("time/gpu/mean", "0.001"), summary("time/gpu/median", "0.00099"),
                     summary("bw/global/bytes_per_second", bytes_per_second));
}

std::string nvbench(std::string_view states) {
  return fmt::format(
      R"({{"devices":[{{"id":0,"name":"A"}},{{"id":1,"name":"B"}},{{"id":2,"name":"C"}}],
    "benchmarks":[{{"name":"vector_add","states":[{}]}}]}})",
      states);
}

}  // namespace

TEST_CASE("BabelStream's text gives its kernels under our names, as unverified") {
  const Run run = only_run(kBabelStream);
  CHECK(figures(run) ==
        "scale cuda f64 33554432 250.000125\nadd cuda f64 33554432 260.123456\ndot cuda f64 "
        "33554432 270\n");
  CHECK(run.device.model == "Tesla T4");
  CHECK(run.environment.cuda_driver == "11.4");
  CHECK(run.measurements.at(0).key.tool == "babelstream");
  CHECK(!run.measurements.at(0).verified);
  CHECK(run.measurements.at(0).notes.at(0).code == "n_inferred");
}

TEST_CASE("BabelStream's units and sizes are those that it names") {
  const auto gives = [](std::string_view from, std::string_view to, std::string_view line) {
    return mentions(figures(replaced(kBabelStream, from, to)), line);
  };
  CHECK(gives("MBytes", "MiBytes", "dot cuda f64 33554432 283.11552\n"));
  CHECK(gives("268.4 MB", "256.0 MiB", "dot cuda f64 33554432 270\n"));
  CHECK(gives("268.4 MB", "800.0 MB", "dot cuda f64 100000000 270\n"));
  CHECK(gives("double", "float\nNumber of elements: 67108865", "dot cuda f32 67108865 270\n"));
  CHECK(gives("Dot         270000.000  ", "Nstream     12345678.901",
              "nstream cuda f64 33554432 12345.678901\n"));
}

TEST_CASE("BabelStream's --triad-only is a mean, so it has a series of its own") {
  const std::string_view text =
      "BabelStream\nImplementation: CUDA\nRunning triad 100 times\nNumber of elements: 1000\n"
      "Precision: float\n--------\nRuntime (seconds): 0.10000\nBandwidth (GiB/s):  100.000\n";
  CHECK(figures(text) == "triad cuda_triad_only f32 1000 107.3741824\n");
  CHECK(figures("function,num_times,n_elements,sizeof,gbytes_per_sec,runtime\nTriad,9,1000,8,250.5,"
                "1\n") == "triad default_triad_only f64 1000 250.5\n");
  check_every_cut(text, "100.000");
}

TEST_CASE("what fails BabelStream's validation is wrong, and has no rate") {
  const std::string failure = "Validation failed on c[]. Average error 0.2\n";
  for (const std::string& file : {replaced(kBabelStream, "Function", failure + "Function"),
                                  std::string(kBabelStream) + failure}) {
    CHECK(mentions(figures(file), "add cuda f64 33554432 wrong\n"));
  }
  const std::string sum =
      replaced(kBabelStream, "Init", "Validation failed on sum. Error 3e-07\nInit");
  CHECK(mentions(figures(sum), "260.123456\ndot cuda f64 33554432 wrong\n"));
  CHECK(mentions(figures(replaced(sum, "double", "float")), "dot cuda f32 67108864 270\n"));
}

TEST_CASE("BabelStream's CSV is read without its phases") {
  const Run run = only_run(kBabelStreamCsv);
  CHECK(figures(run) == "add cuda f32 1000003 1234.5\n");
  CHECK(run.device.model == "NVIDIA L4");
  CHECK(figures(replaced(replaced(kBabelStreamCsv, ",", ";"), ".", ",")) == figures(run));
  CHECK(figures(replaced(kBabelStreamCsv, "_MB_", "_mibytes_")) ==
        "add cuda f32 1000003 1294.467072\n");
}

TEST_CASE("a BabelStream rate that a spreadsheet has rounded is recovered, or refused") {
  const std::string rounded = replaced(kBabelStreamCsv, "1.2345e+06", "1.23E+06");
  CHECK(figures(replaced(rounded, "9.72e-06", "0.00000972056")) == "add cuda f32 1000003 1234.5\n");
  CHECK(mentions(refusal(replaced(rounded, "9.72e-06", "9.72E-06")).what(), "has rounded"));
}

TEST_CASE("bandwidthTest counts bytes, and its old MB is 1,024,000 of them") {
  const Run run = only_run(kBandwidthTest);
  CHECK(figures(run) == "h2d pageable u8 33554432 10.5\ncopy memcpy u8 33554432 240\n");
  CHECK(run.device.model == "Tesla T4");
  CHECK(!run.measurements.at(0).verified);
  const std::string old = replaced(replaced(kBandwidthTest, "GB/s", "MB/s"), "10.5", "10000.0");
  CHECK(mentions(figures(old), "h2d pageable u8 33554432 10.24\n"));
  CHECK(mentions(figures(replaced(old, "CUDA Bandwidth Test", "bandwidthTest")), " 10.48576\n"));
  CHECK(figures(kBandwidthTestCsv) == "d2h pinned u8 32000000 13.1\n");
  CHECK(figures(replaced(kBandwidthTestCsv, ",", ";")) == "d2h pinned u8 32000000 13.1\n");
  CHECK(figures(replaced(kBandwidthTestCsv, " ", "\xC2\xA0")) == "d2h pinned u8 32000000 13.1\n");
  CHECK(mentions(refusal(replaced(kBandwidthTestCsv, "GB/s", "MB/s")).what(), "in doubt"));
}

TEST_CASE("bandwidthTest's sum over several GPUs belongs to none") {
  CHECK(mentions(refusal(replaced(kBandwidthTest, "1 Device(s)", "2 Device(s)")).what(),
                 "--device=N"));
  CHECK(
      mentions(refusal(replaced(kBandwidthTestCsv, "Used = 1", "Used = 8")).what(), "--device=N"));
}

TEST_CASE("nvbandwidth gives a run for each GPU") {
  const Imported imported = import_runs(kNvbandwidth, options_for({"GPU-a", "GPU-b"}));
  REQUIRE(imported.runs.size() == 2);
  CHECK(imported.runs[1].device.id == "GPU-b");
  CHECK(imported.runs[1].device.model == "NVIDIA L40S");
  CHECK(imported.runs[1].device.host == "node17");
  CHECK(imported.runs[1].environment.driver == "570.86.10");
  CHECK(figures(imported.runs[1]) ==
        "h2d ce u8 536870912 12.55\n"
        "device_to_device_bidirectional_read_total ce_peer0 u8 536870912 42.75\n"
        "host_device_latency sm u8 0 0.0007005 ms\n");
  CHECK(mentions(imported.skipped.at(0), "waived"));

  const std::string shown = "$ ./nvbandwidth -b 1024\n" + std::string(kNvbandwidth);
  CHECK(mentions(figures(import_runs(shown, options_for({"a", "b"})).runs.at(0)),
                 "h2d ce u8 1073741824 25.1\n"));
}

TEST_CASE("an nvbandwidth matrix that does not fit the GPUs is left out") {
  const Imported imported =
      import_runs(replaced(kNvbandwidth, "12.55", "12.55 9.00"), options_for({"a", "b"}));
  CHECK(imported.runs.at(0).measurements.size() == 2);
  CHECK(mentions(join(imported.skipped, " "), R"("host_to_device_memcpy_ce" was left out)"));
}

TEST_CASE("nvbandwidth's JSON is read like its text") {
  const Imported imported = import_runs(kNvbandwidthJson, options_for({"GPU-a", "GPU-b"}));
  CHECK(figures(imported.runs.at(0)) ==
        "d2h sm u8 67108864 24.1234\n"
        "device_to_device_bidirectional_write_total ce_peer1 u8 67108864 4\n");
  CHECK(imported.skipped.size() == 1);
}

TEST_CASE("nvbench gives a run for each GPU that it used") {
  const std::string_view axes = R"({"name":"Kernel","value":"CUB"},{"name":"N","value":"1000000"})";
  const std::string file = nvbench(
      nvbench_state(0, axes, "12e9") + "," + nvbench_state(2, axes, "24e9") +
      R"(,{"device":2,"name":"big","is_skipped":true,"skip_reason":"no memory","summaries":null})");
  const Imported imported = import_runs(file, options_for({"GPU-a", "GPU-c"}));
  CHECK(figures(imported.runs.at(0)) == "add cub f32 1000000 12\n");
  CHECK(figures(imported.runs.at(1)) == "add cub f64 1000000 24\n");
  CHECK(imported.runs.at(1).device.model == "C");
  CHECK(imported.runs.at(0).measurements.at(0).time.value_or(Timing()).median.count() == 0.99);
  CHECK(mentions(imported.skipped.at(0), "no memory"));
}

TEST_CASE("an nvbench benchmark is our add only if it moves an add's bytes") {
  const std::string_view axes =
      R"({"name":"T","value":"F32"},{"name":"Elements","value":"1000000"},{"name":"Stride","value":"2"})";
  CHECK(figures(nvbench(nvbench_state(0, axes, "8e9"))) == "vector_add stride=2 f32 1000000 8\n");
  CHECK(figures(nvbench(nvbench_state(0, "", "8e9"))) == "vector_add default u8 8000000 8\n");
  CHECK(mentions(refusal(R"({"devices":[],"benchmarks":[7]})").what(), "nvbench's JSON"));
}

TEST_CASE("a tool's output that is cut short gives its complete figures, and no wrong one") {
  check_every_cut(kBabelStream, "250000.125");
  check_every_cut(kBabelStreamCsv, "1.2345e+06,");
  check_every_cut(kBandwidthTest, "10.5");
  check_every_cut(kBandwidthTestCsv, "NumDevsUsed = 1");
  check_every_cut(kNvbandwidth, "12.55", options_for({"a", "b"}));
  check_every_cut(kNvbandwidthJson, kNvbandwidthJson, options_for({"a", "b"}));
}

TEST_CASE("the check of cuts catches an importer that refuses them all, or misreads one") {
  const auto refuses = [](std::string_view cut) {
    return import_runs(cut == kBabelStream ? cut : "", options_for());
  };
  CHECK(first_bad_cut(kBabelStream, "250000.125", refuses) == kBabelStream.find("250000.125") + 10);
  const auto pads_with_zeros = [](std::string_view cut) {
    return import_runs(std::string(cut) + (cut.ends_with("260123.4") ? "00" : ""), options_for());
  };
  CHECK(first_bad_cut(kBabelStream, "250000.125", pads_with_zeros) ==
        kBabelStream.find("260123.4") + 8);
}

TEST_CASE("each importer declares what stored runs of its tool are taken to declare") {
  const auto add = [](std::string_view n, std::string_view rate) {
    return nvbench(nvbench_state(0, fmt::format(R"({{"name":"N","value":"{}"}})", n), rate));
  };
  const std::string tutorial = "N,BlockSize,Bandwidth(GB/s)\n16777215,256,900\n16777216,256,900\n";
  std::vector<Run> runs;
  for (const std::string& file :
       {std::string(kBabelStream), std::string(kBabelStreamCsv), std::string(kBandwidthTest),
        replaced(kBandwidthTest, "33554432", "4096"), std::string(kBandwidthTestCsv), tutorial,
        add("1000000", "12e9"), add("100000000", "12e11"), add("1000000", "8e9"),
        add("1000000", "0")}) {
    runs.push_back(only_run(file));
  }
  for (const std::string& file :
       {std::string(kNvbandwidth), "$ nvbandwidth -b 8\n" + std::string(kNvbandwidth),
        std::string(kNvbandwidthJson)})
    runs.push_back(import_runs(file, options_for({"a", "b"})).runs.at(0));
  for (const Run& run : runs) {
    for (const Measurement& m : run.measurements) {
      INFO(canonical_json(m.key));
      // What a link declares depends on the rest of its matrix.
      CHECK((m.details.contains("gpu") || m.traits == short_form_traits(m.key)));
    }
  }
}

TEST_CASE("transfers and latencies depend on the host, and small arrays vary widely") {
  const Run links = import_runs(kNvbandwidth, options_for({"a", "b"})).runs.at(0);
  CHECK(links.measurements.at(0).traits == FigureTraits{.depends_on_host = true});
  CHECK(links.measurements.at(1).traits == FigureTraits{.depends_on_host = true});
  const std::string nvlink = replaced(kNvbandwidth, "40.25", "540.25");
  CHECK(import_runs(nvlink, options_for({"a", "b"})).runs.at(0).measurements.at(1).traits ==
        FigureTraits{});
  CHECK(links.measurements.at(2).traits == FigureTraits{.depends_on_host = true});
  CHECK(links.measurements.at(2).key.better == Better::lower);
  CHECK(only_run(kBabelStreamCsv).measurements.at(0).traits == FigureTraits{.varies_widely = true});
}

TEST_CASE("the name of an nvbench benchmark declares nothing") {
  const std::string file = nvbench(nvbench_state(0, R"({"name":"N","value":"25536"})", "8e9"));
  for (const char* name : {"ghost_read", "h2d", "sgemm", "copy"})
    CHECK(only_run(replaced(file, "vector_add", name)).measurements.at(0).traits == FigureTraits{});
}

TEST_CASE("a run with a latency has the same id in every release") {
  CHECK(import_runs(kNvbandwidth, options_for({"GPU-a", "GPU-b"})).runs.at(0).id ==
        "nvbandwidth-a5a9d88d3adb9700c950afce99d462f6");
  const Run timed = only_run(nvbench(nvbench_state(0, "", "0")));
  CHECK(figures(timed) == "vector_add default unknown 0 0.99 ms\n");
  CHECK(timed.id == "nvbench-05dd662cf686c9eedf8b1acc758da9d7");
}

TEST_CASE("a copy from Windows, a terminal or a batch log is the same run") {
  const std::string windows = replaced(kBabelStream, "\n", "\r\n");
  std::string utf16 = "\xFF\xFE";
  for (const char c : windows) utf16 += {c, '\0'};
  for (const std::string& copy :
       {"\xEF\xBB\xBF" + windows, utf16, replaced(kBabelStream, "Add", "\x1B[1mAdd\x1B[0m"),
        fmt::format("[me@n1 ~]$ srun cuda-stream\nsrun: job 7 queued\n{}[me@n1 ~]$ ", kBabelStream),
        " 3: " + replaced(kBabelStream, "\n", "\n 3: "), fmt::format("{0}{0}", kBabelStream)}) {
    CHECK(only_run(copy).id == only_run(kBabelStream).id);
  }
}

TEST_CASE("a run's id follows from its figures, device and time, in every release") {
  const std::string id = only_run(kBabelStream).id;
  CHECK(id == "babelstream-e848f6391f8c1792347c512dd6361443");
  CHECK(only_run(replaced(kBabelStream, "260123.456", "260123.457")).id != id);
  CHECK(only_run(kBabelStream, options_for({"GPU-b"})).id != id);
  CHECK(only_run(kBabelStream, {.devices = {"GPU-a"}, .started_at = Timestamp()}).id != id);
}

TEST_CASE("concatenated outputs take one device id for all, or one each") {
  const std::string two = std::string(kBabelStream) + replaced(kBabelStream, "270000", "130000");
  CHECK(import_runs(two, options_for()).runs.at(1).device.id == "GPU-a");
  CHECK(import_runs(two, options_for({"GPU-a", "GPU-b"})).runs.at(1).device.id == "GPU-b");
  CHECK(refusal(two, options_for({"a", "b", "c"})).field() == "device");
  CHECK(refusal(std::string(kBabelStream) + replaced(kBabelStream, "T4", "P4")).field() ==
        "device");

  const Imported mixed =
      import_runs(fmt::format("{}{}", kBandwidthTest, kBabelStream), options_for());
  CHECK(mixed.format == "babelstream+bandwidthtest");
  CHECK(mixed.runs.size() == 2);
}

TEST_CASE("an option that is missing or contradicts the file is named") {
  CHECK(refusal(kBabelStream, {.devices = {"GPU-a"}}).field() == "started_at");
  CHECK(refusal(kBabelStream, options_for({})).field() == "device");
  CHECK(refusal(kBabelStream, options_for({"my gpu"})).field() == "device");
  CHECK(mentions(refusal(kNvbandwidth).what(), "device lists 1 id, but the file has 2 devices"));
  CHECK(refusal(kNvbandwidth, options_for({"a", "a"})).field() == "device");

  ImportOptions options = options_for({"a", "b"});
  options.model = "l40s";
  options.host = "node17.example.org";
  CHECK(import_runs(kNvbandwidth, options).runs.at(0).device.model == "NVIDIA L40S");
  options.host = "node1";
  CHECK(refusal(kNvbandwidth, options).field() == "host");
  options.model = "L40";
  CHECK(refusal(kNvbandwidth, options).field() == "model");
}

TEST_CASE("the error for an unknown format lists the known ones") {
  CHECK(mentions(refusal("").what(), "empty"));
  CHECK(mentions(refusal("a,b\n1,2\n").what(), "BabelStream (text, CSV)"));
  CHECK(mentions(refusal(R"({"a":1})").what(), "not recognised"));
  CHECK(mentions(refusal(R"({"nvbandwidth":{)").what(), "never ends"));
}

}  // namespace vecbench::testing
