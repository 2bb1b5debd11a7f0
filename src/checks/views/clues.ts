// The findings say which rows are faulty. What a check said as a row passed tells where in it.
import { IN_BASELINE, type Location } from '../../core/location.js'
import type { Flagged } from '../check.js'

/** A view keeps so many rows of each fault, beside its cases. */
export const ROWS_OF_EACH_FAULT = 100

export interface Clue {
  code: string
  /** As `rowKey` gives it. */
  row: string
  side?: string
  /** Tokens or turns. */
  at: number[]
  /** Whether `at` has all that are wrong, and not only the first. */
  isComplete: boolean
  stands(): boolean
}

/** A packed row has the lines of several documents, so its batch alone tells it. */
export function rowKey({ file, line, fileRow, loader, batch, row }: Location): string {
  return (
    batch !== undefined && (line ?? fileRow) !== undefined ? [loader, batch, row] : [loader, batch, row, file, line]
  )
    .join('\0')
    .replace(/\0+$/, '')
}

export function clueOf({ fault, place, describe, wrong, side, stands: isStanding }: Flagged): Clue {
  const { code } = fault
  const stands = (): boolean => isStanding(fault)
  const row = rowKey(place)
  if (wrong) return { code, row, side, at: wrong(), isComplete: true, stands }
  const { position = place.position, turn, side: described } = describe?.() ?? {}
  return { code, row, side: described, at: [turn ?? position ?? []].flat(), isComplete: false, stands }
}

/** Tells which faulty rows there is still room for. */
export class Quota {
  private readonly taken = new Map<string, number>()

  admits({ fault: { code, variant }, place, isCase, wrong }: Flagged): boolean {
    if (wrong) return false
    // Rows that a baseline lists must leave room for new ones.
    const key = `${code} ${variant} ${IN_BASELINE in place}`
    const taken = (this.taken.get(key) ?? 0) + 1
    this.taken.set(key, taken)
    return isCase || taken <= ROWS_OF_EACH_FAULT
  }
}
