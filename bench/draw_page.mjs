// Prints two medians for each page, in a new tab: the seconds from asking for it to its first painted frame, by which
// every section is built, and the CPU seconds of the tab's process.
// node draw_page.mjs CHROMIUM FILE...
import { pathToFileURL } from "node:url";

import { launchChromium } from "../tests/e2e/chromium.mjs";

const LOADS = 3;

const [executable, ...files] = process.argv.slice(2);
const browser = await launchChromium(executable);

async function draw(file) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  const session = await page.context().newCDPSession(page);
  page.on("pageerror", (error) => {
    throw error;
  });
  await session.send("Performance.enable");
  await page.goto(pathToFileURL(file).href);
  const wallMs = await page.evaluate(() => new Promise((resolve, reject) => {
    if (!document.querySelector("#utilisation svg")) reject(new Error("the page is not drawn"));
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  }));
  const { metrics } = await session.send("Performance.getMetrics");
  await page.close();
  return [wallMs / 1000, metrics.find(({ name }) => name === "ProcessTime").value];
}

for (const file of files) {
  const loads = [];
  while (loads.length < LOADS) loads.push(await draw(file));
  console.log(...[0, 1].map((clock) => loads.map((times) => times[clock]).sort((a, b) => a - b)[(LOADS - 1) / 2]));
}
await browser.close();
