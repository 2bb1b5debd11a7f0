import { quote } from '../../core/quote.js'
import type { Evidence } from '../../core/report.js'
import { firstDifference } from '../../core/text.js'

/** Two texts, each shown where they part, or where `sought` is in the first soon after that. */
export function contrast(texts: Record<string, string | Error>, sought?: RegExp): Evidence {
  const [a = '', b = ''] = Object.values(texts).map(String)
  const [parting] = firstDifference(a, b)
  const around = parting + (sought?.exec(a.slice(parting, parting + 60))?.index ?? 0)
  return Object.fromEntries(Object.entries(texts).map(([label, text]) => [label, quote(String(text), { around })]))
}
