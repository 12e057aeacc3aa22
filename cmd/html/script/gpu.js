// What the GPUs did: how busy each was, and the costliest kernels and copies.
import { code, html } from "./dom.js";
import { count, counted, duration, percent, quantity } from "./units.js";
import { caption, meter, table, titledTable } from "./widgets.js";

/** @import { Section } from "./sections.js" */
/** @import { DeviceTransfer, DeviceWork } from "./types.js" */
/** @import { Column } from "./widgets.js" */

const FLAWED_RECORDS = /** @type {const} */ ([
  ["dropped", "dropped for want of buffer space, and missing from every figure"],
  ["untimed", "left out for having no times, as when work is unfinished at exit"],
  ["unplaced", "put at the top of the tree, since the launch was not seen"],
  ["late", "delivered too late to count in full, so busy time may be too low"],
]);

/**
 * @param {DeviceWork[]} rows
 * @returns {Column<DeviceWork>[]}
 */
function workColumns(rows) {
  const all = rows.reduce((sum, { total_ns }) => sum + total_ns, 0);
  return [
    ["name", ({ name }) => code(name), "name"],
    ["total", ({ total_ns }) => html("span", {}, meter(total_ns, all), duration(total_ns)), "share"],
    ["count", (row) => count(row.count)],
    ["mean", (row) => duration(row.mean_ns)],
    ["max", (row) => duration(row.max_ns)],
  ];
}

/**
 * @param {string} title
 * @param {DeviceTransfer[]} rows
 */
function drawTransfers(title, rows) {
  return titledTable("gpu", title, [
    ...workColumns(rows),
    ["size", (row) => quantity(row.bytes, "bytes")],
    ["rate", (row) => row.bytes_per_second !== null && `${quantity(row.bytes_per_second, "bytes")}/s`],
  ], rows);
}

/** @type {Section} */
export const gpuSection = {
  id: "gpu",
  title: "GPU",
  has: ({ report }) => report.gpu,
  draw: ({ report: { gpu } }) => (!gpu ? [] : [
    table("gpu", "Devices", [
      ["device", ({ device }) => `GPU ${device}`, "text"],
      ["busy", (row) => duration(row.busy_ns)],
      ["of wall", ({ busy_percent }) => html("span", {}, meter(busy_percent, 100), percent(busy_percent)), "share"],
      ["kernels", (row) => duration(row.kernel_ns)],
      ["copies and memsets", (row) => duration(row.copy_ns)],
      ["both at once", (row) => duration(row.kernel_and_copy_ns)],
      ["while the CPU worked", (row) => duration(row.cpu_and_gpu_ns)],
      ["all three", (row) => duration(row.all_three_ns)],
    ], gpu.devices),
    ...FLAWED_RECORDS.map(([flaw, meaning]) => gpu[flaw] > 0 &&
      caption(`${counted(gpu[flaw], "record")} ${gpu[flaw] === 1 ? "was" : "were"} ${meaning}.`)),
    titledTable("gpu", "Kernels", workColumns(gpu.kernels), gpu.kernels),
    drawTransfers("Copies", gpu.copies),
    drawTransfers("Memsets", gpu.memsets),
  ]),
};
