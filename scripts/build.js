// Compiles into an empty dist/, so that a file removed from the source cannot linger in the package.
// If neither the source nor dist/ has changed since the last build, it does nothing.
import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, isAbsolute, relative, sep } from 'node:path'
import { build } from 'rolldown'
import { steadyShapes } from './steady-shapes.js'

const HTML = 'src/report/html'
const CLI = 'dist/src/cli'
const FAST = 'src/tokenizers/engines/fast'
const CONTENT = 'src/checks/content'
const SHARDS = 'src/checks/shards'
const STYLES = ['base', 'tests', 'views', 'charts']

const INPUTS = ['src', 'matchers', 'presets', 'scripts', 'tsconfig.json', 'package.json', 'package-lock.json']
const LAST_BUILD = 'node_modules/.cache/last-build'

function filesIn(path) {
  if (!existsSync(path) || path.endsWith('__pycache__')) return []
  return statSync(path).isFile() ? [path] : readdirSync(path).flatMap((name) => filesIn(`${path}/${name}`))
}

function digestOf(paths) {
  const hash = createHash('sha256')
  for (const file of paths.flatMap(filesIn)) hash.update(`\0${file}\0`).update(readFileSync(file))
  return hash.digest('hex')
}

async function succeeds(command) {
  const [status] = await once(spawn(command, { stdio: 'inherit', shell: true }), 'close')
  return status === 0
}

const inputs = digestOf(INPUTS)
const fingerprint = () => `${inputs} ${digestOf(['dist'])}`
if (existsSync(LAST_BUILD) && readFileSync(LAST_BUILD, 'utf8') === fingerprint()) process.exit(0)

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

// The kernels are AssemblyScript, whose compiler checks their types.
const assemble = (folder, name) =>
  `asc ${folder}/assembly/index.ts --outFile dist/${folder}/${name}.wasm -O3 --runtime stub --enable simd --use abort=`
const kernels = [
  assemble(FAST, 'kernel'),
  `${assemble(CONTENT, 'signs')} --initialMemory 1`,
  assemble(SHARDS, 'search'),
].join(' && ')

if ((await Promise.all([kernels, `tsc && tsc -p ${HTML}/page`].map(succeeds))).includes(false)) process.exit(1)

// Node takes half a second to load 500 modules one by one, so the command and the threads each get a bundle.
// Each module keeps its own address, by which it finds the files beside it, and its functions keep the names that init writes.
async function bundle(folder, name) {
  const keepAddress = (code, id) =>
    code.replaceAll(
      'import.meta.url',
      `new URL(${JSON.stringify(relative(folder, id).replaceAll(sep, '/'))}, import.meta.url).href`,
    )
  await build({
    input: `${folder}/${name}.js`,
    platform: 'node',
    external: (id) => !id.startsWith('.') && !isAbsolute(id) && !id.startsWith(folder),
    plugins: [{ name: 'keep-address', transform: keepAddress }],
    output: { dir: folder, chunkFileNames: `${name}-[name].js`, keepNames: name === 'bin' },
  })
}
await bundle(CLI, 'bin')
await bundle('dist/src/run/parts', 'thread')

for (const file of filesIn('dist/src')) if (/(?<!page)\.js$/.test(file)) steadyShapes(file)

// Two builds of one version must not share cached results.
writeFileSync('dist/src/run/cache/build-id', inputs)

mkdirSync(dirname(LAST_BUILD), { recursive: true })
writeFileSync(LAST_BUILD, fingerprint())
