// Utilisation over time, stacked by site, under the phases and marks.
import { linearAxis, timeAxis } from "./axes.js";
import { Chart, LETTER_PX, tipLine } from "./chart.js";
import { code, html, shorten, svg } from "./dom.js";
import { duration, quantity, threeDigits } from "./units.js";
import { caption, swatch } from "./widgets.js";

/** @import { Model } from "./model.js" */
/** @import { Section } from "./sections.js" */
/** @import { Time } from "./types.js" */

/** @typedef {{name: string, colour: string, ns: number[], isSite?: boolean}} Layer */

const PHASE_PX = 20;
const MARK_PX = 12;

/**
 * The start of a bin, or the end of the one before it.
 * @param {Time} time
 * @param {number} bin
 */
export function edgeOf({ from_ns, to_ns, busy }, bin) {
  return from_ns + ((to_ns - from_ns) * bin) / busy.length;
}

/**
 * From the bottom up, with idle time last.
 * @param {Model} model
 * @param {Time} time
 * @returns {Layer[]}
 */
function layersOf({ names }, time) {
  const sites = time.sites.map(({ site, self_ns }) => ({ ...names[site], ns: self_ns, isSite: true }));
  const others = time.busy.map((busy, bin) =>
    sites.reduce((left, { ns }) => left - ns[bin], busy + time.communication[bin] + time.waiting[bin]));
  return [
    ...sites.filter(({ kind }) => kind !== "wait"),
    { name: "other sites", colour: "var(--other)", ns: others },
    ...sites.filter(({ kind }) => kind === "wait"),
    { name: "outside any span", colour: "var(--outside)", ns: time.outside },
  ].filter(({ ns }) => ns.some((value) => value > 0));
}

/**
 * @param {Chart} chart
 * @param {Model} model
 * @param {Time} time
 */
function drawStretches(chart, { report }, time) {
  for (const { phase, from_ns, to_ns } of time.stretches) {
    if (to_ns <= time.from_ns || from_ns >= time.to_ns) continue;
    const { x, width } = chart.column(from_ns, to_ns), { name } = report.phases[phase];
    const room = Math.floor((width - 8) / LETTER_PX);
    chart.add("rect", { class: "phase", x, y: 0, width: Math.max(width - 1, 1), height: PHASE_PX - 3, rx: 3 });
    if (room < 3) continue;
    chart.add("path", { class: "rule", d: `M${x},${PHASE_PX - 3}V${chart.bottom}` });
    chart.add("text", { class: "ink", x: x + 4, y: 12.5 }, shorten(name, room));
  }
}

/**
 * The last of each is always known, even where the samples are thinned.
 * @param {Model} model
 * @param {Time} time
 */
function marksIn({ report }, time) {
  return report.marks.flatMap(({ name, samples, last_at_ns }) =>
    [...new Set([...samples.map(({ at_ns }) => at_ns), last_at_ns])].map((at) => ({ name, at })))
    .filter(({ at }) => at >= time.from_ns && at <= time.to_ns);
}

/**
 * @param {Model} model
 * @param {Time} time
 * @param {number} width
 */
function drawUtilisation(model, time, width) {
  const layers = layersOf(model, time), bins = time.busy.length, binNs = edgeOf(time, 1) - time.from_ns;
  const marks = marksIn(model, time);
  const most = Math.max(...time.busy.map((_, bin) => layers.reduce((sum, { ns }) => sum + ns[bin], 0))) / binNs;
  const top = 8 + (time.stretches.length > 0 ? PHASE_PX : 0) + (marks.length > 0 ? MARK_PX : 0);
  const chart = new Chart("Utilisation over time", { width, height: 200, top, left: 42 },
    timeAxis(time.from_ns, time.to_ns), linearAxis(0, most * 1.001, (threads) => quantity(threads, "")));
  const heights = Array(bins).fill(0);
  const outlines = layers.map(({ ns }) => ns.map((value, bin) =>
    `V${chart.y((heights[bin] += value) / binNs).toFixed(1)}H${chart.x(edgeOf(time, bin + 1)).toFixed(1)}`).join(""));
  for (let index = layers.length - 1; index >= 0; index--) {
    const d = `M${chart.plot.x},${chart.bottom}${outlines[index]}V${chart.bottom}`;
    chart.add("path", { class: "layer", d, style: `fill: ${layers[index].colour}` });
  }
  drawStretches(chart, model, time);
  const places = new Set(marks.map(({ at }) => Math.round(chart.x(at))));
  chart.add("path", { class: "mark", d: [...places].map((x) => `M${x},${top - 2}l-4,-8h8z`).join("") });
  chart.inspect({
    count: bins,
    box: (bin) => chart.column(edgeOf(time, bin), edgeOf(time, bin + 1)),
    describe(bin) {
      const from = edgeOf(time, bin), to = edgeOf(time, bin + 1), middle = (from + to) / 2;
      const stretch = time.stretches.find(({ from_ns, to_ns }) => from_ns <= middle && middle < to_ns);
      const marked = new Set(marks.filter(({ at }) => at >= from && at <= to).map(({ name }) => shorten(name, 30)));
      return [
        html("strong", {}, `${duration(from)} to ${duration(to)}`),
        stretch && tipLine(["phase"], shorten(model.report.phases[stretch.phase].name, 30)),
        marked.size > 0 && tipLine(["marks"], shorten([...marked].join(", "), 40)),
        ...layers.toReversed().map(({ name, colour, ns }) =>
          ns[bin] > 0 && tipLine([swatch(colour), shorten(name, 32)], threeDigits(ns[bin] / binNs))),
      ];
    },
  });
  return [
    chart.element,
    html("ul", { class: "legend" },
      ...layers.map(({ name, colour, isSite }) => html("li", {}, swatch(colour), isSite ? code(name) : name)),
      marks.length > 0 && html("li", {},
        svg("svg", { width: 14, height: 9 }, svg("path", { class: "mark", d: "M4,9l-4,-8h8z" })),
        `marks: ${shorten(model.report.marks.map(({ name }) => name).join(", "), 120)}`)),
    caption("Height is the number of threads in each site, by self time. Async spans are left out.",
      (marks.length > 0 || time.stretches.length > 0) && " Marks and phases that come very often are thinned."),
  ];
}

/** @type {Section} */
export const utilisationSection = {
  id: "utilisation",
  title: "Utilisation",
  has: ({ data }) => data.time && data.time.sites.length + data.time.stretches.length + data.report.marks.length > 0,
  draw: (model, width) => (model.data.time ? drawUtilisation(model, model.data.time, width) : []),
};
