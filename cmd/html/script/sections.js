// The sections of the page: which are shown, drawing them again, and links from one to another.
import { fill, html } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @import { Model, Site } from "./model.js" */

/**
 * @typedef {object} Section
 * @property {string} id
 * @property {string} title
 * @property {(model: Model) => unknown} has Whether there is anything to show.
 * @property {Node[]} [controls] These stay in place while the rest is drawn again.
 * @property {(model: Model, width: number) => Child[]} draw
 * @property {(site: Site) => void} [pick] Brings a site into view.
 */

/** @type {Map<string, {section: Section, element: HTMLElement, body: HTMLElement, link: HTMLElement}>} */
const mounted = new Map();

/** @type {Model} */
let shown;

/**
 * @param {Section[]} sections
 * @param {HTMLElement} main
 * @param {HTMLElement} links
 */
export function mount(sections, main, links) {
  for (const section of sections) {
    const { id, title, controls = [] } = section;
    const body = html("div");
    const top = html("div", { class: "top" }, html("h2", { id: `${id}-title` }, title), ...controls);
    const element = main.appendChild(html("section", { id, "aria-labelledby": `${id}-title` }, top, body));
    mounted.set(id, { section, element, body, link: links.appendChild(html("a", { href: `#${id}` }, title)) });
  }
}

/**
 * Focus stays with the element that has the same data-key, and what was scrolled stays so.
 * @param {string} id
 */
export function redraw(id) {
  const place = mounted.get(id);
  if (!place) return;
  const { section, element, body, link } = place;
  const focused = body.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  const scrolled = [...body.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
  element.hidden = link.hidden = !section.has(shown);
  fill(body, element.hidden ? [] : section.draw(shown, body.clientWidth));
  body.querySelectorAll(".scroll").forEach((box, index) => {
    const [left, top] = scrolled[index] ?? [];
    if (left || top) box.scrollTo(left, top);
  });
  const again = focused && body.querySelector(`[data-key="${CSS.escape(focused)}"]`);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/** @param {Model} model */
export function drawAll(model = shown) {
  shown = model;
  for (const id of mounted.keys()) redraw(id);
}

/** @param {string} id */
export function isShown(id) {
  return Boolean(mounted.get(id)?.section.has(shown));
}

/**
 * A link to a section, which also brings the site into view there.
 * @param {string} id
 * @param {Site | null} site
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function linkTo(id, site, attributes, ...children) {
  const click = () => {
    if (site) mounted.get(id)?.section.pick?.(site);
    redraw(id);
  };
  return html("a", { href: `#${id}`, click, ...attributes }, ...children);
}
