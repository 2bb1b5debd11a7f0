import { quote } from '../core/quote.js'
import type { Tokenizer } from './tokenizer.js'

export function firstMismatch(a: ArrayLike<number>, b: ArrayLike<number>): number | undefined {
  const shorter = Math.min(a.length, b.length)
  for (let i = 0; i < shorter; i++) if (a[i] !== b[i]) return i
  return a.length === b.length ? undefined : shorter
}

/** A few tokens from a position on, each as its id and, where known, its text: `464 "The", 3797 "Ġcat"`. */
export function showTokens(
  tokenizer: Pick<Tokenizer, 'idToToken'>,
  ids: ArrayLike<number>,
  from: number,
  count = 5,
): string {
  const shown = Array.from({ length: Math.min(count, ids.length - from) }, (_, i) => {
    const id = ids[from + i]!
    const token = tokenizer.idToToken(id)
    return token === undefined ? String(id) : `${id} ${quote(token)}`
  })
  return [...(from > 0 ? ['…'] : []), ...shown, ...(from + count < ids.length ? ['…'] : [])].join(', ') || 'no tokens'
}
