import { figure, percent } from '../../core/numbers.js'
import type { Table } from '../../core/report.js'
import { WRITTEN_SCRIPTS } from '../../tokenizers/splits/scripts.js'
import type { SpelledToken } from './reachability.js'

const KINDS: [name: string, pattern: RegExp][] = [
  ...WRITTEN_SCRIPTS.map((name): [string, RegExp] => [name, new RegExp(`\\p{Script=${name}}`, 'u')]),
  ['other scripts', /\p{L}/u],
  ['digits', /\p{N}/u],
]
const MOST_ROWS = 8

function scriptOf({ text, bytes }: SpelledToken): string {
  const legible = text ?? bytes.toString()
  const [script] = KINDS.find(([, pattern]) => pattern.test(legible)) ?? []
  return script ?? (text === undefined ? 'parts of characters' : 'signs and spaces')
}

/** The tokens of each script, from the script that has the most. */
export function byScript(tokens: readonly SpelledToken[]): Map<string, SpelledToken[]> {
  const scripts = new Map<string, SpelledToken[]>()
  for (const token of tokens) {
    const script = scriptOf(token)
    if (!scripts.has(script)) scripts.set(script, [])
    scripts.get(script)!.push(token)
  }
  return new Map([...scripts].sort((a, b) => b[1].length - a[1].length))
}

export function scriptTable(rare: Map<string, SpelledToken[]>, totals: typeof rare): Table {
  return {
    title: `Under-trained tokens by script${rare.size > MOST_ROWS ? `: the first ${MOST_ROWS} of ${rare.size}` : ''}`,
    columns: ['script', 'tokens', 'under-trained', 'share'],
    rows: [...rare].slice(0, MOST_ROWS).map(([script, { length }]) => {
      const total = totals.get(script)!.length
      return [script, figure(total), figure(length), percent(length / total)]
    }),
  }
}
