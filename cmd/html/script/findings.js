// Puts the findings of lib/profile/findings.c into words, each with its number and a link to the evidence.
import { code, html } from "./dom.js";
import { signalOf } from "./header.js";
import { isShown, linkTo } from "./sections.js";
import { count, counted, duration, percent, quantity, share, threeDigits } from "./units.js";

/** @import { Child } from "./dom.js" */
/** @import { Model } from "./model.js" */
/** @import { Section } from "./sections.js" */
/** @import { Finding } from "./types.js" */

/**
 * @typedef {{figure: string, unit: string, style?: string, claim: Child[], detail: Child[], evidence: string}} Wording
 */

/** @type {Record<string, string>} */
const EVIDENCE = {
  tree: "See it in the tree", latency: "See its histogram", utilisation: "See it over time", balance: "See the balance",
  deadlines: "See the timeline", heat: "See the heat map", run: "See what was open", tokens: "See token latency",
};

/**
 * @param {Model} model
 * @param {string} name
 * @returns {Child[]}
 */
function worstMiss({ report }, name) {
  const miss = report.misses.find(({ path }) => path.at(-1) === name);
  if (!miss || miss.cause === "unknown") return [];
  if (miss.cause !== "working") return [` Its thread was off the CPU for ${duration(miss.off_cpu_ns ?? 0)} of that.`];
  return miss.where ? [" The extra time went to ", code(miss.where.path.at(-1) ?? ""), "."] : [];
}

/**
 * @param {Finding} finding
 * @param {string} name
 * @param {string} where
 * @param {string} unit
 * @returns {Wording}
 */
function topCost({ figure, count: spans, time_ns }, name, where, unit) {
  return {
    figure: percent(figure), unit, evidence: "tree", claim: [code(name), ` is the top cost${where}`],
    detail: [`It takes ${duration(time_ns)} of self time in ${counted(spans, "run")}.`],
  };
}

/** @type {Record<string, (finding: Finding, name: string, model: Model) => Wording>} */
const WORDINGS = {
  killed: ({ site, time_ns }, name, model) => ({
    figure: signalOf(model), unit: "", style: "bad", evidence: "run", claim: ["The program was killed"],
    detail: site === null ? ["Every span that had finished is counted."]
      : ["Its main thread had been in ", code(name), ` for ${duration(time_ns)}.`],
  }),
  missed: ({ figure, count: spans, time_ns, usual_ns }, name, model) => ({
    figure: count(figure), unit: figure === 1 ? "miss" : "misses", style: "bad", evidence: "deadlines",
    claim: [code(name), ` missed its ${duration(usual_ns)} deadline`],
    detail: [`It was late in ${share(figure, spans)} of ${counted(spans, "run")}. The worst took ${duration(time_ns)}.`,
      ...worstMiss(model, name)],
  }),
  met: ({ figure, count: spans, time_ns, usual_ns }, name) => ({
    figure: percent(figure), unit: "of the deadline", style: "good", evidence: "latency",
    claim: ["Every deadline was met"],
    detail: [code(name), ` came nearest: the longest of ${counted(spans, "run")} took ${duration(time_ns)} `,
      `of its ${duration(usual_ns)}.`],
  }),
  tokens: ({ figure, count: tokens, time_ns, usual_ns }, name) => ({
    figure: quantity(figure, ""), unit: "tokens a second", evidence: "tokens",
    claim: [code(name), ` generated ${counted(tokens, "token")}`],
    detail: [time_ns > 0 && `The first came after ${duration(time_ns)} at the median. `,
      usual_ns > 0 && `The median time between tokens was ${duration(usual_ns)}.`],
  }),
  top_cost: (finding, name) => topCost(finding, name, "", "of time in spans"),
  top_gpu: (finding, name) => topCost(finding, name, " on the GPU", "of GPU time"),
  imbalance: ({ figure, site, member, count: members, time_ns, usual_ns }, name, { data }) => {
    const noun = data.ranks > 1 ? "rank" : "thread";
    return {
      figure: percent(figure), unit: "above the mean", style: "warn", evidence: "balance",
      claim: [site === null ? "Work" : code(name), ` is shared unevenly among ${counted(members, noun)}`],
      detail: [`The slowest, ${noun} ${member}, took ${duration(time_ns)} against a mean of ${duration(usual_ns)}. `,
        `Even shares would save it ${duration(time_ns - usual_ns)}.`],
    };
  },
  team: ({ figure, count: runs, time_ns }, name) => ({
    figure: percent(figure), unit: "of the team's time", style: "warn", evidence: "balance",
    claim: ["Threads finish ", code(name), " unevenly"],
    detail: [`In ${counted(runs, "run")} they lost ${duration(time_ns)} between them, waiting for the slowest.`],
  }),
  waiting: ({ figure, time_ns }, name) => ({
    figure: percent(figure), unit: "of the ranks' time", style: "warn", evidence: "heat",
    claim: ["Ranks lose time to communication and waiting"],
    detail: ["The most goes to ", code(name), `, with ${duration(time_ns)} on the mean rank.`],
  }),
  tail: ({ figure, count: oneIn, time_ns, usual_ns }, name) => ({
    figure: `${figure < 100 ? threeDigits(figure) : count(Math.round(figure))}×`, style: "warn", evidence: "latency",
    unit: `${oneIn === 100 ? "p99" : "p99.9"} over p50`, claim: [code(name), " has a heavy tail"],
    detail: [`One run in ${count(oneIn)} takes ${duration(time_ns)} or more. The median is ${duration(usual_ns)}.`],
  }),
  too_small: ({ figure, count: spans, usual_ns }, name) => ({
    figure: duration(figure), unit: "on average", style: "warn", evidence: "latency",
    claim: [code(name), " is too small to measure well"],
    detail: [`Measuring each of its ${counted(spans, "run")} costs about ${duration(usual_ns)}. `,
      "Put the span around the loop instead."],
  }),
  unseen: ({ figure, time_ns }, _, { data }) => ({
    figure: percent(figure), unit: "of the time", style: "quiet", evidence: "utilisation",
    claim: ["Much of the run is outside any span"],
    detail: [`${data.ranks > 1 ? "The mean rank" : data.lead_is_main ? "The main thread" : "The busiest thread"} `,
      `spent ${duration(time_ns)} there, asleep or in code that has no span.`],
  }),
};

/**
 * @param {Finding} finding
 * @param {Model} model
 */
function drawFinding(finding, model) {
  const site = finding.site === null ? null : model.names[finding.site];
  const { figure, unit, style, claim, detail, evidence } = WORDINGS[finding.kind](finding, site?.name ?? "", model);
  const target = [evidence, "tree"].find(isShown), key = `${finding.kind} ${finding.site ?? ""}`;
  return html("li", { "data-kind": finding.kind },
    html("div", { class: "figure" }, html("b", { class: style }, figure), " ", html("small", {}, unit)),
    html("div", {},
      html("strong", {}, ...claim),
      html("p", {}, ...detail, " ", target && linkTo(target, site, { "data-key": key }, EVIDENCE[target]))));
}

/** @param {string} note What stands between backticks is to be typed. */
function withCode(note) {
  return note.split(/`([^`]+)`/).map((part, index) => (index % 2 ? code(part) : part));
}

/** @type {Section} */
export const findingsSection = {
  id: "findings",
  title: "Findings",
  has: ({ data, report }) => data.findings.length + report.notes.length > 0 && data.runs > 0,
  draw: (model) => [
    html("ul", { class: "findings" }, ...model.data.findings.map((finding) => drawFinding(finding, model))),
    model.report.notes.length > 0 && html("ul", { class: "notes scroll", "aria-label": "Notes" },
      ...model.report.notes.map((note) => html("li", {}, ...withCode(note)))),
  ],
};
