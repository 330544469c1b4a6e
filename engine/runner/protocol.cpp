#include "engine/runner/protocol.h"

#include "schema/codec/fields.h"

namespace vecbench {

// These are not in an unnamed namespace, so that the codec finds them by their argument.
static void fields(Is<SamplingBounds> auto& value, auto&& field) {
  VECBENCH_FIELDS(min_samples, max_samples, min_time, max_time, tolerance, thin);
}

static void fields(Is<UserKernel> auto& value, auto&& field) {
  VECBENCH_FIELDS(name, symbol, parameters, may_write_first_array, has_64_bit_count, dtype,
                  elements_per_thread, cubin);
}

static void fields(Is<BenchmarkCase> auto& value, auto&& field) {
  VECBENCH_FIELDS(benchmark, variant, dtype, n, block_size, cache, seed, sampling, notes,
                  blocks_per_sm, duration, device, frozen_revision, summary_only, user_kernel);
}

static void fields(Is<Command> auto& value, auto&& field) {
  VECBENCH_FIELDS(list_gpus, open, measure, add_status, read_sensors, take_xids, take_samples,
                  yields, validates_inforom, ancestor);
}

static void fields(Is<OpenedDevice> auto& value, auto&& field) {
  VECBENCH_FIELDS(device, environment);
}

static void fields(Is<IdleGpuReading> auto& value, auto&& field) {
  VECBENCH_FIELDS(device_id, serial, readings, vbios);
}

static void fields(Is<Reply> auto& value, auto&& field) {
  VECBENCH_FIELDS(gpus, opened, progress, partial, further, measurement, with_status, failure,
                  readings);
}

std::string to_line(const Command& command) { return encode_text(command); }
std::string to_line(const Reply& reply) { return encode_text(reply); }
Command parse_command(std::string_view line) { return decode_text<Command>(line); }
Reply parse_reply(std::string_view line) { return decode_text<Reply>(line); }

}  // namespace vecbench
