import { hash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { VERSION } from '../../core/version.js'
import { toPath } from '../../io/paths.js'
import type { TokenizerRecipe } from '../../tokenizers/recipe.js'
import type { Plan } from '../parts/plan.js'

let code: string | undefined

/** All the code that a result depends on: this build, its dependencies, and Node with its Unicode. */
function codeVersion(): string {
  const require = createRequire(import.meta.url)
  const { dependencies } = require('vitest-llm-data/package.json') as { dependencies: object }
  // Not every package exports its package.json.
  const installed = Object.keys(dependencies).map((name) => {
    const manifest = require.resolve
      .paths(name)
      ?.map((folder) => join(folder, name, 'package.json'))
      .find(existsSync)
    return manifest && (JSON.parse(readFileSync(manifest, 'utf8')) as { version: string }).version
  })
  const build = readFileSync(new URL('./build-id', import.meta.url), 'utf8')
  return JSON.stringify([VERSION, build, installed, process.version])
}

/** All that decides a plan's results, but for the file. `settings` are those of the run that its readers obey. */
export async function keyOfPlan(
  { plain, templates }: Plan,
  tokenizers: ReadonlyMap<number, TokenizerRecipe>,
  settings: object,
): Promise<string> {
  const texts = await Promise.all([...templates].map((path) => readFile(toPath(path), 'utf8')))
  const json = JSON.stringify([(code ??= codeVersion()), plain, texts, settings], (_, value: unknown) =>
    Array.isArray(value) && value[0] === 'tokenizer' ? tokenizers.get(value[1] as number) : value,
  )
  // A template may write today's date.
  const isDated = json.includes('strftime_now') || [...tokenizers.values()].some(({ writesDate }) => writesDate)
  return hash('sha256', isDated ? json + new Date().toDateString() : json)
}

/** `shown` is how messages name its folder. */
export function keyOfClass(recipe: TokenizerRecipe, shown: string): Buffer {
  return hash('sha256', JSON.stringify([(code ??= codeVersion()), recipe, shown]), 'buffer')
}

/** The name is in every location, and tells the format. */
export function keyOfResults(plan: string, file: { name: string; content: string; isAlone: boolean }): Buffer {
  return hash('sha256', JSON.stringify([plan, file.name, file.content, file.isAlone]), 'buffer')
}
