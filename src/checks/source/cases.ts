import type { RowFault } from '../../core/faults.js'
// Says of one example what is wrong with it, in words and excerpts.
import { formatLocation } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { hideFragments } from '../../core/private/hide.js'
import { quote } from '../../core/quote.js'
import type { Describe } from '../../core/tally.js'
import { countCharacters } from '../../core/text.js'
import { spellBytes } from '../../core/utf8.js'
import { CHANGED, CUT, CUT_AT_END, DROPPED, MISSING, MISSING_AT_END, SCATTERED } from './faults.js'
import type { Loss } from './last-rows.js'
import type { Leftovers } from './leftovers.js'
import { isInOrder, type Example, type Side } from './parts.js'
import { kindOfChange } from './patterns.js'
import type { SpelledPart } from './source-rows.js'

export interface RowCase {
  fault: RowFault
  describe: Describe
  /** What it may have in common with other rows. */
  traits?: (string | undefined)[]
}

const AROUND = 300

/** A place in some bytes, as the texts before and from its character. */
function textsAt(read: (from: number, to: number) => Buffer, at: number): [before: string, after: string] {
  const from = Math.max(0, at - AROUND)
  const bytes = read(from, at + AROUND)
  let cut = at - from
  while (cut > 0 && (bytes[cut] ?? 0) >> 6 === 2) cut--
  return [spellBytes(bytes.subarray(0, cut)), spellBytes(bytes.subarray(cut))]
}

export function inLeftover(leftovers: Leftovers, leftover: number, at: number): [before: string, after: string] {
  return textsAt((from, to) => leftovers.bytesOf(leftover, from, to), at)
}

export function quoteAt([before, after]: [string, string]): string {
  return quote(before + after, { around: before.length })
}

/** A case that shows the start of an example. */
export function plainCase(fault: RowFault, { parts, side }: Example<SpelledPart>, note?: string): RowCase {
  const text = (): string => parts.find(isInOrder)!.bytes.toString('utf8', 0, AROUND)
  return {
    fault,
    describe: () => ({ side, note: noteOf(nameOf(side), note), evidence: { source: quote(text()) } }),
  }
}

export function caseOfLoss(
  loss: Loss,
  example: Example<SpelledPart>,
  leftovers: Leftovers,
  isLastDropped: boolean,
): RowCase {
  const { kind, leftover, at = 0, offset = 0, loose } = loss
  if (kind === 'missing') return plainCase(isLastDropped ? MISSING_AT_END : MISSING, { ...example, side: undefined })
  const { parts, side } = example
  const part = loose
    ? parts.find((each) => each.kind === loose.kind && each.turn === loose.turn)!
    : parts.filter(isInOrder)[loss.part!]!
  const source = textsAt((from, to) => part.bytes.subarray(from, to), offset)
  const trainer = leftover && !loose ? inLeftover(leftovers, leftover, at) : undefined
  const character = countCharacters(part.bytes.toString('utf8', 0, offset))
  const lost =
    loss.side === 'start' ? 'its start is lost' : loss.side === 'middle' ? 'a piece is lost' : 'the rest is lost'
  const describe: Describe = () => ({
    side,
    turn: part.turn,
    character: kind === 'dropped' ? undefined : character,
    note: noteOf(
      nameOf(side),
      part.turn !== undefined && `messages[${part.turn}]`,
      kind === 'cut' && lost,
      leftover !== undefined && `see ${formatLocation(leftovers.locationOf(leftover))}`,
    ),
    evidence: {
      source: quoteAt(source),
      ...(trainer && hideFragments({ trainer: quoteAt(trainer) }, source.join(''))),
    },
  })
  if (kind === 'scattered') return { fault: SCATTERED, describe }
  if (kind === 'dropped') return { fault: DROPPED[part.kind], describe }
  if (kind === 'changed') {
    const change = kindOfChange(source[1], trainer![1])
    return { fault: CHANGED, describe, traits: [change && `each first differs ${change}`] }
  }
  const tokens = leftover && plural(leftovers.tokens.get(leftover), 'token')
  const isInWindow = leftover !== undefined && leftovers.lengthOf(leftover) > at + 64
  const limits =
    loss.side === 'end'
      ? [`everything past ${tokens}`, `everything past ${figure(character)} characters`]
      : [`all but the last ${tokens}`]
  return {
    fault: loss.isAtRowEnd && isLastDropped ? CUT_AT_END : CUT,
    describe,
    traits: loss.isAtRowEnd ? [] : limits.slice(isInWindow ? 1 : 0),
  }
}

function noteOf(...parts: (string | false | undefined)[]): string | undefined {
  return parts.filter(Boolean).join(', ') || undefined
}

function nameOf(side: Side): string | undefined {
  return side && `the ${side} ${side === 'chosen' || side === 'rejected' ? 'side' : 'answer'}`
}
