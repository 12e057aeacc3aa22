// The top of the page: what ran, how it ended, and what it used.
import { html, shorten } from "./dom.js";
import { count, duration, quantity, share } from "./units.js";
import { tiles } from "./widgets.js";

/** @import { Model } from "./model.js" */

/** @param {Model} model */
export function programOf({ report, data }) {
  if (data.live && data.runs > 1 && data.ranks <= 1) return `${count(data.runs)} programs together`;
  return data.program || shorten(report.command, 40) || "lapse";
}

/** @param {Model} model */
export function signalOf({ report, data }) {
  return data.signal || `signal ${report.signal}`;
}

/**
 * @param {Model} model
 * @returns {[text: string, style: string]}
 */
function endingOf(model) {
  const { ended, exit_status } = model.report;
  if (ended === "exit") return [`exit status ${exit_status}`, exit_status === 0 ? "good" : "bad"];
  if (ended === "signal") return [`killed by ${signalOf(model)}`, "bad"];
  return ended === "running" ? ["running", "good"] : ["ended unseen", "warn"];
}

/** @param {Model} model */
export function drawHeader(model) {
  const { report, data } = model;
  if (data.processes === 0 && data.runs === 0) return [html("h1", {}, "Nothing is recording")];
  const [ending, style] = endingOf(model);
  const started = `${new Date(report.start_unix_ns / 1e6).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  const where = [report.start_unix_ns > 0 && started, report.host].filter(Boolean).join(" on ");
  return [
    html("div", { class: "title" },
      html("h1", {}, programOf(model)),
      html("span", { class: `badge ${style}` }, ending),
      html("span", { class: "quiet" }, where)),
    html("p", { class: "command quiet" }, html("code", { title: report.command }, shorten(report.command, 240))),
    tiles([
      ["wall time", duration(report.wall_ns)],
      ["CPU time", report.cpu_ns !== null && duration(report.cpu_ns)],
      ["peak memory", report.peak_memory_bytes !== null && quantity(report.peak_memory_bytes, "bytes")],
      ["energy", typeof report.energy?.joules === "number" && quantity(report.energy.joules, "J")],
      ["ranks", data.ranks > 1 && count(data.ranks)],
      ["runs", data.runs > 1 && data.ranks <= 1 && count(data.runs)],
      ["processes", data.processes > Math.max(data.ranks, 1) && count(data.processes)],
      ["threads", data.threads > data.processes && count(data.threads)],
      ["spans", count(data.spans)],
      ["cost of measuring", report.overhead_ns > 0 && share(report.overhead_ns, data.whole_ns)],
    ]),
  ];
}
