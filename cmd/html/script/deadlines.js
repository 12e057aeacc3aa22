// The sites that have deadlines, the worst misses one at a time, and the triggers.
import { code, html } from "./dom.js";
import { drawMoment } from "./moment.js";
import { count, counted, duration, share } from "./units.js";
import { caption, switcher, table } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Section } from "./sections.js" */
/** @import { Around, Miss, Suspect } from "./types.js" */

/** @type {Record<string, string>} */
const CAUSES = {
  working: "The thread was on the CPU, so the code was slow.",
  preempted: "Another task took the CPU.",
  waiting: "The thread gave up the CPU, for a sleep, a lock or I/O.",
  descheduled: "The thread lost the CPU, or gave it up.",
  mixed: "Its work alone was too long, and it also lost time off the CPU.",
  unknown: "An async span has no one thread, so the cause is unknown.",
};

let chosenMiss = 0;
let chosenTrigger = 0;

/** @type {string | null} The site whose worst miss a link asked for. */
let wantedMiss = null;

/**
 * @param {Suspect} suspect
 * @returns {Child[]}
 */
function compareWithUsual({ path, total_ns, excess_ns }) {
  return [code(path.at(-1) ?? ""), ` took ${duration(total_ns)}, which is ${duration(excess_ns)} more than usual.`];
}

/**
 * @param {Miss} miss
 * @param {Around} around
 */
function explainMiss(miss, { tag }) {
  const { path, duration_ns, deadline_ns, median_ns, at_ns, cause, off_cpu_ns, where, elsewhere } = miss;
  /**
   * @param {string} label
   * @param {Child[]} children
   */
  const fact = (label, ...children) => html("div", {}, html("dt", {}, label), html("dd", {}, ...children));
  return html("dl", { class: "facts" },
    fact("Miss", code(path.at(-1) ?? ""), tag && ` with tag ${tag}`, ` took ${duration(duration_ns)}, `,
      html("span", { class: "bad" }, `${duration(duration_ns - deadline_ns)} too long`),
      `, ${duration(at_ns)} into the run. Its median is ${duration(median_ns)}.`),
    fact("Cause", CAUSES[cause],
      off_cpu_ns !== null && cause !== "working" && ` Time off the CPU: ${duration(off_cpu_ns)}.`),
    where && fact(cause === "working" ? "Culprit" : "Where", ...compareWithUsual(where)),
    ...elsewhere.slice(0, 3).map((other) => fact("Meanwhile", `On ${other.thread}, `, ...compareWithUsual(other))));
}

/**
 * @param {Around} around
 * @param {number} drawn
 * @param {number} kept
 */
function whatIsLeftOut({ more_threads }, drawn, kept) {
  return [more_threads > 0 && ` ${counted(more_threads, "more thread")} not drawn.`,
    kept > drawn && ` ${count(kept - drawn)} more are in lapse report --misses --wide.`];
}

/** @type {Section} */
export const deadlinesSection = {
  id: "deadlines",
  title: "Deadlines",
  has: ({ report }) => report.deadlines.length + report.misses.length > 0,
  pick: (site) => (wantedMiss = site.name),
  draw(model, width) {
    const { report, data } = model, misses = report.misses.slice(0, data.around_misses.length);
    if (wantedMiss !== null) chosenMiss = Math.max(misses.findIndex(({ path }) => path.at(-1) === wantedMiss), 0);
    wantedMiss = null;
    const index = Math.min(chosenMiss, misses.length - 1), miss = misses[index], around = data.around_misses[index];
    const sites = table("deadlines", "Sites with deadlines", [
      ["span", ({ name }) => code(name), "name"],
      ["deadline", (row) => duration(row.deadline_ns)],
      ["count", (row) => count(row.count)],
      ["missed", (row) => html("span", { class: row.missed ? "bad" : "good" },
        `${count(row.missed)} (${share(row.missed, row.count)})`)],
      ["p99.9", (row) => duration(row.p999_ns)],
      ["worst", (row) => duration(row.max_ns)],
      ["period", (row) => row.period_ns !== null && duration(row.period_ns)],
      ["jitter", (row) => row.jitter_ns !== null && duration(row.jitter_ns)],
    ], report.deadlines);
    if (!miss) return [sites];
    return [
      sites,
      html("h3", {}, "The worst misses"),
      switcher("deadlines", "Miss", misses.map((each) => duration(each.duration_ns)), index,
        (next) => (chosenMiss = next)),
      explainMiss(miss, around),
      drawMoment(model, around, miss.at_ns - miss.duration_ns, miss, width),
      caption("Time counts from the start of the late span.",
        !miss.complete && " The flight recorder no longer held all the spans inside it.",
        ...whatIsLeftOut(around, misses.length, report.misses.length)),
    ];
  },
};

/** @type {Section} */
export const triggersSection = {
  id: "triggers",
  title: "Triggers",
  has: ({ report }) => report.triggers.length > 0,
  draw(model, width) {
    const { report, data } = model, triggers = report.triggers.slice(0, data.around_triggers.length);
    const index = Math.min(chosenTrigger, triggers.length - 1), around = data.around_triggers[index];
    const { reason, at_ns, thread } = triggers[index];
    return [
      switcher("triggers", "Trigger", triggers.map((each) => `at ${duration(each.at_ns)}`), index,
        (next) => (chosenTrigger = next)),
      html("p", { class: "facts" }, code(reason), around.tag && ` with tag ${around.tag}`, `, on thread ${thread}.`),
      drawMoment(model, around, at_ns, null, width),
      caption("Time counts back from the trigger.", ...whatIsLeftOut(around, triggers.length, report.triggers.length)),
    ];
  },
};
