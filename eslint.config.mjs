import js from "./build/tools/node_modules/@eslint/js/src/index.js";

export default [js.configs.recommended, { languageOptions: { globals: { console: "readonly", process: "readonly" } } }];
