import { createHash } from "node:crypto";
import type { Plugin } from "vite";
import { defineConfig } from "vitest/config";

const hashOf = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

function pageOf(script: string, style: string): string {
  if (/<\/script|<!--/i.test(script)) throw new Error("the script would end its own element");
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>igt</title>
<style>${style}</style>
<script type="module">${script}</script>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
</body>
</html>
`;
}

/** igt embeds one file, and its policy allows only that file's own script and style. */
const onePage: Plugin = {
  name: "one-page",
  enforce: "post",
  generateBundle(_, bundle) {
    let script = "";
    let style = "";
    for (const [name, part] of Object.entries(bundle)) {
      if (part.type === "chunk") script += part.code;
      else style += String(part.source);
      Reflect.deleteProperty(bundle, name);
    }
    this.emitFile({ type: "asset", fileName: "index.html", source: pageOf(script, style) });
  },
};

export default defineConfig({
  plugins: [onePage],
  build: {
    target: ["safari16.4", "firefox113", "chrome111"],
    cssCodeSplit: false,
    modulePreload: false,
    emptyOutDir: true,
    rollupOptions: { input: "src/main.tsx" },
  },
  test: { testTimeout: 120_000, hookTimeout: 120_000, fileParallelism: false },
});
