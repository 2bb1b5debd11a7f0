// The text of the leftovers that no example accounts for: markup, scraps of examples that were split, or foreign text.
import type { Leftovers } from './leftovers.js'
import type { Span } from './loose-parts.js'

export interface Unclaimed {
  leftover: number
  span: Span
  /** It touches an example. */
  isAttached: boolean
}

export function unclaimedIn(leftovers: Leftovers, claims: ReadonlyMap<number, Span[]>): Unclaimed[] {
  const all: Unclaimed[] = []
  for (let leftover = 1; leftover <= leftovers.count; leftover++) {
    const [own, length] = [claims.get(leftover) ?? [], leftovers.lengthOf(leftover)]
    const isAttached = own.length > 0 || leftovers.has(leftover, 'attached')
    let at = 0
    for (const [from, to] of [...own.toSorted(([a], [b]) => a - b), [length, length] as Span]) {
      if (from > at) all.push({ leftover, span: [at, from], isAttached })
      at = Math.max(at, to)
    }
  }
  return all
}

export function textOf(leftovers: Leftovers, { leftover, span }: Unclaimed): string {
  return leftovers.bytesOf(leftover, ...span).toString('latin1')
}

/** Those that touch an example, each with how often it came. */
export function* attachedTexts(
  leftovers: Leftovers,
  unclaimed: Unclaimed[],
): Generator<[text: string, copies: number]> {
  for (const each of unclaimed)
    if (each.isAttached) yield [textOf(leftovers, each), leftovers.copies.get(each.leftover)]
}
