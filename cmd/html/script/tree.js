// The tree of spans, or the flat list of sites: sorted by any column, searched, and folded.
import { html, shorten } from "./dom.js";
import { keyOf } from "./model.js";
import { linkTo, redraw } from "./sections.js";
import { count, counted, duration, quantity, share } from "./units.js";
import { caption, matcher, meter, moreButton, rove, searchBox, switcher } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Model, Row } from "./model.js" */
/** @import { Section } from "./sections.js" */

/** @typedef {{title: string, value: (row: Row) => number, cell: (row: Row) => Child, style?: string}} TreeColumn */
/** @typedef {{row: Row, key: string, level: number, expanded?: boolean, hidden?: number}} Line */

const FIRST_SIBLINGS = 12;
const FURTHER_SIBLINGS = 200;
const PAGE_LINES = 300;
const LINES_AT_FIRST = 24;
const DEEPEST_INDENT = 24;

const view = {
  flat: false,
  /** The title of a column, or "" for the order of the text report. */
  sort: "",
  reversed: false,
  /** @type {Map<string, boolean>} The reader's own choices. */
  expanded: new Map(),
  /** @type {Map<string, number>} */
  siblings: new Map(),
  lines: PAGE_LINES,
  focus: "",
};

const treeSearch = searchBox("Search names", () => {
  view.expanded.clear();
  view.lines = PAGE_LINES;
  redraw("tree");
});

/**
 * @param {Model} model
 * @returns {TreeColumn[]}
 */
function treeColumns({ data, sites }) {
  /** @param {Row} row */
  const weight = (row) => (view.flat ? row.self : row.total);
  /**
   * @param {"total" | "self" | "mean" | "p50" | "p99" | "max"} field
   * @param {(row: Row) => unknown} known
   * @param {string} [style]
   * @returns {TreeColumn}
   */
  const time = (field, known, style) =>
    ({ title: field, style, value: (row) => row[field], cell: (row) => (known(row) ? duration(row[field]) : "") });
  /** @param {Row} row */
  const ran = (row) => row.count + row.total > 0;
  /** @type {(TreeColumn | false)[]} */
  const columns = [
    time("total", ran),
    {
      title: view.flat ? "self, of wall" : "of wall", style: "share", value: weight,
      cell: (row) => ran(row) &&
        html("span", {}, meter(weight(row), data.whole_ns, row.site.colour), share(weight(row), data.whole_ns)),
    },
    time("self", ran),
    { title: "count", value: (row) => row.count, cell: (row) => row.count > 0 && count(row.count) },
    time("mean", (row) => row.timed + row.mean),
    time("p50", (row) => row.timed),
    time("p99", (row) => row.timed),
    time("max", (row) => row.timed + row.max),
    sites.some((row) => row.site.deadline > 0) && {
      title: "missed", value: (row) => row.missed,
      cell: (row) => row.site.deadline > 0 && html("span", { class: row.missed ? "bad" : "" }, count(row.missed)),
    },
    sites.some((row) => row.rate > 0) && {
      title: "rate", value: (row) => row.rate,
      cell: (row) => row.rate > 0 && `${quantity(row.rate, row.site.unit)}/s`,
    },
  ];
  return columns.filter((column) => column !== false);
}

/**
 * @param {Row[]} rows
 * @param {TreeColumn[]} columns
 */
function sorted(rows, columns) {
  const column = columns.find(({ title }) => title === view.sort), sign = view.reversed ? -1 : 1;
  if (view.sort === "span") return [...rows].sort((a, b) => sign * (a.site.name < b.site.name ? -1 : 1));
  return column ? [...rows].sort((a, b) => sign * (column.value(b) - column.value(a))) : rows;
}

/** @param {Row} parent */
function siblingsShown(parent) {
  return view.siblings.get(keyOf(parent)) ?? (parent.depth === 0 ? LINES_AT_FIRST : FIRST_SIBLINGS);
}

/**
 * The rows that start unfolded: the widest, until a screen is full.
 * @param {Row} root
 */
function unfoldedAtFirst(root) {
  const unfolded = new Set(), frontier = root.children.slice(0, FIRST_SIBLINGS);
  for (let lines = frontier.length; lines < LINES_AT_FIRST && frontier.length > 0;) {
    const row = frontier.sort((a, b) => a.width - b.width).pop() ?? root;
    const children = row.children.slice(0, FIRST_SIBLINGS);
    unfolded.add(row);
    frontier.push(...children);
    lines += children.length;
  }
  return unfolded;
}

/**
 * The rows that match, and those above them.
 * @param {Row[]} rows
 * @param {(name: string) => boolean} matches
 */
function search(rows, matches) {
  const found = new Set(rows.filter((row) => matches(row.site.name))), above = new Set();
  for (const row of found)
    for (let step = row.parent; step && !above.has(step); step = step.parent) above.add(step);
  return { found, above };
}

/**
 * @param {Model} model
 * @param {TreeColumn[]} columns
 * @param {ReturnType<typeof search> | null} hits
 */
function listLines(model, columns, hits) {
  const unfolded = hits?.above ?? unfoldedAtFirst(model.root);
  /** @type {Line[]} */
  const lines = [];
  let left = 0;
  /**
   * @param {Row} parent
   * @param {Row[]} rows
   * @param {number} level
   * @param {boolean} withinMatch
   */
  const add = (parent, rows, level, withinMatch) => {
    const chosen = hits && !withinMatch ? rows.filter((row) => hits.found.has(row) || hits.above.has(row)) : rows;
    const most = hits ? Infinity : siblingsShown(parent);
    for (const row of sorted(chosen, columns).slice(0, most)) {
      if (lines.length >= view.lines) {
        left++;
        continue;
      }
      const key = keyOf(row);
      const expanded = row.children.length > 0 ? view.expanded.get(key) ?? unfolded.has(row) : undefined;
      lines.push({ row, key, level, expanded });
      const innermostMatch = Boolean(hits?.found.has(row) && !hits.above.has(row));
      if (expanded) add(row, row.children, level + 1, withinMatch || innermostMatch);
    }
    if (chosen.length > most)
      lines.push({ row: parent, key: `more ${keyOf(parent)}`, level, hidden: chosen.length - most });
  };
  add(model.root, view.flat ? model.sites : model.root.children, 1, false);
  return { lines, left };
}

/** @param {Line} line */
function toggle({ row, key, expanded, hidden }) {
  if (hidden) {
    view.siblings.set(keyOf(row), siblingsShown(row) + FURTHER_SIBLINGS);
    view.lines += FURTHER_SIBLINGS;
  } else if (expanded !== undefined) {
    view.expanded.set(key, !expanded);
  }
  redraw("tree");
}

/** @param {Row} row */
function remarks({ open, count: spans, async, fast, estimated, total, below, above, site }) {
  const timing = estimated ? `estimate ${duration(total - below)} to ${duration(total + above)}` : fast && "fast";
  return [open > 0 && (spans > 1 ? `${count(open)} open` : "open"), async && "async", site.kind === "wait" && "wait",
    site.launch && "launch", timing].map((word) => word && html("span", { class: "remark" }, word));
}

/**
 * @param {Line} line
 * @param {TreeColumn[]} columns
 * @param {boolean} found
 */
function drawLine(line, columns, found) {
  const { row, key, level, expanded, hidden } = line;
  const style = `--level: ${Math.min(level - 1, DEEPEST_INDENT)}`;
  const name = html(found ? "mark" : "span", {}, shorten(row.site.name, 160));
  const title = [row.site.name, row.site.place].filter(Boolean).join(" at ");
  const cells = hidden ? [html("td", { class: "name", style, colspan: columns.length + 1 },
    html("span", { class: "rest" }, `${count(hidden)} more`))] : [
    html("td", { class: "name", style, title },
      row.timed > 0 ? linkTo("latency", row.site, { tabindex: -1 }, name) : name, ...remarks(row)),
    ...columns.map((column) => html("td", { class: column.style }, column.cell(row))),
  ];
  /** @param {MouseEvent} event */
  const click = ({ target }) => {
    if (target instanceof Element && !target.closest("a") && getSelection()?.type !== "Range") toggle(line);
  };
  return html("tr", { tabindex: -1, "data-key": key, "aria-level": level, "aria-expanded": expanded, click }, ...cells);
}

/**
 * @param {KeyboardEvent} event
 * @param {Line[]} lines
 * @param {HTMLElement[]} elements
 */
function steerTree(event, lines, elements) {
  const index = elements.findIndex((element) => element === event.target), line = lines[index];
  if (!line) return;
  const parent = lines.slice(0, index).findLastIndex(({ level }) => level < line.level);
  /** @param {number} to */
  const go = (to) => elements[to]?.focus();
  const action = {
    ArrowDown: () => go(index + 1),
    ArrowUp: () => go(index - 1),
    Home: () => go(0),
    End: () => go(lines.length - 1),
    ArrowRight: () => (line.expanded ? go(index + 1) : toggle(line)),
    ArrowLeft: () => (line.expanded ? toggle(line) : go(parent)),
    " ": () => toggle(line),
    Enter: () => (elements[index].querySelector("a") ?? elements[index]).click(),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
  // A line of "more" gives its place to the first of them.
  if (line.hidden && !elements[index].isConnected)
    document.querySelectorAll("tr[aria-level]")[index]?.closest("tr")?.focus();
}

/** @param {{title: string, style?: string}} column */
function drawHeading({ title, style }) {
  const click = () => {
    view.reversed = view.sort === title && !view.reversed;
    view.sort = title;
    redraw("tree");
  };
  const order = view.reversed === (title === "span") ? "descending" : "ascending";
  return html("th", { class: style, scope: "col", "aria-sort": view.sort === title ? order : undefined },
    html("button", { "data-key": `sort ${title}`, click }, title));
}

/** @param {Model} model */
function omissions({ data }) {
  return [
    data.filter && ` Made with --filter ${data.filter}.`,
    data.depth > 0 && ` Made with --depth ${data.depth}.`,
    data.over_limit > 0 && ` --limit left out ${counted(data.over_limit, "row")}.`,
  ];
}

/** @type {Section} */
export const treeSection = {
  id: "tree",
  title: "Tree",
  controls: [switcher("tree", "View", ["Tree", "Flat"], 0, (index) => (view.flat = index === 1)), treeSearch],
  has: ({ tree, data }) => tree.length > 0 || data.filter,
  pick(site) {
    treeSearch.value = site.name;
    view.expanded.clear();
  },
  draw(model) {
    const columns = treeColumns(model), matches = matcher(treeSearch.value);
    const hits = matches && search(view.flat ? model.sites : model.tree, matches);
    const { lines, left } = listLines(model, columns, hits);
    const elements = lines.map((line) => drawLine(line, columns, Boolean(hits?.found.has(line.row))));
    const body = html("tbody", { keydown: (event) => steerTree(event, lines, elements) }, ...elements);
    rove(body, elements[lines.findIndex(({ key }) => key === view.focus)] ?? elements[0], (key) => (view.focus = key));
    return [
      html("div", { class: "scroll" }, html("table", { class: "tree", role: "treegrid", "aria-label": "Spans" },
        html("thead", {}, html("tr", {}, ...[{ title: "span", style: "name" }, ...columns].map(drawHeading))), body)),
      moreButton("tree", "more lines", left, () => (view.lines += PAGE_LINES)),
      caption(hits && `${counted(hits.found.size, "row")} found. `,
        "Times are summed over threads and ranks. Self time leaves out the children on the same thread.",
        ...omissions(model)),
    ];
  },
};
