// The histogram of one site's durations, beside the list of sites to choose from.
import { logAxis } from "./axes.js";
import { Chart, tipLine } from "./chart.js";
import { code, html, shorten, svg } from "./dom.js";
import { histogramOf } from "./model.js";
import { redraw } from "./sections.js";
import { count, duration, quantity, roundDuration, share } from "./units.js";
import { caption, matcher, moreButton, rove, searchBox, tiles } from "./widgets.js";

/** @import { Model, Row } from "./model.js" */
/** @import { Section } from "./sections.js" */

const LIST_PX = 330;
const SIDE_BY_SIDE_PX = 760;
const LISTED_SITES = 50;
const SPARK = { width: 72, height: 16 };

let chosenSite = "";
let listedSites = LISTED_SITES;

const latencySearch = searchBox("Search sites", () => redraw("latency"));

/**
 * Both are logarithmic, so that a few slow runs show beside a million others.
 * @param {ReturnType<typeof histogramOf>["bars"]} bars
 * @param {number} deadline
 */
function histogramAxes(bars, deadline) {
  const from = Math.max(Math.min(bars[0].from, deadline || Infinity), 1), to = Math.max(bars.at(-1)?.to ?? 1, deadline);
  const margin = Math.max((to / from) ** 0.03, 1.05);
  return {
    x: logAxis(from / margin, to * margin, roundDuration),
    y: logAxis(0.5, Math.max(...bars.map(({ spans }) => spans)) * 1.3, (spans) => quantity(spans, ""), true),
  };
}

/**
 * @param {Row} row
 * @param {number} width
 * @param {number} height
 */
function drawHistogram(row, width, height) {
  const { bars, p999 } = histogramOf(row), { deadline, name, colour } = row.site;
  if (bars.length === 0) return null;
  const { x, y } = histogramAxes(bars, deadline);
  const chart = new Chart(`Durations of ${name}`, { width, height, left: 42, top: 46 }, x, y);
  for (const { from, to, spans } of bars) {
    const box = chart.column(from, to), late = deadline > 0 && from >= deadline;
    chart.add("rect", {
      x: box.x, width: Math.max(box.width - 0.7, 2), y: chart.y(spans), height: chart.bottom - chart.y(spans),
      style: `fill: ${late ? "var(--bad)" : colour}`,
    });
  }
  /** @type {[number, string, string][]} */
  const rules = [[row.p50, "p50", ""], [row.timed >= 100 ? row.p99 : 0, "p99", ""],
    [row.timed >= 1000 ? p999 : 0, "p99.9", ""], [deadline, "deadline", "bad"]];
  for (const rule of rules.filter(([ns]) => ns > 0).sort((a, b) => a[0] - b[0])) chart.rule(...rule);
  chart.inspect({
    count: bars.length,
    box: (index) => chart.column(bars[index].from, bars[index].to),
    describe: (index) => [
      html("strong", {}, `${duration(bars[index].from)} to ${duration(bars[index].to)}`),
      tipLine(["runs"], `${count(bars[index].spans)} (${share(bars[index].spans, row.timed)})`),
    ],
  });
  return chart.element;
}

/** @param {Row} row */
function drawSpark(row) {
  const { bars } = histogramOf(row), { width, height } = SPARK;
  if (bars.length === 0) return null;
  const { x, y } = histogramAxes(bars, 0);
  const outline = bars.map(({ from, to, spans }) =>
    `M${x.at(from) * width},${height}v${-y.at(spans) * height}` +
    `h${Math.max((x.at(to) - x.at(from)) * width, 1)}V${height}`);
  return svg("svg", { ...SPARK, "aria-hidden": true },
    svg("path", { d: outline.join(""), style: `fill: ${row.site.colour}` }));
}

/**
 * @param {Row[]} rows
 * @param {Row} chosen
 */
function drawSiteList(rows, chosen) {
  const listed = rows.slice(0, listedSites);
  if (!listed.includes(chosen)) listed.unshift(chosen);
  const buttons = listed.map((row) => {
    const click = () => {
      chosenSite = row.site.key;
      redraw("latency");
    };
    return html("button", { tabindex: -1, "aria-pressed": row === chosen, "data-key": `site ${row.numbers[0]}`, click },
      html("span", { class: "name" }, shorten(row.site.name, 80)), drawSpark(row),
      html("span", { class: "quiet" }, duration(row.p50)));
  });
  /** @param {KeyboardEvent} event */
  const keydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], next = step && buttons[listed.indexOf(chosen) + step];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  };
  const list = html("div", { class: "sites scroll", role: "group", "aria-label": "Sites, with medians", keydown },
    ...buttons,
    moreButton("latency", "more sites", rows.length - listedSites, () => (listedSites += 4 * LISTED_SITES)));
  rove(list, buttons[listed.indexOf(chosen)], () => {});
  return list;
}

/**
 * The site that a finding sends the reader to; else the costliest that ran more than once.
 * @param {Model} model
 * @param {Row[]} rows
 */
function mostTelling({ data, names }, rows) {
  const finding = data.findings.find(({ kind }) => ["missed", "met", "tail"].includes(kind));
  return rows.find(({ site }) => site === names[finding?.site ?? -1]) ?? rows.find(({ timed }) => timed > 1) ?? rows[0];
}

/** @type {Section} */
export const latencySection = {
  id: "latency",
  title: "Latency",
  controls: [latencySearch],
  has: ({ sites }) => sites.some(({ timed }) => timed > 0),
  pick(site) {
    chosenSite = site.key;
    latencySearch.value = "";
  },
  draw(model, width) {
    const matches = matcher(latencySearch.value);
    const rows = model.sites.filter(({ timed, site }) => timed > 0 && (!matches || matches(site.name)));
    if (rows.length === 0) return [caption("No site has such a name.")];
    const row = rows.find(({ site }) => site.key === chosenSite) ?? mostTelling(model, rows);
    const { min, p999 } = histogramOf(row), wide = width >= SIDE_BY_SIDE_PX;
    return [html("div", { class: "beside", style: wide ? `grid-template-columns: ${LIST_PX - 20}px 1fr` : "" },
      drawSiteList(rows, row),
      html("div", {},
        html("h3", {}, code(row.site.name), " ", html("span", { class: "quiet" }, row.site.place.replace(/.*\//, ""))),
        tiles([[row.estimated ? "timed runs" : "runs", count(row.timed)],
          ["min", duration(min)], ["p50", duration(row.p50)],
          ["mean", duration(row.mean)], ["p99", duration(row.p99)], ["p99.9", duration(p999)],
          ["max", duration(row.max)]]),
        drawHistogram(row, wide ? width - LIST_PX : width, 170),
        caption("Runs by duration. Both axes are logarithmic.")))];
  },
};
