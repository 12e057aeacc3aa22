// The flame graph, with parents above their children. Choosing a frame zooms to it.
import { fill, html, shorten } from "./dom.js";
import { pathTo } from "./model.js";
import { redraw } from "./sections.js";
import { counted, duration, share } from "./units.js";
import { matcher, rove, searchBox } from "./widgets.js";

/** @import { Model, Row } from "./model.js" */
/** @import { Section } from "./sections.js" */

/** @typedef {{row: Row, left: number, width: number}} Frame In pixels. */

const FRAME_PX = 22;
const NARROWEST_PX = 2;
const NARROWEST_LABEL_PX = 24;
const MOST_FRAMES = 4000;

/** @type {string[]} The keys of the sites on the way to the frame that fills the width. */
let zoom = [];
let focusedFrame = "";

const flameSearch = searchBox("Highlight names", () => redraw("flame"));

/** @param {Row} root */
function zoomedRow(root) {
  let row = root;
  for (const key of zoom) {
    const child = row.children.find(({ site }) => site.key === key);
    if (!child) break;
    row = child;
  }
  return row;
}

/**
 * Level by level, so that the deepest are those left out.
 * @param {Row} root
 * @param {number} width
 */
function layOut(root, width) {
  const zoomed = zoomedRow(root), scale = width / (zoomed.width || 1);
  /** @type {Frame[]} */
  const frames = [root, ...pathTo(zoomed)].map((row) => ({ row, left: 0, width }));
  for (let index = frames.length - 1; index < frames.length && frames.length < MOST_FRAMES; index++) {
    let { left } = frames[index];
    for (const row of frames[index].row.children) {
      if (row.width * scale >= NARROWEST_PX) frames.push({ row, left, width: row.width * scale });
      left += row.width * scale;
    }
  }
  return { frames, zoomed };
}

/**
 * @param {Row} row
 * @param {Row} root
 */
function describeFrame(row, root) {
  const own = row === root ? "" : `; ${duration(row.self)} of its own, in ${counted(row.count, "run")}`;
  return `${shorten(row.site.name, 100)}: ${duration(row.width)}, ${share(row.width, root.width)} of all${own}`;
}

/**
 * Is the same for a path whatever the zoom, and cheap for thousands of frames.
 * @param {Frame[]} frames
 */
function frameKeys(frames) {
  /** @type {Map<Row | null, string>} */
  const keys = new Map();
  return frames.map(({ row }) => {
    const key = `${keys.get(row.parent) ?? ""}/${row.numbers[0]}`;
    keys.set(row, key);
    return key;
  });
}

/** @param {Row} row */
function zoomTo(row) {
  zoom = pathTo(row).map(({ site }) => site.key);
  redraw("flame");
}

/**
 * @param {KeyboardEvent} event
 * @param {Frame[]} frames
 * @param {HTMLElement[]} buttons
 */
function steerFlame(event, frames, buttons) {
  const index = buttons.findIndex((button) => button === event.target), { row } = frames[index];
  /** @param {number} other */
  const beside = (other) => (frames[other]?.row.depth === row.depth ? other : index);
  const next = {
    ArrowLeft: beside(index - 1),
    ArrowRight: beside(index + 1),
    ArrowUp: frames.findIndex((frame) => frame.row === row.parent),
    ArrowDown: frames.findIndex((frame) => frame.row.parent === row),
    Escape: 0,
  }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  buttons[next]?.focus();
  if (event.key === "Escape") zoomTo(frames[0].row);
}

/** @type {Section} */
export const flameSection = {
  id: "flame",
  title: "Flame graph",
  controls: [flameSearch],
  has: ({ root }) => root.width > 0,
  draw({ root }, width) {
    const { frames, zoomed } = layOut(root, width), keys = frameKeys(frames), matches = matcher(flameSearch.value);
    const status = html("p", { class: "caption status" },
      "Width is time on all threads, with async spans. Choose a frame to zoom in, and one above it to zoom out.");
    const buttons = frames.map((frame, index) => {
      const { row } = frame, label = describeFrame(row, root);
      const faint = matches ? !matches(row.site.name) : row.depth < zoomed.depth;
      const tell = () => fill(status, [label]);
      return html("button", {
        class: faint ? "faint" : undefined, tabindex: -1, "data-key": keys[index], "aria-label": label,
        style: `left: ${frame.left}px; top: ${row.depth * FRAME_PX}px; width: ${frame.width - 1}px; ` +
          `background: ${row.site.colour}`,
        click: () => zoomTo(row), focus: tell, pointerenter: tell,
      }, frame.width >= NARROWEST_LABEL_PX &&
        html("span", {}, shorten(row.site.name, 200), " ", html("small", {}, duration(row.width))));
    });
    const height = ((frames.at(-1)?.row.depth ?? 0) + 1) * FRAME_PX;
    const graph = html("div", {
      class: "flame", role: "group", "aria-label": "Frames", style: `height: ${height}px`,
      keydown: (event) => steerFlame(event, frames, buttons),
    }, ...buttons);
    rove(graph, buttons[keys.indexOf(focusedFrame)] ?? buttons[0], (key) => (focusedFrame = key));
    return [html("div", { class: "scroll flames" }, graph), status];
  },
};
