// The data as objects: sites with their colours, and the tree with its links.

/** @import { Data } from "./types.js" */

/**
 * @typedef {{
 *   name: string, kind: string, unit: string, place: string, deadline: number, launch: boolean,
 *   key: string, colour: string,
 * }} Site Its key lasts from one live reading to the next.
 */

/**
 * @typedef {{
 *   site: Site, depth: number, async: boolean, fast: boolean, count: number, open: number, timed: number,
 *   total: number, self: number, mean: number, p50: number, p99: number, max: number, missed: number, rate: number,
 *   estimated: boolean, below: number, above: number,
 *   parent: Row | null, children: Row[], width: number, numbers: number[],
 * }} Row Times are nanoseconds. Its width also covers its children on other threads.
 */

/** @typedef {{data: Data, report: Data["report"], names: Site[], root: Row, tree: Row[], sites: Row[]}} Model */

const COLOURS = 9;
const GREY = "var(--other)";
const ROW_NUMBERS = 16;

/** @type {Map<string, number>} So that a live page keeps its colours when two sites change places. */
let leadingColours = new Map();

/**
 * The order is that of begin_row() in ../data_rows.c.
 * @param {Site} site
 * @param {number[]} numbers
 * @returns {Row}
 */
function readRow(site, numbers) {
  const [, depth, flags, count, open, timed, total, self, mean, p50, p99, max, missed, below, above, rate] = numbers;
  return {
    site, depth, async: (flags & 1) > 0, fast: (flags & 2) > 0, count, open, timed, total, self, mean, p50, p99, max,
    missed, rate, estimated: (flags & 4) > 0, below, above, parent: null, children: [], width: 0, numbers,
  };
}

/**
 * What only a row of the flat list has.
 * @param {Row} row
 */
export function histogramOf(row) {
  const [min, p999, ...rest] = row.numbers.slice(ROW_NUMBERS);
  const bars = [];
  for (let at = 0; at < rest.length; at += 3) bars.push({ from: rest[at], to: rest[at + 1], spans: rest[at + 2] });
  return { min, p999, bars };
}

/**
 * The leading sites, which are stacked in one chart, each get a colour of their own.
 * @param {Site[]} leading
 * @param {Row[]} sites
 */
function paint(leading, sites) {
  const kept = new Map([...leadingColours].filter(([key]) => leading.some((site) => site.key === key)));
  const free = [...Array(COLOURS).keys()].filter((colour) => ![...kept.values()].includes(colour));
  for (const site of leading) if (!kept.has(site.key)) kept.set(site.key, free.shift() ?? 0);
  sites.forEach(({ site }, place) => {
    const colour = `var(--site-${kept.get(site.key) ?? place % COLOURS})`;
    site.colour = site.kind === "wait" ? `color-mix(in srgb, ${colour} 45%, var(--idle))` : colour;
  });
  leadingColours = kept;
}

/**
 * @param {Row} root
 * @param {Row[]} tree Parents first.
 */
function link(root, tree) {
  const above = [root];
  for (const row of tree) {
    row.parent = above[row.depth - 1];
    row.parent.children.push(row);
    above[row.depth] = row;
  }
  for (let index = tree.length - 1; index >= 0; index--) {
    const row = tree[index];
    row.width = Math.max(row.total, row.width + row.self);
    if (row.parent) row.parent.width += row.width;
  }
}

/**
 * @param {Data} data
 * @returns {Model}
 */
export function readModel(data) {
  /** @type {Map<string, number>} */
  const namesakes = new Map();
  const names = data.names.map(([name, kind, unit, file, line, deadline, launch]) => {
    const number = namesakes.get(name) ?? 0;
    namesakes.set(name, number + 1);
    const place = file ? `${file}:${line}` : "";
    return { name, kind, unit, place, deadline, launch: launch > 0, key: `${number}:${name}`, colour: GREY };
  });
  const tree = data.tree.map((numbers) => readRow(names[numbers[0]], numbers));
  const sites = data.sites.map((numbers) => readRow(names[numbers[0]], numbers));
  const all = { name: "all", kind: "", unit: "", place: "", deadline: 0, launch: false, key: "", colour: GREY };
  const root = readRow(all, Array(ROW_NUMBERS).fill(0));
  link(root, tree);
  paint(data.time?.sites.map(({ site }) => names[site]) ?? [], sites);
  return { data, report: data.report, names, root, tree, sites };
}

/**
 * The rows from the top down to this one.
 * @param {Row} row
 */
export function pathTo(row) {
  const path = [];
  for (; row.parent; row = row.parent) path.push(row);
  return path.reverse();
}

/**
 * Short, since a path may have hundreds of long names: FNV-1a, twice.
 * @param {Row} row
 */
export function keyOf(row) {
  let low = 0x811c9dc5, high = 1;
  for (let /** @type {Row | null} */ step = row; step; step = step.parent) {
    for (let at = 0; at <= step.site.key.length; at++) {
      low = Math.imul(low ^ (step.site.key.charCodeAt(at) || 0), 0x01000193);
      high = Math.imul(high ^ (low >>> 7), 0x01000193);
    }
  }
  return `${low}${high}`;
}
