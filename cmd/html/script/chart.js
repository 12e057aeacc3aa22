// The frame of a chart: its axes, and a cursor that follows the pointer or the arrow keys.
import { fill, html, svg } from "./dom.js";

/** @import { Axis } from "./axes.js" */
/** @import { Attributes, Child } from "./dom.js" */

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * @typedef {object} Targets What the cursor can rest on.
 * @property {number} count
 * @property {(index: number) => Box} box
 * @property {(index: number) => Child[]} describe
 * @property {number} [stride] How many make a row, for the keys up and down.
 * @property {(x: number, y: number) => number} [find] By default, the nearest box.
 */

export const LETTER_PX = 6.7;
const AXIS_PX = 22;

/** @type {Map<string, number>} Where the keys left each chart's cursor. */
const cursors = new Map();

/**
 * @param {Targets} targets
 * @param {number} x
 * @param {number} y
 */
function nearestTarget(targets, x, y) {
  let best = 0, least = Infinity;
  for (let index = 0; index < targets.count; index++) {
    const box = targets.box(index);
    const distance = Math.max(box.x - x, x - box.x - box.width, 0) + 4 * Math.max(box.y - y, y - box.y - box.height, 0);
    if (distance < least) [best, least] = [index, distance];
  }
  return best;
}

export class Chart {
  /**
   * @param {string} label Says what it shows, and tells it from the page's other charts.
   * @param {{width: number, height: number, left?: number, top?: number}} size The height is of the plot alone.
   * @param {Axis} xAxis
   * @param {Axis} [yAxis]
   */
  constructor(label, { width, height, left = 58, top = 10 }, xAxis, yAxis) {
    this.label = label;
    this.xAxis = xAxis;
    this.yAxis = yAxis;
    this.plot = { x: left, y: top, width: Math.max(width - left - 2, 1), height };
    this.right = left + this.plot.width;
    this.bottom = top + height;
    /** @type {number[]} Where the last label in each line above the plot ends. */
    this.labelEnds = [];
    this.canvas = svg("svg", { width, height: this.bottom + AXIS_PX, "aria-hidden": true });
    this.element = html("div", { class: "chart", role: "group", "aria-label": label, "data-key": label }, this.canvas);
    for (const tick of xAxis.ticks(Math.max(Math.floor(this.plot.width / 80), 2))) {
      const x = this.x(tick), text = xAxis.say(tick);
      this.add("path", { class: "grid", d: `M${x},${this.bottom}v4` });
      const half = (text.length * LETTER_PX) / 2, middle = Math.max(Math.min(x, this.right - half), half);
      this.add("text", { x: middle, y: this.bottom + 16, class: "middle" }, text);
    }
    for (const tick of yAxis?.ticks(Math.max(Math.floor(height / 32), 2)) ?? []) {
      this.add("path", { class: "grid", d: `M${left},${this.y(tick)}H${this.right}` });
      this.add("text", { x: left - 6, y: this.y(tick) + 4, class: "end" }, yAxis?.say(tick));
    }
    this.add("path", { class: "grid", d: `M${left},${this.bottom}H${this.right}` });
  }

  /** @param {number} value One beyond the axis lies at its end. */
  x(value) {
    return this.plot.x + this.plot.width * Math.min(Math.max(this.xAxis.at(value), 0), 1);
  }

  /** @param {number} value */
  y(value) {
    return this.bottom - this.plot.height * (this.yAxis?.at(value) ?? 0);
  }

  /**
   * @param {keyof SVGElementTagNameMap} tag
   * @param {Attributes} attributes
   * @param {Child[]} children
   */
  add(tag, attributes, ...children) {
    return this.canvas.appendChild(svg(tag, attributes, ...children));
  }

  /**
   * An upright line, labelled in the first line above the plot that has room. Add them from left to right.
   * @param {number} value
   * @param {string} text
   * @param {string} style
   */
  rule(value, text, style = "") {
    const x = this.x(value), half = (text.length * LETTER_PX) / 2;
    const middle = Math.max(Math.min(x, this.right - half), half);
    let line = 0;
    while (this.labelEnds[line] > middle - half - 6) line++;
    this.labelEnds[line] = middle + half;
    this.add("path", { class: `rule ${style}`, d: `M${x},${this.plot.y - 2}V${this.bottom}` });
    this.add("text", { class: `middle ${style}`, x: middle, y: this.plot.y - 6 - 13 * line }, text);
  }

  /**
   * The whole height of the plot, between two values.
   * @param {number} from
   * @param {number} to
   * @returns {Box}
   */
  column(from, to) {
    return { ...this.plot, x: this.x(from), width: Math.max(this.x(to) - this.x(from), 1) };
  }

  /** @param {Targets} targets */
  inspect(targets) {
    if (targets.count === 0) return;
    const { element, label } = this;
    const cursor = this.add("rect", { class: "cursor" });
    const tip = element.appendChild(html("div", { class: "tip", role: "status", hidden: true }));
    /** @param {number} index */
    const show = (index) => {
      const box = targets.box(index);
      for (const [name, value] of Object.entries(box)) cursor.setAttribute(name, String(value));
      fill(tip, targets.describe(index));
      tip.hidden = false;
      const after = box.x + box.width + 10, before = box.x - tip.offsetWidth - 10, last = this.right - tip.offsetWidth;
      const beside = after <= last || before >= 0;
      tip.style.left = `${after <= last ? after : before >= 0 ? before : Math.max(Math.min(box.x, last), 0)}px`;
      tip.style.top = `${beside ? box.y : box.y + box.height + 6}px`;
    };
    const hide = () => {
      tip.hidden = true;
      cursor.setAttribute("width", "0");
    };
    /** @param {PointerEvent} event */
    const point = (event) => {
      const { left, top } = element.getBoundingClientRect(), x = event.clientX - left, y = event.clientY - top;
      cursors.set(label, targets.find?.(x, y) ?? nearestTarget(targets, x, y));
      show(current());
    };
    const current = () => Math.min(cursors.get(label) ?? 0, targets.count - 1);
    element.tabIndex = 0;
    element.onpointermove = element.onpointerdown = element.onpointerenter = point;
    element.onpointerleave = (event) => event.pointerType === "touch" || hide();
    element.onblur = hide;
    element.onfocus = () => show(current());
    element.onkeydown = (event) => {
      const { count, stride } = targets, index = current();
      const next = {
        ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: count - 1,
        ArrowUp: stride && index - stride, ArrowDown: stride && index + stride,
      }[event.key];
      if (event.key === "Escape") hide();
      if (next === undefined) return;
      event.preventDefault();
      cursors.set(label, next >= 0 && next < count ? next : index);
      show(current());
    };
  }
}

/**
 * One line of a chart's tip.
 * @param {Child[]} label
 * @param {string} value
 */
export function tipLine(label, value) {
  return html("div", { class: "line" }, html("span", {}, ...label), html("b", {}, value));
}
