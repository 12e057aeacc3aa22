import js from "./build/tools/node_modules/@eslint/js/src/index.js";
import globals from "./build/tools/node_modules/globals/index.js";

export default [
  js.configs.recommended,
  {
    files: ["cmd/html/script/*.js"],
    languageOptions: { globals: globals.browser },
    rules: { "max-len": ["error", 120] },
  },
  // These run in node, and hand some of their functions to a browser.
  { files: ["{bench,tests}/**/*.mjs"], languageOptions: { globals: { ...globals.browser, ...globals.node } } },
];
