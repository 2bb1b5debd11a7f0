import { InputError } from '../core/errors.js'
import type { Location } from '../core/location.js'
import { figure } from '../core/numbers.js'

/** Far above real data. They turn a file that is not what it seems into a quick refusal, not a crash. */
export interface Limits {
  /** Of one row of a text, JSON or CSV file, in characters. Default: 64 million. */
  maxRowLength: number
  /** How deep JSON may nest. Default: 256. */
  maxDepth: number
}

export const DEFAULT_LIMITS: Limits = { maxRowLength: 64_000_000, maxDepth: 256 }

/** Of one document, in characters. War and Peace has 3 million. */
export const MAX_DOCUMENT_LENGTH = 16_000_000

export function rowTooLong(location: Location, { maxRowLength }: Limits, suspect: string): InputError {
  return new InputError(`This row is longer than ${figure(maxRowLength)} characters.`, {
    location,
    fix: `Look for ${suspect}. If the row really is that long, raise maxRowLength.`,
  })
}
