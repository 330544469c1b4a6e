import type { VNode } from "preact";
import type { Measurement, Run } from "../../api/types";
import { count, fixed, percent, withUnit } from "../../lib/format";
import { prose } from "../../lib/prose";
import { Facts, Panel } from "../../parts/layout";

function outOf(value: number | null, most: number | null, unit: string): string {
  return value === null || most === null
    ? withUnit(value, unit)
    : `${fixed(value)} of ${withUnit(most, unit)}`;
}

export function sensorsOf({
  telemetry: sensors,
}: Pick<Measurement, "telemetry">): Record<string, string | null | false> {
  if (!sensors) return {};
  const reasons = sensors.throttle_reasons;
  return {
    Temperature: withUnit(sensors.temperature_c, "°C"),
    "Memory temperature": withUnit(sensors.memory_temperature_c, "°C"),
    Power: outOf(sensors.power_w, sensors.power_limit_w, "W"),
    "SM clock": outOf(sensors.sm_clock_mhz, sensors.max_sm_clock_mhz, "MHz"),
    "Memory clock": outOf(sensors.memory_clock_mhz, sensors.max_memory_clock_mhz, "MHz"),
    Throttling: reasons && (reasons.length > 0 ? `By ${prose(reasons.join(", "))}` : "None"),
    "PCIe link": outOf(sensors.pcie_width, sensors.max_pcie_width, "lanes"),
    "PCIe generation": outOf(sensors.pcie_generation, sensors.max_pcie_generation, ""),
    "Corrected by ECC": sensors.ecc_corrected !== null && count(sensors.ecc_corrected, "error"),
    Uncorrectable: sensors.ecc_uncorrected !== null && count(sensors.ecc_uncorrected, "error"),
    Xids: sensors.xids?.join(", ") ?? null,
  };
}

export function Conditions({ run, measurement }: { run: Run; measurement: Measurement }): VNode {
  const { environment } = run;
  const { occupancy, grid_size: grid, block_size: block } = measurement;
  return (
    <Panel title="Conditions">
      <Facts
        of={{
          ...sensorsOf(measurement),
          Launch: grid && block && `${count(grid, "block")} of ${count(block, "thread")}`,
          "Registers a thread": measurement.registers_per_thread,
          Occupancy: occupancy !== null && percent(100 * occupancy, 0),
          Threads: measurement.threads,
          SIMD: measurement.simd,
          Driver: environment.driver,
          VBIOS: environment.vbios,
          CUDA: environment.cuda_runtime,
          System: environment.os,
          Platform: environment.platform,
          vecbench: environment.vecbench,
          Run: run.id,
        }}
      />
    </Panel>
  );
}
