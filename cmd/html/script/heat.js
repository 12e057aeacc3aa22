// The heat map: a lane for each rank or thread, by time.
import { timeAxis } from "./axes.js";
import { Chart, LETTER_PX, tipLine } from "./chart.js";
import { html, shorten } from "./dom.js";
import { duration } from "./units.js";
import { edgeOf } from "./utilisation.js";
import { caption, switcher } from "./widgets.js";

/** @import { Section } from "./sections.js" */
/** @import { Measure, Time } from "./types.js" */

/** @typedef {{title: string, meaning: string, measures: Measure[], rgb: number[]}} Heat */

const TALLEST_LANE_PX = 22;
const TALLEST_MAP_PX = 512;
const LABEL_PX = 14;

/** @type {Heat[]} */
const HEATS = [
  { title: "Busy", meaning: "at work in spans", measures: ["busy"], rgb: [47, 125, 235] },
  { title: "Blocked", meaning: "communicating or idle", measures: ["communication", "waiting"], rgb: [235, 104, 35] },
  { title: "Outside", meaning: "outside any span", measures: ["outside"], rgb: [139, 104, 220] },
];

/** @type {[Measure, string][]} */
const MEASURE_TITLES =
  [["busy", "busy"], ["communication", "communication"], ["waiting", "waiting"], ["outside", "outside any span"]];

let chosenHeat = "";

/**
 * One pixel for each cell, which the browser stretches. Its opacity is the heat, so it suits both themes.
 * @param {Time} time
 * @param {Heat} heat
 */
function paintCells({ lanes, busy }, { measures, rgb }) {
  const canvas = html("canvas", { width: busy.length, height: lanes.length });
  const image = new ImageData(busy.length, lanes.length);
  let at = 0;
  for (const lane of lanes) {
    for (let bin = 0; bin < busy.length; bin++, at += 4) {
      image.data.set(rgb, at);
      image.data[at + 3] = 2.55 * measures.reduce((sum, measure) => sum + lane[measure][bin], 0);
    }
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/**
 * @param {Time} time
 * @param {Heat} heat
 * @param {number} width
 */
function drawHeatMap(time, heat, width) {
  const { lanes } = time, bins = time.busy.length;
  const lanePx = Math.max(Math.min(Math.floor(TALLEST_MAP_PX / lanes.length), TALLEST_LANE_PX), 1);
  const letters = Math.min(Math.max(...lanes.map(({ name }) => name.length)), width < 600 ? 10 : 24);
  const size = { width, height: lanePx * lanes.length, left: Math.max(Math.ceil(letters * LETTER_PX) + 8, 42), top: 6 };
  const chart = new Chart("Heat map", size, timeAxis(time.from_ns, time.to_ns)), { plot } = chart;
  const cells = paintCells(time, heat);
  cells.style.cssText = `left: ${plot.x}px; top: ${plot.y}px; width: ${plot.width}px; height: ${plot.height}px`;
  chart.element.prepend(cells);
  const labelEvery = [1, 2, 4, 8, 50].find((step) => step * lanePx >= LABEL_PX) ?? 1;
  lanes.forEach(({ name }, index) => {
    const y = plot.y + index * lanePx;
    if (index % labelEvery === 0)
      chart.add("text", { class: "end", x: plot.x - 6, y: y + lanePx / 2 + 4 }, shorten(name, letters));
    if (lanePx >= 8) chart.add("path", { class: "gap", d: `M${plot.x},${y}H${chart.right}` });
  });
  /**
   * @param {number} fraction
   * @param {number} count
   */
  const step = (fraction, count) => Math.min(Math.max(Math.floor(fraction * count), 0), count - 1);
  chart.inspect({
    count: bins * lanes.length,
    stride: bins,
    find: (x, y) => step((y - plot.y) / plot.height, lanes.length) * bins + step((x - plot.x) / plot.width, bins),
    box: (cell) => ({
      ...chart.column(edgeOf(time, cell % bins), edgeOf(time, (cell % bins) + 1)),
      y: plot.y + Math.floor(cell / bins) * lanePx, height: lanePx,
    }),
    describe(cell) {
      const lane = lanes[Math.floor(cell / bins)], bin = cell % bins;
      return [html("strong", {}, `${lane.name}, at ${duration(edgeOf(time, bin))}`),
        ...MEASURE_TITLES.map(([measure, title]) => tipLine([title], `${lane[measure][bin]}%`))];
    },
  });
  return chart.element;
}

/** @type {Section} */
export const heatSection = {
  id: "heat",
  title: "Heat map",
  has: ({ data }) => data.time?.lanes.length && data.time.sites.length,
  draw({ data: { time, ranks } }, width) {
    if (!time) return [];
    const heats = HEATS.filter(({ measures }) => measures.some((measure) => time[measure].some((ns) => ns > 0)));
    const heat = heats.find(({ title }) => title === (chosenHeat || (ranks > 1 ? "Blocked" : "Busy"))) ?? heats[0];
    const ramp = `background: linear-gradient(to right, var(--hover), rgb(${heat.rgb.join(" ")}))`;
    return [
      html("div", { class: "bar-of-tools" },
        switcher("heat", "Measure", heats.map(({ title }) => title), heats.indexOf(heat),
          (index) => (chosenHeat = heats[index].title)),
        html("span", { class: "quiet" }, "0", html("i", { class: "ramp", style: ramp }), "100%")),
      drawHeatMap(time, heat, width),
      caption(`The share of each ${ranks > 1 ? "rank" : "thread"}'s time that it spent ${heat.meaning}.`),
    ];
  },
};
