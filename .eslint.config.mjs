// The rules for the Node scripts outside the extension, which lends its packages.
import { createRequire } from "node:module";

const require = createRequire(new URL("editors/vscode/", import.meta.url));

export default [require("@eslint/js").configs.recommended, { languageOptions: { globals: require("globals").node } }];
