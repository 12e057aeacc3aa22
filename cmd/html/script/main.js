// Builds the page from the data in it.
import { balanceSection } from "./balance.js";
import { deadlinesSection, triggersSection } from "./deadlines.js";
import { fill, html, visible } from "./dom.js";
import { findingsSection } from "./findings.js";
import { flameSection } from "./flame.js";
import { gaugesSection } from "./gauges.js";
import { gpuSection } from "./gpu.js";
import { drawHeader, programOf } from "./header.js";
import { heatSection } from "./heat.js";
import { latencySection } from "./latency.js";
import { goLive } from "./live.js";
import { readModel } from "./model.js";
import { phasesSection } from "./phases.js";
import { powerSection } from "./power.js";
import { runSection } from "./run.js";
import { drawAll, mount } from "./sections.js";
import { tokensSection } from "./tokens.js";
import { treeSection } from "./tree.js";
import { utilisationSection } from "./utilisation.js";

/** @import { Data } from "./types.js" */

const SECTIONS = [
  findingsSection, tokensSection, treeSection, flameSection, latencySection, utilisationSection, heatSection,
  balanceSection, deadlinesSection, triggersSection, gpuSection, powerSection, phasesSection, gaugesSection, runSection,
];

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

/** @param {Data} first */
function start(first) {
  const overview = html("div"), links = html("div", { class: "links" }), main = html("main");
  /** @param {Data} data */
  const show = (data) => {
    const model = readModel(data);
    document.title = `${visible(programOf(model))} · lapse`;
    fill(overview, drawHeader(model));
    drawAll(model);
  };
  const theme = html("button", { class: "theme", title: "Light or dark", click: switchTheme });
  document.body.append(
    html("header", {}, first.live && goLive(first, show), overview),
    html("nav", { "aria-label": "Sections" }, html("div", {}, links, theme)),
    main,
    html("footer", {}, `Made by lapse ${first.version}`));
  mount(SECTIONS, main, links);
  let width = main.clientWidth;
  show(first);
  new ResizeObserver(() => {
    if (width !== main.clientWidth) requestAnimationFrame(() => drawAll());
    width = main.clientWidth;
  }).observe(main);
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

start(JSON.parse(document.getElementById("data")?.textContent ?? ""));
