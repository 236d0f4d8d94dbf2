// Builds the dashboard's script from page/, with the licence of every package in it.
// With --check it writes nothing, and fails unless the script in the repository is that build.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const root = join(import.meta.dirname, "..");
const target = "src/sealcast/web/static/enter.js";

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: ["typescript/page/main.ts"],
  outfile: target,
  bundle: true,
  minify: true,
  lineLimit: 200,
  target: "es2022",
  legalComments: "none",
  metafile: true,
  write: false,
});

function notice(folder) {
  const { name, version } = JSON.parse(readFileSync(join(root, folder, "package.json"), "utf8"));
  const licence = readdirSync(join(root, folder)).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${name} has no licence file`);
  return `${name} ${version}\n\n${readFileSync(join(root, folder, licence), "utf8").trim()}`;
}

const used = Object.entries(metafile.outputs[target].inputs).filter(([, input]) => input.bytesInOutput);
const packages = new Set(used.flatMap(([path]) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
const script =
  "// Built from typescript/page by `npm run build`. The licences of the packages in it are at its end.\n" +
  `${outputFiles[0].text}/*!\n${[...packages].sort().map(notice).join("\n\n----\n\n")}\n*/\n`;

if (!process.argv.includes("--check")) {
  writeFileSync(join(root, target), script);
} else if (readFileSync(join(root, target), "utf8") !== script) {
  console.error(`${target} is out of date: run \`npm run build\``);
  process.exit(1);
}
