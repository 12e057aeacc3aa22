// Prints, for each page, the median seconds from asking for it to its first painted frame, with every section built.
// node draw_page.mjs CHROMIUM FILE...
import { pathToFileURL } from "node:url";

import { launchChromium } from "../tests/e2e/chromium.mjs";

const LOADS = 5;

const [executable, ...files] = process.argv.slice(2);
const browser = await launchChromium(executable);
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
page.on("pageerror", (error) => {
  throw error;
});
for (const file of files) {
  const times = [];
  for (let load = 0; load < LOADS; load++) {
    await page.goto("about:blank");
    await page.goto(pathToFileURL(file).href);
    times.push(await page.evaluate(() => new Promise((resolve, reject) => {
      if (!document.querySelector("#utilisation svg")) reject(new Error("the page is not drawn"));
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    })));
  }
  console.log(times.sort((a, b) => a - b)[(LOADS - 1) / 2] / 1000);
}
await browser.close();
