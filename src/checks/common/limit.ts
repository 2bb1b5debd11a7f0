import { CODES } from '../../core/codes.js'
import type { RunContext } from '../../core/context.js'
import { EachGroup } from '../../core/each-group.js'
import type { Found, Grouped } from '../../core/report.js'

/** A limit on a figure of the whole. */
export interface Limit<Figure extends string> {
  holds: boolean
  /** What the whole has, if it does not hold. */
  findings: Found[]
  /** Stands before "in 2 of 5 groups": `not below 2 tokens per word`. */
  broken: string
  /** A group's figure in words, if that is over the limit. */
  breachOf(counted: Record<Figure, number>): string | false
  /** The code under which the groups keep its cases, where that is not its own. */
  casesOf?: string
}

/** The findings of a limit, for the whole and with `eachGroup` for every group. `grouped` has the figures as they were counted. */
export function judgeLimit<Figure extends string>(
  context: RunContext,
  grouped: Grouped | undefined,
  limit: Limit<Figure>,
): Found[] {
  const { holds, findings, broken, casesOf } = limit
  const groups = context.eachGroup && grouped ? new EachGroup(grouped, context) : undefined
  const breaches = (groups?.grouped.groups ?? []).flatMap(({ name, figures }) => {
    const found = limit.breachOf(figures as Record<Figure, number>)
    return found === false ? [] : { name, figures: `${found}, ${groups!.sizeOf(name)}` }
  })
  if (!groups || breaches.length === 0) return holds ? [] : findings
  return findings
    .flatMap((found) => (holds ? groups.within(found, breaches, CODES[found.code].perRow) : found))
    .map((found) => groups.blame(holds ? { ...found, summary: '' } : found, broken, breaches, casesOf))
}
