// Starts the system's Chromium, with nothing that would use the network.
import { chromium } from "../../build/tools/node_modules/playwright-core/index.mjs";

/** @param {string} executablePath */
export function launchChromium(executablePath) {
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
      "--disable-component-update", "--disable-sync"],
  });
}
