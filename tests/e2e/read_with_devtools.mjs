// Prints the slices that Chrome's DevTools find in a trace: node read_with_devtools.mjs MODULE_FOLDER TRACE
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder, file] = process.argv.slice(2);
globalThis.DOMRect ??= class {};
const engine = await import(pathToFileURL(`${folder}/models/trace/trace.js`).href);
const model = engine.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(file, "utf8")).traceEvents);
const parsed = model.parsedTrace();
const threads = engine.Handlers.Threads.threadsInTrace(parsed.data ?? parsed);
const walk = (node, above) => {
  const path = [...above, node.entry.name];
  return [path.join("/"), ...node.children.flatMap((child) => walk(child, path))];
};
console.log(JSON.stringify(threads.map((thread) => [thread.name, [...thread.tree.roots].flatMap((root) => walk(root, []))])));
