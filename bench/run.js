// `npm run bench` runs every benchmark, and `npm run bench -- memory` the named ones. docs/performance.md has the method.
import { existsSync } from 'node:fs'
import { cpus } from 'node:os'
import { DATA } from './support.js'

const BENCHMARKS = [
  'presets',
  'threads',
  'cache',
  'speed',
  'scale',
  'memory',
  'gguf',
  'reads',
  'faults',
  'shared-pass',
  'reading',
  'shards',
  'schema',
  'duplicates',
  'content',
  'source',
  'check',
  'loader',
  'step',
  'report',
]

const asked = process.argv.slice(2)
const unknown = asked.find((name) => !BENCHMARKS.includes(name))
if (unknown) throw new Error(`There is no benchmark ${unknown}. There are: ${BENCHMARKS.join(', ')}.`)
if (!existsSync(DATA)) throw new Error(`The benchmarks need the real text and tokenizers in ${DATA}.`)

// A benchmark that is about the cache, or about the defaults, names an empty folder for it.
process.env.VITEST_LLM_DATA_CACHE = 'off'

console.log(`Node ${process.version} on ${cpus().length} cores of ${cpus()[0].model}`)
for (const name of asked.length > 0 ? asked : BENCHMARKS) {
  const { title, run } = await import(`./${name}.js`)
  console.log(`\n${title}`)
  console.table(await run())
}
