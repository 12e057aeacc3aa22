// The phases of the run, each with its top cost.
import { code, html } from "./dom.js";
import { count, duration } from "./units.js";
import { meter, table } from "./widgets.js";

/** @import { Section } from "./sections.js" */

/** @type {Section} */
export const phasesSection = {
  id: "phases",
  title: "Phases",
  has: ({ report }) => report.phases.length > 0,
  draw({ report }) {
    const all = report.phases.reduce((sum, { total_ns }) => sum + total_ns, 0);
    return [table("phases", "Phases", [
      ["phase", ({ name }) => code(name), "name"],
      ["total", ({ total_ns }) => html("span", {}, meter(total_ns, all), duration(total_ns)), "share"],
      ["first at", (phase) => duration(phase.at_ns)],
      ["stretches", (phase) => count(phase.count)],
      ["longest", (phase) => duration(phase.max_ns)],
      ["most self time", ({ sites }) => sites.length > 0 &&
        html("span", {}, code(sites[0].name), `, ${duration(sites[0].self_ns)}`), "text"],
    ], report.phases)];
  },
};
