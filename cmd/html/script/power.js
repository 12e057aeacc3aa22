// Power over time, and the energy of each sensor, site and phase.
import { code, html } from "./dom.js";
import { drawGauges, isPower } from "./gauges.js";
import { duration, quantity } from "./units.js";
import { caption, meter, remark, tiles, titledTable } from "./widgets.js";

/** @import { Section } from "./sections.js" */
/** @import { Energy, Share } from "./types.js" */

/** @param {number | null | undefined} value */
const joules = (value) => typeof value === "number" && quantity(value, "J");

/** @param {number | null} value */
const watts = (value) => value !== null && quantity(value, "W");

/** @param {Share} row */
function markedName(row) {
  return html("span", {}, code(row.name), row.async && remark("async"), row.too_short && remark("too short"),
    row.gap && remark("gap"));
}

/** @param {Energy} energy */
function drawEnergyTables(energy) {
  const sites = energy.sites.filter((site) => site.joules !== null)
    .sort((a, b) => Number(a.async) - Number(b.async) || (b.self_joules ?? 0) - (a.self_joules ?? 0));
  return [
    titledTable("power", "Energy by site", [
      ["span", markedName, "name"],
      ["self", (site) => !site.async &&
        html("span", {}, meter(site.self_joules ?? 0, energy.joules ?? 0), joules(site.self_joules)), "share"],
      ["total", (site) => joules(site.joules)],
      ["mean power", (site) => watts(site.mean_watts)],
    ], sites),
    sites.some((site) => site.async) &&
      caption("An async span takes no share. It shows all that was drawn while it ran."),
    titledTable("power", "Energy by phase", [
      ["phase", markedName, "name"],
      ["total", (phase) => joules(phase.joules)],
      ["mean power", (phase) => watts(phase.mean_watts)],
    ], energy.phases),
    [...sites, ...energy.phases].some(({ too_short }) => too_short) && caption("Power is known only every ",
      `${duration(energy.resolution_ns)}, so what is too short leans toward the power of its surroundings.`),
    titledTable("power", "Sensors", [
      ["sensor", ({ name }) => code(name), "name"],
      ["model", ({ model }) => model, "text"],
      ["host", ({ host }) => host, "text"],
      ["in the total", ({ counted }) => (counted ? "yes" : "no"), "text"],
      ["energy", (sensor) => joules(sensor.joules)],
      ["mean power", (sensor) => watts(sensor.mean_watts)],
      ["not read for", ({ gap_ns }) => gap_ns > 0 && duration(gap_ns)],
    ], energy.sensors),
    energy.sensors.length > 0 && caption("A sensor counts all that its hardware draws, for others and at idle too."),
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
