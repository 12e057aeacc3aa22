// How evenly ranks or threads shared the work.
import { code, html } from "./dom.js";
import { count, duration, percent } from "./units.js";
import { caption, tiles, titledTable } from "./widgets.js";

/** @import { Section } from "./sections.js" */
/** @import { Balance, SiteSpread, Spread, Team } from "./types.js" */

/**
 * A line from the least to the most, with a dot at the mean.
 * @param {Spread} spread
 * @param {number} scale
 */
function drawRange({ min_ns, mean_ns, max_ns }, scale) {
  /** @param {number} ns */
  const at = (ns) => `${(100 * ns) / scale}%`;
  return html("span", { class: "range" }, html("i", { style: `left: ${at(min_ns)}; width: ${at(max_ns - min_ns)}` }),
    html("b", { style: `left: ${at(mean_ns)}` }));
}

/**
 * @param {string} title
 * @param {SiteSpread[]} rows
 * @param {Balance} balance
 * @param {number} scale
 */
function drawSpreads(title, rows, { of }, scale) {
  return titledTable("balance", title, [
    ["span", ({ name }) => code(name), "name"],
    ["lost", (row) => duration(row.lost_ns)],
    ["min", (row) => duration(row.min_ns)],
    ["mean", (row) => duration(row.mean_ns)],
    ["max", (row) => duration(row.max_ns)],
    ["range", (row) => drawRange(row, scale), "text"],
    [of === "ranks" ? "slowest rank" : "slowest thread", (row) => String(row.most)],
  ], rows, 5);
}

/** @param {Balance} balance */
function drawBalance(balance) {
  const { working, waiting, useful } = balance;
  const scale = [...working, ...waiting].reduce((most, { max_ns }) => Math.max(most, max_ns), 1);
  return [
    tiles([
      ["parallel efficiency", percent(100 * balance.efficiency)],
      ["load balance", percent(100 * balance.load_balance)],
      ["communication efficiency", percent(100 * balance.communication)],
      [`useful time of the ${balance.of}`, `${duration(useful.min_ns)} to ${duration(useful.max_ns)}`],
    ]),
    drawSpreads("Work", working, balance, scale),
    drawSpreads("Communication and waits", waiting, balance, scale),
    working.length + waiting.length > 0 &&
      caption(`Self time on each of the ${balance.of}. Lost is the most less the mean: what even shares would save.`),
  ];
}

/** @param {Team[]} teams */
function drawTeams(teams) {
  return titledTable("balance", "Teams", [
    ["span", ({ path }) => code(path.at(-1) ?? ""), "name"],
    ["lost to the slowest", (team) => duration(team.lost_ns)],
    ["runs", (team) => count(team.runs)],
    ["members", (team) => count(team.members)],
    ["longest run", (team) => duration(team.longest_ns)],
    ["slowest member", (team) => String(team.slowest_member ?? "")],
  ], teams);
}

/** @type {Section} */
export const balanceSection = {
  id: "balance",
  title: "Balance",
  has: ({ report }) => report.balance || report.teams.length > 0,
  draw: ({ report }) => [...(report.balance ? drawBalance(report.balance) : []), drawTeams(report.teams)],
};
