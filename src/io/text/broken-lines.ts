import { InputError } from '../../core/errors.js'
import { formatLocation } from '../../core/location.js'
import { figure } from '../../core/numbers.js'

const MOST_LINES = 1000
const MOST_EXPLAINED = 20
/** How far past the first broken line others are looked for. */
const MOST_BYTES = 1e9

/** The lines of JSON Lines that do not parse. After the first, a source is read on only to find the others. */
export class BrokenLines {
  private readonly errors: InputError[] = []
  private bytesAtFirst = 0

  get count(): number {
    return this.errors.length
  }

  add(error: InputError): void {
    if (this.errors.push(error) >= MOST_LINES) throw error
  }

  readUpTo(bytes: number): void {
    if (this.count === 0) this.bytesAtFirst = bytes
    else if (bytes - this.bytesAtFirst > MOST_BYTES) throw this.errors[0]!
  }

  /** The first in full, and the place of each other. */
  error({ isComplete }: { isComplete: boolean }): InputError {
    const [first, ...others] = this.errors as [InputError, ...InputError[]]
    if (others.length === 0) return first
    const explained = others.splice(0, MOST_EXPLAINED)
    const places = new Map<string, string[]>()
    for (const { file, line } of others.map(({ details }) => details.location!))
      places.set(file!, [...(places.get(file!) ?? []), `:${line}`])
    return new InputError(first.problem, {
      ...first.details,
      more: [
        `${isComplete ? 'In all' : 'Up to where reading stopped'}, ${figure(this.count)} lines are broken. The others:`,
        ...explained.map(({ problem, details }) => `  ${formatLocation(details.location!)}: ${problem}`),
        ...Array.from(places, ([file, lines]) => `  ${file}${lines.join(', ')}`),
      ],
    })
  }
}
