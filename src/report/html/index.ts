import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import type { RunReport } from '../run.js'

/** The build makes these from the folders `page` and `styles`. */
function built(name: 'page.js' | 'page.css'): string {
  return readFileSync(new URL(name, import.meta.url), 'utf8')
}

function allow(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`
}

/** The whole page, as one file that needs no other. The run is in it only as JSON, which the script draws as text. */
export function formatHtml(run: RunReport): string {
  const script = built('page.js')
  const style = built('page.css')
  const policy = `default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'`
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Data checks</title>
<style>${style}</style>
<body>
<noscript>This page needs JavaScript. The same results are in report.json, beside it.</noscript>
<script type="application/json" id="run">${JSON.stringify(run).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`
}
