// Compiles into an empty dist/, so that a file removed from the source cannot linger in the package.
import { spawnSync } from 'node:child_process'
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { build } from 'rolldown'

const HTML = 'src/report/html'
const FAST = 'src/tokenizers/engines/fast'
const STYLES = ['base', 'tests', 'views', 'charts']

rmSync('dist', { recursive: true, force: true })
cpSync('src', 'dist/src', {
  recursive: true,
  filter: (path) => !/\.ts$|__pycache__|html.(page|styles)$|assembly$/.test(path),
})

// The report's page runs in a browser, so its types are checked apart, and it becomes one script and one style sheet.
await build({ input: `${HTML}/page/main.ts`, output: { file: `dist/${HTML}/page.js`, format: 'iife', minify: true } })
const style = STYLES.map((name) => readFileSync(`${HTML}/styles/${name}.css`, 'utf8')).join('')
// A browser hashes the style after it has changed CRLF to LF, and the page's policy must have the same hash.
writeFileSync(`dist/${HTML}/page.css`, style.replace(/\s+/g, ' '))

// The fast engine's kernel is AssemblyScript, whose compiler checks its types.
const kernel = `asc ${FAST}/assembly/index.ts --outFile dist/${FAST}/kernel.wasm -O3 --runtime stub --enable simd --use abort=`

process.exit(spawnSync(`${kernel} && tsc && tsc -p ${HTML}/page`, { stdio: 'inherit', shell: true }).status ?? 1)
