import { onBoundary } from '../core/quote.js'
import { seededRandom } from '../core/random.js'

/** The sample: so many characters at the start, then one in so many, and of a long text a part of this length. */
const FIRST = 4096
const ONE_IN = 256
const LONGEST = 1024
/** Waking the reference engine costs more than a short text does, so it gets this many characters at a time. */
export const AT_A_TIME = 8192

export interface Drawn {
  index: number
  /** Of a long text: the part that stands for it. */
  part?: string
}

/** Draws the texts on which the fast engine is compared with the reference engine. It is seeded. */
export class Sampler {
  private readonly random = seededRandom(0)
  private credit = FIRST
  private hasDrawn = false

  /** After its first draw, it waits until so many characters are due. */
  constructor(private readonly least = 0) {}

  /** `characters` is how many the texts have. */
  draw(texts: readonly string[], characters: number): Drawn[] {
    const { length } = texts
    const [parts, wholes]: [Drawn[], Set<number>] = [[], new Set()]
    this.credit += (characters + length) / ONE_IN
    if (this.hasDrawn && this.credit < this.least) return []
    this.hasDrawn = true
    for (let draws = 0; this.credit > 0 && draws < length * 4; draws++) {
      const index = Math.floor(this.random() * length)
      const text = texts[index]!
      this.credit -= Math.min(text.length + 1, LONGEST)
      if (text.length <= LONGEST) wholes.add(index)
      else {
        const from = onBoundary(text, Math.floor(this.random() * (text.length - LONGEST)))
        parts.push({ index, part: text.slice(from, onBoundary(text, from + LONGEST)) })
      }
    }
    return [...Array.from(wholes, (index) => ({ index })), ...parts]
  }
}
