import { firstWhere } from '../../core/bisect.js'
import type { Leftovers } from './leftovers.js'
import type { Follower, Stretch } from './stretches.js'

/** In bytes. Windows may overlap by a token. */
export const USUAL_OVERLAP = 24

/** The places where the end of a row may have split an example. */
export class Cuts {
  /** Stretches that start inside an example, and those of them that meet another's end. */
  starts = 0
  joins = 0
  /** Stretches that end inside an example, and those of them that fill a row after another example. */
  ends = 0
  afterAnother = 0

  add(exact: Stretch[], { starts, length }: Follower, leftovers: Leftovers): void {
    const ends = exact.map(({ to }) => to).sort((a, b) => a - b)
    for (const { from, to, isOpen, leftover } of exact) {
      const nearest = ends[firstWhere(0, ends.length, (i) => ends[i]! >= from - USUAL_OVERLAP / 2)]!
      const joins = from > 0 && nearest !== to && nearest <= from + USUAL_OVERLAP / 2
      if (isOpen[0] && from > 0 && (joins || !starts.includes(from))) this.starts++
      if (joins) this.joins++
      if (!isOpen[1] || to === length) continue
      this.ends++
      if (leftovers.has(leftover, 'last') && leftovers.has(leftover, 'follows')) this.afterAnother++
    }
  }
}
