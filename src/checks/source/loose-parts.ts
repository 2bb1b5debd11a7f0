import { isInOrder, type PartKind } from './parts.js'

export type Span = [start: number, end: number]

/** Where a part is in a range of the trainer's text, as its start, or -1. */
export interface Search<P> {
  first(part: P, from: number, to: number): number
  last(part: P, from: number, to: number): number
}

interface Sized {
  kind: PartKind
  length: number
}

/** How much a template may write between two parts of any conversation, in bytes. */
export const MOST_MARKUP = 2000

/** How much more there may be in this one. `structured` is the size of its tools and calls as JSON. */
export function slackOf(parts: readonly Sized[], structured: number): number {
  return parts.reduce((sum, part) => sum + (isInOrder(part) ? 0 : part.length), 4 * structured)
}

/**
 * Finds the parts that have no fixed place, where those in order take up `core`. Calls, results and reasoning lie
 * between their neighbours, and a system message or a tool anywhere in `region`.
 */
export function placeLooseParts<P extends Sized>(
  parts: readonly P[],
  search: Search<P>,
  core: Span,
  [from, to]: Span,
): { spans: Span[]; lacking: P[] } {
  const [spans, lacking]: [Span[], P[]] = [[], []]
  for (const [i, part] of parts.entries()) {
    if (isInOrder(part)) continue
    let at: number
    if (part.kind === 'system' || part.kind === 'tools') {
      at = search.last(part, from, core[0])
      if (at === -1) at = search.first(part, from, core[1])
      // A tool's name that comes only once after the question is in its call.
      if (at === -1 && part.kind === 'tools' && search.first(part, from, to) < search.last(part, from, to))
        at = search.first(part, from, to)
    } else {
      // A call may quote the question, and reasoning the answer, so the neighbours are taken as far apart as they can be.
      const [before, after] = [parts.slice(0, i).findLast(isInOrder), parts.slice(i).find(isInOrder)]
      const start = before ? search.first(before, from, to) : -1
      const end = after ? search.last(after, from, to) : -1
      at = search.first(part, start === -1 ? from : start + before!.length, end === -1 ? to : end)
    }
    if (at === -1) lacking.push(part)
    else spans.push([at, at + part.length])
  }
  return { spans, lacking }
}

/** An ASCII letter or digit. Other scripts may write words without a space between them. */
function isWordByte(byte: number | undefined): boolean {
  return byte !== undefined && ((byte >= 48 && byte <= 57) || ((byte | 32) >= 97 && (byte | 32) <= 122))
}

export function splitsWord(before: number | undefined, after: number | undefined): boolean {
  return isWordByte(before) && isWordByte(after)
}
