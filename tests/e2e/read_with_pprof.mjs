// Prints the samples that pprof-format finds in a profile: node read_with_pprof.mjs NODE_MODULES PROFILE
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { gunzipSync } from "node:zlib";

const [modules, file] = process.argv.slice(2);
const { Profile } = createRequire(`${modules}/`)("pprof-format");
const profile = Profile.decode(gunzipSync(readFileSync(file)));
const text = (id) => profile.stringTable.strings[Number(id)];
const functions = new Map(profile.function.map((entry) => [Number(entry.id), entry]));
const functionAt = (location) => functions.get(Number(location.line[0].functionId));
const frames = new Map(profile.location.map((location) => [Number(location.id), functionAt(location)]));
const placeOf = (entry) => [text(entry.filename), Number(entry.startLine)];
console.log(JSON.stringify({
  types: profile.sampleType.map((type) => `${text(type.type)}/${text(type.unit)}`),
  duration: Number(profile.durationNanos),
  comments: profile.comment.map(text),
  places: Object.fromEntries(profile.function.map((entry) => [text(entry.name), placeOf(entry)])),
  samples: profile.sample.map((sample) => ({
    stack: sample.locationId.map((id) => text(frames.get(Number(id)).name)).reverse(),
    values: sample.value.map(Number),
    labels: Object.fromEntries(sample.label.map((label) => [text(label.key), text(label.str)])),
  })),
}));
