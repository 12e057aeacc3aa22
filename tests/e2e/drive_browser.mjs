// One Chromium for all of test_html.py: node drive_browser.mjs CHROMIUM
// Each line of input is a JSON list of an action and its arguments, and is answered by a line of JSON.
import { createInterface } from "node:readline";

import { launchChromium } from "./chromium.mjs";

const browser = await launchChromium(process.argv[2]);
const page = await browser.newPage();
page.setDefaultTimeout(60000);

let problems = [], origin = "";
page.on("pageerror", (error) => problems.push(String(error.stack)));
page.on("dialog", (dialog) => problems.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
page.on("console", (message) => message.text().includes("ERR_CONNECTION") || problems.push(message.text()));
page.on("request", (request) => request.url().startsWith(origin) || problems.push(`a request for ${request.url()}`));

const actions = {
  async open(url, width, colorScheme) {
    await page.goto((origin = "about:blank"));
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    await page.goto((origin = url));
  },
  texts: (selector) => page.locator(selector).allTextContents(),
  evaluate: (expression) => page.evaluate(expression),
  click: (selector) => page.click(selector),
  hover: (selector, x, y) => page.hover(selector, { position: { x, y } }),
  focus: (selector) => page.focus(selector),
  fill: (selector, text) => page.fill(selector, text),
  choose: (selector, value) => page.selectOption(selector, value),
  wait: (selector) => page.locator(selector).first().waitFor({ state: "attached" }),
  async press(...keys) {
    for (const key of keys) await page.keyboard.press(key);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [action, ...values] = JSON.parse(line);
  const result = await actions[action](...values).catch((error) => problems.push(String(error)));
  console.log(JSON.stringify({ result: result ?? null, problems }));
  problems = [];
}
await browser.close();
