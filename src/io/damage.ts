import { InputError, isInputError, messageOf } from '../core/errors.js'
import type { Location } from '../core/location.js'

export const AGAIN = 'Download or write the file again.'

/** What a decoder found, before it is known in which file and row. Its message holds none of the user's text. */
export class Unreadable extends Error {
  constructor(
    problem: string,
    readonly fix = AGAIN,
    readonly evidence?: string,
  ) {
    super(problem)
  }
}

export function cutOff(format: string): Unreadable {
  return new Unreadable(`The ${format} data is cut off: the file ends in the middle of it.`)
}

/** Throws unless the data is as its format promises. `locateDamage` adds the format and the place. */
export function ensure(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Error(otherwise)
}

/** Whatever a decoder threw, as an error with a place. A library's message may quote the data, so it is evidence. */
export function locateDamage(error: unknown, format: string, location: Location): InputError {
  if (isInputError(error)) return error
  if (error instanceof Unreadable)
    return new InputError(error.message, { location, fix: error.fix, evidence: error.evidence })
  return new InputError(`The ${format} data is damaged.`, {
    location,
    evidence: messageOf(error).slice(0, 200),
    fix: AGAIN,
  })
}
