// Token latency of each model: its percentiles, each step, its growth with the context, and the operators.
import { linearAxis, logAxis, timeAxis } from "./axes.js";
import { Chart, tipLine } from "./chart.js";
import { code, html } from "./dom.js";
import { count, counted, duration, percent, quantity, roundDuration, share } from "./units.js";
import { caption, meter, remark, swatch, switcher, table, tiles, titledTable } from "./widgets.js";

/** @import { Row } from "./model.js" */
/** @import { Section } from "./sections.js" */
/** @import { Durations, Inference, Operator, Steps } from "./types.js" */

const CHARTS_APART_PX = 24;
const TWO_CHARTS_PX = 860;

const STEP_KINDS = ["decode", "mixed", "prefill"];
const OPERATOR_GROUPS = /** @type {const} */ (["type", "role", "layer"]);

let operatorGroup = 0;

/** @param {number | null} ns */
const durationIfKnown = (ns) => ns !== null && duration(ns);

/** @param {Steps} steps */
const pace = ({ tokens_per_second }) => tokens_per_second !== null && `${quantity(tokens_per_second, "tokens")}/s`;

/**
 * @param {Inference} model
 * @param {Row[]} sites A step has the colour of its span.
 * @param {number} width
 */
function drawSteps(model, sites, width) {
  /** @param {string} kind */
  const colourOf = (kind) => sites.find(({ site }) => site.name === kind)?.site.colour ?? "var(--other)";
  const steps = model.latest_steps.filter(({ kind }) => STEP_KINDS.includes(kind))
    .sort((a, b) => a.end_at_ns - b.end_at_ns);
  if (steps.length < 2) return null;
  const durations = steps.map(({ duration_ns }) => Math.max(duration_ns, 1));
  const chart = new Chart(`Steps of ${model.model}`, { width, height: 150 },
    timeAxis(steps[0].end_at_ns - steps[0].duration_ns, steps[steps.length - 1].end_at_ns),
    logAxis(Math.min(...durations) / 1.2, Math.max(...durations) * 1.2, roundDuration));
  const points = steps.map(({ end_at_ns, duration_ns }) => ({ x: chart.x(end_at_ns), y: chart.y(duration_ns) }));
  const kinds = STEP_KINDS.filter((kind) => steps.some((step) => step.kind === kind));
  for (const kind of kinds) {
    const d = points.map(({ x, y }, index) => (steps[index].kind === kind ? `M${x},${y}h0` : "")).join("");
    chart.add("path", { class: "dots", d, style: `stroke: ${colourOf(kind)}` });
  }
  chart.inspect({
    count: steps.length,
    box: (index) => ({ x: points[index].x - 4, y: points[index].y - 4, width: 8, height: 8 }),
    describe: (index) => [html("strong", {}, `${steps[index].kind}, at ${duration(steps[index].end_at_ns)}`),
      tipLine(["took"], duration(steps[index].duration_ns)), tipLine(["tokens"], count(steps[index].tokens))],
  });
  const all = model.prefill.count + model.decode.count + model.mixed.count;
  return html("div", {},
    html("h3", {}, steps.length < all ? `The latest ${count(steps.length)} steps` : "Each step"), chart.element,
    html("ul", { class: "legend" }, ...kinds.map((kind) => html("li", {}, swatch(colourOf(kind)), kind))));
}

/**
 * @param {Inference} model
 * @param {number} width
 */
function drawGrowth({ model, by_context: bands, growth_ns }, width) {
  if (bands.length < 2) return null;
  const chart = new Chart(`Decode steps of ${model} by context`, { width, height: 150 },
    linearAxis(bands[0].from, bands[bands.length - 1].to + 1, (tokens) => quantity(tokens, "")),
    timeAxis(0, 1.05 * Math.max(...bands.map(({ p90_ns }) => p90_ns ?? 0))));
  /** @param {"p50_ns" | "p90_ns"} field */
  const line = (field) => bands.map((band) => `${chart.x(band.mean_context)},${chart.y(band[field] ?? 0)}`);
  chart.add("path", { class: "area", d: `M${[...line("p50_ns"), ...line("p90_ns").reverse()].join("L")}` });
  chart.add("path", { class: "curve", d: `M${line("p50_ns").join("L")}` });
  chart.inspect({
    count: bands.length,
    box: (index) => chart.column(bands[index].from, bands[index].to + 1),
    describe(index) {
      const { from, to, count: steps, p50_ns, p90_ns } = bands[index];
      return [html("strong", {}, `${count(from)} to ${count(to)} tokens of context`), tipLine(["steps"], count(steps)),
        tipLine(["p50"], duration(p50_ns ?? 0)), tipLine(["p90"], duration(p90_ns ?? 0))];
    },
  });
  return html("div", {}, html("h3", {}, "A decode step, by tokens of context"), chart.element,
    caption("The median, shaded up to p90.", growth_ns !== null &&
      ` Each token of context ${growth_ns < 0 ? "takes off" : "adds"} ${duration(Math.abs(growth_ns))}.`));
}

/**
 * @param {string} title
 * @param {Steps} steps
 */
function drawOperators(title, steps) {
  const group = OPERATOR_GROUPS[operatorGroup];
  /** @param {Operator} row */
  const nameOf = (row) => (group === "layer" ? String(row.layer ?? "none") : row[group] || "none");
  return titledTable("tokens", title, [
    [group, (row) => html("span", {}, code(nameOf(row)), row.launch && remark("launch")), "name"],
    ["backend", ({ backend }) => group === "type" && backend, "text"],
    ["a step", ({ total_ns }) => duration(total_ns / Math.max(steps.count, 1))],
    ["share", ({ total_ns }) => html("span", {}, meter(total_ns, steps.total_ns), share(total_ns, steps.total_ns)),
      "share"],
    ["threads waited", ({ work_ns, waited_ns }) => waited_ns !== null && share(waited_ns, waited_ns + (work_ns ?? 0))],
  ], steps[`by_${group}`], 5);
}

/**
 * @param {Inference} model
 * @param {Row[]} sites
 * @param {number} width
 */
function drawInference(model, sites, width) {
  const { prefill, decode, mixed, first_token, between_tokens } = model;
  const across = width >= TWO_CHARTS_PX && model.by_context.length > 1 && model.latest_steps.length > 1 ? 2 : 1;
  const each = Math.floor((width - CHARTS_APART_PX * (across - 1)) / across);
  const failed = prefill.failed + decode.failed + mixed.failed;
  /** @type {[string, Durations][]} */
  const latencies = [["to the first token", first_token], ["between tokens", between_tokens], ["prefill step", prefill],
    ["decode step", decode], ["mixed step", mixed]];
  return html("div", { class: "model" },
    html("h3", {}, code(model.model)),
    tiles([["prompt tokens", count(model.prompt_tokens)], ["generated tokens", count(model.decode_tokens)],
      ["prefill", pace(prefill)], ["decode", pace(decode)],
      ["of decode on the CPU", decode.cpu_percent !== null && percent(decode.cpu_percent)]]),
    html("div", { class: "charts", style: `grid-template-columns: repeat(${across}, ${each}px)` },
      drawSteps(model, sites, each), drawGrowth(model, each)),
    table("tokens", "Latencies", [
      ["latency", ([name]) => name, "text"],
      ["count", ([, row]) => count(row.count)],
      ["p50", ([, row]) => durationIfKnown(row.p50_ns)],
      ["p90", ([, row]) => durationIfKnown(row.p90_ns)],
      ["p99", ([, row]) => durationIfKnown(row.p99_ns)],
      ["max", ([, row]) => durationIfKnown(row.max_ns)],
    ], latencies.filter(([, row]) => row.count > 0)),
    failed > 0 && caption(`${counted(failed, "step")} failed, and ${failed === 1 ? "is" : "are"} left out.`),
    model.by_batch.length > 1 && titledTable("tokens", "Decode steps by batch", [
      ["batch", ({ batch }) => count(batch), "text"],
      ["steps", (row) => count(row.count)],
      ["p50", (row) => durationIfKnown(row.p50_ns)],
      ["p99", (row) => durationIfKnown(row.p99_ns)],
      ["tokens/s", (row) => quantity(row.tokens_per_second, "")],
    ], model.by_batch),
    [prefill, decode, mixed].some(({ by_type }) => by_type.length > 0) &&
      switcher("tokens", `Operators of ${model.model}`, OPERATOR_GROUPS.map((group) => `By ${group}`), operatorGroup,
        (index) => (operatorGroup = index)),
    html("div", { class: "halves" },
      drawOperators("Operators in prefill", prefill),
      drawOperators("Operators in decode", decode),
      drawOperators("Operators in mixed steps", mixed)));
}

/** @type {Section} */
export const tokensSection = {
  id: "tokens",
  title: "Token latency",
  has: ({ report }) => report.inference?.length,
  draw: ({ report, sites }, width) => (report.inference ?? []).map((model) => drawInference(model, sites, width)),
};
