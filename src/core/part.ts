// A source may be read in parts, each on a thread or a node that sees no other. What depends on other rows says so here.
import type { RunContext } from './context.js'

/** The part that is being read. The layer that reads files declares its members. */
export interface Part {
  /** What a reader has concluded from its first row. All parts must agree. */
  readonly assumed: Map<string, unknown>
}

/** The source has to be read in order, in the test's own thread. The message completes "because …". */
export class NeedsWhole extends Error {}

export function needWhole({ part }: Pick<RunContext, 'part'>, why: string): void {
  if (part) throw new NeedsWhole(why)
}

export function assume({ part }: Pick<RunContext, 'part'>, what: string, value: unknown): void {
  if (part) agreeOn(part.assumed, what, value)
}

export function agreeOn(assumed: Part['assumed'], what: string, value: unknown): void {
  if (!assumed.has(what)) assumed.set(what, value)
  else if (assumed.get(what) !== value) throw new NeedsWhole(`the rows differ in ${what}`)
}
