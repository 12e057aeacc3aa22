// The rest of what is known of the run: the spans that are open, and its labels.
import { code, shorten } from "./dom.js";
import { counted, duration } from "./units.js";
import { caption, titledTable } from "./widgets.js";

/** @import { Section } from "./sections.js" */

/** @type {Section} */
export const runSection = {
  id: "run",
  title: "Run",
  has: ({ data, report }) => data.stacks.length + Object.keys(report.labels).length > 0,
  draw({ data, report }) {
    return [
      titledTable("run", report.ended === "running" ? "Open now" : "Open at the end", [
        ["thread", ({ thread, tid }) => `${thread} (${tid})`, "text"],
        ["path", ({ path }) => shorten(path.map((name) => shorten(name, 72)).join(" › "), 400), "name"],
        ["innermost open for", ({ open_ns }) => duration(open_ns)],
      ], data.stacks),
      data.more_stacks > 0 && caption(`lapse report --wide lists ${counted(data.more_stacks, "more thread")}.`),
      titledTable("run", "Labels", [
        ["key", ([key]) => code(key), "text"],
        ["value", ([, value]) => value, "name"],
      ], Object.entries(report.labels)),
    ];
  },
};
