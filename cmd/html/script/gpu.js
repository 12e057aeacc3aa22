// What the GPUs did: how busy each was, and the costliest kernels and copies.
import { code, html } from "./dom.js";
import { count, duration, percent, quantity } from "./units.js";
import { meter, table, titledTable } from "./widgets.js";

/** @import { Section } from "./sections.js" */
/** @import { DeviceWork } from "./types.js" */
/** @import { Column } from "./widgets.js" */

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

/** @type {Section} */
export const gpuSection = {
  id: "gpu",
  title: "GPU",
  has: ({ report }) => report.gpu,
  draw: ({ report: { gpu } }) => (!gpu ? [] : [
    table("gpu", "Devices", [
      ["device", ({ device }) => `GPU ${device}`, "text"],
      ["busy", ({ busy_percent }) => html("span", {}, meter(busy_percent, 100), percent(busy_percent)), "share"],
      ["kernels", (row) => duration(row.kernel_ns)],
      ["copies", (row) => duration(row.copy_ns)],
      ["both at once", (row) => duration(row.kernel_and_copy_ns)],
      ["while the CPU worked", (row) => duration(row.cpu_and_gpu_ns)],
    ], gpu.devices),
    titledTable("gpu", "Kernels", workColumns(gpu.kernels), gpu.kernels),
    titledTable("gpu", "Copies", [
      ...workColumns(gpu.copies),
      ["size", (row) => quantity(row.bytes, "bytes")],
      ["rate", (row) => row.bytes_per_second !== null && `${quantity(row.bytes_per_second, "bytes")}/s`],
    ], gpu.copies),
  ]),
};
