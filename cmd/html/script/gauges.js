// Values over time, a small chart for each.
import { timeAxis, valueAxis } from "./axes.js";
import { Chart, tipLine } from "./chart.js";
import { code, html } from "./dom.js";
import { duration, quantity } from "./units.js";
import { moreButton } from "./widgets.js";

/** @import { Model } from "./model.js" */
/** @import { Section } from "./sections.js" */
/** @import { Gauge } from "./types.js" */

const GAUGE_GAP_PX = 24;
const NARROWEST_GAUGE_PX = 420;
const FIRST_GAUGES = 6;

/** @type {Map<string, number>} */
const gaugesAskedFor = new Map();

/** @param {Gauge} gauge */
export function isPower({ unit }) {
  return unit === "W";
}

/**
 * Where several processes may each have reported a value, the samples are dots, which no line joins.
 * @param {Model} model
 * @param {Gauge} gauge
 * @param {number} width
 */
function drawGauge({ data, report }, gauge, width) {
  const { name, unit, min, mean, max } = gauge, { from_ns, to_ns } = data.time ?? { from_ns: 0, to_ns: report.wall_ns };
  const samples = gauge.samples.filter(({ at_ns }) => at_ns >= from_ns && at_ns <= to_ns);
  const chart = new Chart(`${name} in ${unit} over time`, { width, height: 110, left: 62 }, timeAxis(from_ns, to_ns),
    valueAxis(min, max, unit === "bytes" || isPower(gauge) ? unit : ""));
  const points = samples.map(({ at_ns, value }) => [chart.x(at_ns), chart.y(value)].map((px) => px.toFixed(1)));
  if (report.energy?.sensors.some((sensor) => sensor.gauge === name)) {
    // Each sample is the mean since the one before.
    const steps = points.map(([x, y]) => `V${y}H${x}`).join(""), start = `M${chart.plot.x},${points[0]?.[1] ?? 0}`;
    chart.add("path", { class: "area", d: `M${chart.plot.x},${chart.y(0)}${steps}V${chart.y(0)}` });
    chart.add("path", { class: "curve", d: start + steps });
  } else if (points.length > 1 && data.processes <= 1) {
    chart.add("path", { class: "area", d: `M${points[0][0]},${chart.y(0)}L${points.join("L")}V${chart.y(0)}` });
    chart.add("path", { class: "curve", d: `M${points.join("L")}` });
  } else {
    chart.add("path", { class: "dots", d: [...new Set(points.map((point) => `M${point}h0`))].join("") });
  }
  chart.inspect({
    count: samples.length,
    box: (index) => chart.column(samples[index].at_ns, samples[index].at_ns),
    describe: (index) => [tipLine([`at ${duration(samples[index].at_ns)}`], quantity(samples[index].value, unit))],
  });
  return html("div", {},
    html("h3", {}, code(name), " ", html("span", { class: "quiet" },
      `${quantity(min, unit)} to ${quantity(max, unit)}, mean ${quantity(mean, unit)}`)),
    chart.element);
}

/**
 * @param {string} section
 * @param {Model} model
 * @param {Gauge[]} gauges
 * @param {number} width
 */
export function drawGauges(section, model, gauges, width) {
  const across = gauges.length > 1 && width >= 2 * NARROWEST_GAUGE_PX ? 2 : 1;
  const each = Math.floor((width - GAUGE_GAP_PX * (across - 1)) / across);
  const most = gaugesAskedFor.get(section) ?? FIRST_GAUGES;
  return [
    html("div", { class: "charts", style: `grid-template-columns: repeat(${across}, ${each}px)` },
      ...gauges.slice(0, most).map((gauge) => drawGauge(model, gauge, each))),
    moreButton(section, "more gauges", gauges.length - most,
      () => gaugesAskedFor.set(section, most + 4 * FIRST_GAUGES)),
  ];
}

/** @type {Section} */
export const gaugesSection = {
  id: "gauges",
  title: "Gauges",
  has: ({ report }) => !report.gauges.every(isPower),
  draw: (model, width) => drawGauges("gauges", model, model.report.gauges.filter((gauge) => !isPower(gauge)), width),
};
