// Opens files in speedscope, in Chromium, and prints what it saves of each:
// node read_with_speedscope.mjs NODE_MODULES CHROMIUM FILE...
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [modules, executablePath, ...files] = process.argv.slice(2);
const { chromium } = createRequire(`${modules}/`)("playwright-core");
const browser = await chromium.launch({ executablePath, timeout: 0 });
const page = await browser.newPage({ viewport: { width: 400, height: 200 } });
const saved = {};
page.setDefaultTimeout(120000);
page.on("dialog", (dialog) => {
  throw new Error(dialog.message());
});
for (const file of files) {
  await page.goto(pathToFileURL(`${modules}/speedscope/dist/release/index.html`).href);
  await page.setInputFiles("input[type=file]", file);
  await page.getByText("Left Heavy").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Control+s")]);
  saved[file] = JSON.parse(readFileSync(await download.path(), "utf8"));
}
await browser.close();
console.log(JSON.stringify(saved));
