import { InputError } from '../errors.js'
import { figure } from '../numbers.js'
import { Runaway } from './error.js'

const MAX_STEPS = 5_000_000
const MAX_CHARACTERS = 50_000_000
const MAX_ITEMS = 1_000_000
/** As in Jinja's sandbox. */
export const MAX_RANGE = 100_000
export const MAX_DEPTH = 200
/** In steps: what one template may spend in all on renders that are stopped, before it is refused. */
const MAX_WASTED = 1.5 * MAX_STEPS
/** What each costs beside one turn of a loop. */
export const STEPS_FOR_A_MACRO = 8
export const STEPS_FOR_PRINTING = 3

// Rendering is synchronous, so one counter serves all templates.
let steps = 0

export function startCounting(): void {
  steps = 0
}

/** Each stopped render takes a while, so a template that is stopped on row after row is not given the rest. */
export function limitWaste<Args extends unknown[], Result>(
  render: (...args: Args) => Result,
): (...args: Args) => Result {
  let [wasted, why] = [0, '']
  return (...args) => {
    if (wasted > MAX_WASTED) {
      throw new InputError('The chat template runs away again and again, so it was not tried any further.', {
        evidence: why,
        fix: 'Look for a loop or a macro in it that does not end, or that grows with the square of the messages.',
      })
    }
    try {
      return render(...args)
    } catch (error) {
      if (error instanceof Runaway) [wasted, why] = [wasted + steps, error.message]
      throw error
    }
  }
}

export function runaway(what: string): never {
  throw new Runaway(`The template was stopped, because ${what}.`)
}

/** A step is one turn of a loop, one filter, or work of about that size. */
export function spend(count = 1): void {
  steps += count
  if (steps > MAX_STEPS) runaway(`it took more than ${figure(MAX_STEPS)} steps`)
}

/** Pays for one pass over a text or a list. */
export function visit<T>(value: T): T {
  if (typeof value === 'string') spend(value.length / 256)
  else if (Array.isArray(value)) spend(value.length / 8)
  return value
}

export function checkCharacters(length: number): void {
  if (length > MAX_CHARACTERS) runaway(`it made a text of more than ${figure(MAX_CHARACTERS)} characters`)
}

export function checkItems(length: number): void {
  if (length > MAX_ITEMS) runaway(`it made a list of more than ${figure(MAX_ITEMS)} items`)
}

export function joined(pieces: readonly string[], between = ''): string {
  checkCharacters(pieces.reduce((sum, { length }) => sum + length + between.length, 0))
  return visit(pieces.join(between))
}
