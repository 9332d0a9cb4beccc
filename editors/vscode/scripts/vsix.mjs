// Packages the extension with a binary inside: vsix.mjs BINARY TARGET DIRECTORY
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";

const source = path.dirname(import.meta.dirname);

/** Returns the path of the .vsix. Each call has its own staging directory, so platforms can be built at once. */
export async function packageExtension(binary, target, directory) {
  const stage = await fs.mkdtemp(path.join(os.tmpdir(), "stet-vsix-"));
  try {
    const manifest = JSON.parse(await fs.readFile(path.join(source, "package.json"), "utf8"));
    const shipped = { ...manifest, devDependencies: undefined, prettier: undefined };
    await fs.writeFile(path.join(stage, "package.json"), JSON.stringify(shipped, null, 2));
    await fs.writeFile(path.join(stage, ".vscodeignore"), "");
    for (const name of ["README.md", "media"]) {
      await fs.cp(path.join(source, name), path.join(stage, name), { recursive: true });
    }
    const bundled = path.join(stage, "bin", target.startsWith("win32") ? "stet.exe" : "stet");
    await fs.cp(binary, bundled, { dereference: true });
    await fs.chmod(bundled, 0o755);
    await build({
      entryPoints: [path.join(source, "src/extension.ts")],
      outfile: path.join(stage, manifest.main),
      bundle: true,
      minify: true,
      keepNames: true,
      platform: "node",
      target: "node20",
      external: ["vscode"],
    });
    await fs.mkdir(directory, { recursive: true });
    const packagePath = path.resolve(directory, `stet-${manifest.version}-${target}.vsix`);
    await createVSIX({
      cwd: stage,
      packagePath,
      target,
      dependencies: false,
      skipLicense: true,
      allowMissingRepository: true,
    });
    return packagePath;
  } finally {
    await fs.rm(stage, { recursive: true });
  }
}

if (process.argv[1] === import.meta.filename) {
  await packageExtension(...process.argv.slice(2));
}
