// Power over time, and the energy of each sensor, site and phase.
import { code, html } from "./dom.js";
import { drawGauges, isPower } from "./gauges.js";
import { duration, quantity } from "./units.js";
import { caption, meter, tiles, titledTable } from "./widgets.js";

/** @import { Section } from "./sections.js" */
/** @import { Energy } from "./types.js" */

/** @param {number | null | undefined} value */
const joules = (value) => typeof value === "number" && quantity(value, "J");

/** @param {number | null} value */
const watts = (value) => value !== null && quantity(value, "W");

/** @param {Energy} energy */
function drawEnergyTables(energy) {
  const sites = energy.sites.filter((site) => site.joules !== null)
    .sort((a, b) => (b.self_joules ?? 0) - (a.self_joules ?? 0));
  return [
    titledTable("power", "Energy by site", [
      ["span", ({ name, too_short, gap }) => html("span", {}, code(name),
        too_short && html("span", { class: "remark" }, "too short"),
        gap && html("span", { class: "remark" }, "gap")), "name"],
      ["self", ({ self_joules }) =>
        html("span", {}, meter(self_joules ?? 0, energy.joules ?? 0), joules(self_joules)), "share"],
      ["total", (site) => joules(site.joules)],
      ["mean power", (site) => watts(site.mean_watts)],
    ], sites),
    sites.some(({ too_short }) => too_short) && caption(`Power is known only every ${duration(energy.resolution_ns)}, `,
      "so a site that is too short gets its share of the energy by time."),
    titledTable("power", "Energy by phase", [
      ["phase", ({ name }) => code(name), "name"],
      ["total", (phase) => joules(phase.joules)],
      ["mean power", (phase) => watts(phase.mean_watts)],
    ], energy.phases),
    titledTable("power", "Sensors", [
      ["sensor", ({ name }) => code(name), "name"],
      ["host", ({ host }) => host, "text"],
      ["in the total", ({ counted }) => (counted ? "yes" : "no"), "text"],
      ["energy", (sensor) => joules(sensor.joules)],
      ["mean power", (sensor) => watts(sensor.mean_watts)],
      ["not read for", ({ gap_ns }) => gap_ns > 0 && duration(gap_ns)],
    ], energy.sensors),
  ];
}

/** @type {Section} */
export const powerSection = {
  id: "power",
  title: "Power",
  has: ({ report }) => report.energy?.sensors.length || report.gauges.some(isPower),
  draw(model, width) {
    const { energy, gauges } = model.report;
    return [
      energy && tiles([
        ["energy", joules(energy.joules)],
        ["mean power", watts(energy.mean_watts)],
        ["CPU and memory", joules(energy.cpu_joules)],
        ["GPU", joules(energy.gpu_joules)],
        ["outside any span", joules(energy.outside_joules)],
        ["for each token", joules(energy.joules_per_token)],
      ]),
      ...drawGauges("power", model, gauges.filter(isPower), width),
      ...(energy ? drawEnergyTables(energy) : []),
    ];
  },
};
