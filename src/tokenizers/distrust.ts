import type { RunContext } from '../core/context.js'
import { escapeLine } from '../core/escape.js'
import { formatLocation, type Location } from '../core/location.js'
import type { FastEngine } from './engines/fast/engine.js'

// Registered, because Vitest may load this package twice: once through Vite and once through Node.
const NEWS = Symbol.for('vitest-llm-data.engine-differences')
const news = ((globalThis as { [NEWS]?: string[] })[NEWS] ??= [])

/** From now on the reference engine does this one's work. Returns what to tell the user. */
export function distrust(fast: FastEngine, location: Location): string {
  const place = formatLocation(location) || 'a text'
  const said = `The fast engine differed from the reference engine at ${place}, so the reference engine took over. That is a bug in vitest-llm-data; engine: 'reference' avoids it.`
  console.warn(escapeLine(said))
  return (fast.distrusted = said)
}

/** The same where earlier ids are in use already, so that whoever judges them has to start again. */
export function distrustMidway(fast: FastEngine, location: Location): void {
  news.push(distrust(fast, location))
}

/** Does the work again if a fast engine was found at fault meanwhile, so that no verdict rests on its ids. */
export async function onTrustedIds<T>(work: (notes: RunContext['notes']) => Promise<T>): Promise<T> {
  const before = news.length
  const first = work(new Set())
  await first.catch(() => {})
  return news.length === before ? first : work(new Set(news.slice(before)))
}
