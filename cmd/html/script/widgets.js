// Tables, tiles and switches.
import { html } from "./dom.js";
import { redraw } from "./sections.js";
import { count } from "./units.js";

/** @import { Child } from "./dom.js" */

/**
 * @template T
 * @typedef {[title: string, cell: (item: T) => Child, style?: string]} Column
 */

const FIRST_ROWS = 8;
const FURTHER_ROWS = 100;

/** @type {Map<string, number>} How many rows the reader has asked each table for. */
const rowsAskedFor = new Map();

/**
 * @param {string} section
 * @param {string} key
 * @param {number} left How many are not shown yet.
 * @param {() => void} extend
 */
export function moreButton(section, key, left, extend) {
  const click = () => {
    extend();
    redraw(section);
  };
  return left > 0 && html("button", { class: "more", "data-key": key, click }, `Show more (${count(left)} left)`);
}

/**
 * A column with no value is left out, and so is a table with no row.
 * @template T
 * @param {string} section
 * @param {string} label
 * @param {Column<T>[]} columns
 * @param {T[]} items
 * @param {number} firstRows
 */
export function table(section, label, columns, items, firstRows = FIRST_ROWS) {
  const key = `${section} ${label}`;
  const most = rowsAskedFor.get(key) ?? (items.length > firstRows + 2 ? firstRows : items.length);
  const listed = items.slice(0, most), filled = columns.filter(([, cell]) => listed.some(cell));
  const head = html("tr", {}, ...filled.map(([title, , style]) => html("th", { class: style, scope: "col" }, title)));
  const rows = listed.map((item) =>
    html("tr", {}, ...filled.map(([, cell, style]) => html("td", { class: style }, cell(item)))));
  return items.length > 0 && html("div", {},
    html("div", { class: "scroll" },
      html("table", { "aria-label": label }, html("thead", {}, head), html("tbody", {}, ...rows))),
    moreButton(section, key, items.length - most, () => rowsAskedFor.set(key, most + FURTHER_ROWS)));
}

/** @param {[label: string, value: string | false | null | undefined][]} figures Those without a value are left out. */
export function tiles(figures) {
  return html("dl", { class: "tiles" },
    ...figures.map(([label, value]) => value && html("div", {}, html("dt", {}, label), html("dd", {}, value))));
}

/**
 * A table under its heading, or nothing if it has no rows.
 * @template T
 * @param {string} section
 * @param {string} title
 * @param {Column<T>[]} columns
 * @param {T[]} items
 * @param {number} [firstRows]
 */
export function titledTable(section, title, columns, items, firstRows) {
  return items.length > 0 && html("div", {}, html("h3", {}, title), table(section, title, columns, items, firstRows));
}

/** @param {Child[]} children */
export function caption(...children) {
  return html("p", { class: "caption" }, ...children);
}

/** @param {string} word */
export function remark(word) {
  return html("span", { class: "remark" }, word);
}

/** @param {string} colour */
export function swatch(colour) {
  return html("i", { class: "swatch", style: `background: ${colour}` });
}

/**
 * A bar as long as `part` of `whole`.
 * @param {number} part
 * @param {number} whole
 * @param {string} colour
 */
export function meter(part, whole, colour = "var(--site-0)") {
  const length = whole > 0 ? Math.min((100 * part) / whole, 100) : 0;
  return html("span", { class: "meter" }, html("i", { style: `width: ${length}%; background: ${colour}` }));
}

/**
 * Buttons of which one is pressed. Pressing another draws the section again.
 * @param {string} section
 * @param {string} label
 * @param {string[]} titles
 * @param {number} chosen
 * @param {(index: number) => void} choose
 */
export function switcher(section, label, titles, chosen, choose) {
  const buttons = titles.map((title, index) => {
    const click = () => {
      buttons.forEach((button, other) => button.setAttribute("aria-pressed", String(other === index)));
      choose(index);
      redraw(section);
    };
    return html("button", { "aria-pressed": index === chosen, "data-key": `${label} ${index}`, click }, title);
  });
  return html("div", { class: "switcher", role: "group", "aria-label": label }, ...buttons);
}

/**
 * @param {string} label
 * @param {() => void} input
 */
export function searchBox(label, input) {
  return html("input", { type: "search", placeholder: label, "aria-label": label, spellcheck: false, input });
}

/**
 * As for --filter: a name that contains the text, or fits it with * and ?, in any case. Null for no text.
 * @param {string} typed
 */
export function matcher(typed) {
  const pattern = typed.trim().toLowerCase();
  const wild = /[*?]/.test(pattern);
  /** @param {string} name */
  const fits = (name) => {
    let at = 0, step = 0, star = -1, resume = 0;
    while (at < name.length) {
      if (pattern[step] === "*") [star, resume] = [step++, at];
      else if (pattern[step] === "?" || pattern[step] === name[at]) [step, at] = [step + 1, at + 1];
      else if (star >= 0) [step, at] = [star + 1, ++resume];
      else return false;
    }
    return /^\**$/.test(pattern.slice(step));
  };
  /** @param {string} name */
  const matches = (name) => name.toLowerCase().includes(pattern) || (wild && fits(name.toLowerCase()));
  return pattern ? matches : null;
}

/**
 * Makes several elements one stop for the Tab key.
 * @param {HTMLElement} group
 * @param {HTMLElement | undefined} first
 * @param {(key: string) => void} remember
 */
export function rove(group, first, remember) {
  let current = first;
  if (current) current.tabIndex = 0;
  group.addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLElement) || !target.hasAttribute("tabindex") || !target.dataset.key) return;
    if (current) current.tabIndex = -1;
    current = target;
    current.tabIndex = 0;
    remember(target.dataset.key);
  });
}
