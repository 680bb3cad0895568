// Builds the studio into the Python package. With --check, only compares what is there with a fresh build.
import { build } from "esbuild";
import fs from "node:fs";
import path from "node:path";

const STUDIO = path.resolve(import.meta.dirname, "..");
const STATIC = path.resolve(STUDIO, "../src/moot/studio/static");

const text = (...parts) => fs.readFileSync(path.join(STUDIO, ...parts), "utf8").replaceAll("\r\n", "\n");

/** The licence of each package that has code or a font in the bundle. */
function notices(metafile) {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const sections = [...folders].sort().map((folder) => {
    const { name, version } = JSON.parse(text(folder, "package.json"));
    const files = fs.readdirSync(path.join(STUDIO, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    if (!files.length) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
    return [`${name} ${version}`, ...files.sort().map((file) => text(folder, file).trim())].join("\n\n");
  });
  return ["moot's studio includes the following packages.", ...sections].join(`\n\n${"-".repeat(80)}\n`) + "\n";
}

/** Every file of a fresh build, by its path. */
async function fresh() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: STUDIO,
    entryPoints: { studio: "src/main.tsx", export: "src/export.tsx" },
    outdir: path.join(STATIC, "assets"),
    assetNames: "[name]",
    loader: { ".woff2": "file" },
    target: ["chrome123", "firefox121", "safari17.5"],
    bundle: true,
    minify: true,
    legalComments: "none",
    metafile: true,
    write: false,
  }).catch(() => process.exit(1)); // esbuild has printed the errors
  const files = [
    ...outputFiles.map((file) => [file.path, file.contents]),
    [path.join(STATIC, "index.html"), text("src/index.html")],
    [path.join(STATIC, "assets/icon.svg"), text("src/icon.svg")],
    [path.join(STATIC, "assets/licenses.txt"), notices(metafile)],
  ];
  return new Map(files.map(([file, contents]) => [file, Buffer.from(contents)]));
}

function existing() {
  const names = fs.existsSync(STATIC) ? fs.readdirSync(STATIC, { recursive: true }) : [];
  const files = names.map((name) => path.join(STATIC, name)).filter((file) => fs.statSync(file).isFile());
  return new Map(files.map((file) => [file, fs.readFileSync(file)]));
}

const [wanted, found] = [await fresh(), existing()];
const same = (file) => wanted.has(file) && found.has(file) && wanted.get(file).equals(found.get(file));
const stale = [...new Set([...wanted.keys(), ...found.keys()])].filter((file) => !same(file));

if (!process.argv.includes("--check")) {
  for (const file of stale) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (wanted.has(file)) fs.writeFileSync(file, wanted.get(file));
    else fs.rmSync(file);
  }
} else if (stale.length) {
  const names = stale.map((file) => path.relative(STATIC, file)).join(", ");
  console.error(
    `The bundle differs from its source (${names}). In studio/, run \`npm run build\` and commit the result.`,
  );
  process.exit(1);
}
