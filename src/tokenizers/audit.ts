import type { Entry } from '../core/entry.js'
import type { Location } from '../core/location.js'
import { onBoundary } from '../core/quote.js'
import { seededRandom } from '../core/random.js'
import type { FastResult } from './engines/fast/engine.js'
import type { EncodeByReference } from './reference-queue.js'
import { firstMismatch } from './show.js'

/** The sample: so many characters at the start, then one in so many, and of a long document a part of this length. */
const FIRST = 4096
const ONE_IN = 256
const LONGEST = 1024
/** Waking the reference engine costs more than a short text does, so it gets this many characters at a time. */
const AT_A_TIME = 8192

interface FastSample {
  document: Entry<string>
  ids: number[]
  decoded: string | undefined
}

/** Compares a seeded sample of the fast engine's work with the reference engine's. */
export class Audit {
  private readonly random = seededRandom(0)
  private credit = FIRST
  private samples: FastSample[] = []
  private running: Promise<Location | undefined> = Promise.resolve(undefined)

  constructor(private readonly byReference: EncodeByReference) {}

  /** Indexes into `all`, which has so many characters. A part of a long document is appended, as a text of its own. */
  draw(all: Entry<string>[], characters: number): number[] {
    const { length } = all
    const drawn = new Set<number>()
    this.credit += (characters + length) / ONE_IN
    for (let draws = 0; this.credit > 0 && draws < length * 4; draws++) {
      const index = Math.floor(this.random() * length)
      const { value, location } = all[index]!
      this.credit -= Math.min(value.length + 1, LONGEST)
      if (value.length <= LONGEST) drawn.add(index)
      else {
        const from = onBoundary(value, Math.floor(this.random() * (value.length - LONGEST)))
        drawn.add(all.push({ value: value.slice(from, onBoundary(value, from + LONGEST)), location }) - 1)
      }
    }
    return [...drawn]
  }

  /** Takes what the fast engine made of the drawn texts. It waits only if the reference engine has fallen behind. */
  async submit(all: Entry<string>[], drawn: number[], { idsOf, changed, refused }: FastResult): Promise<void> {
    for (const index of drawn.filter((each) => !refused.includes(each)))
      this.samples.push({ document: all[index]!, ids: Array.from(idsOf(index)), decoded: changed.get(index) })
    if (this.samples.reduce((sum, { document }) => sum + document.value.length + 1, 0) >= AT_A_TIME) await this.send()
  }

  /** Where the engines first differed, if they did. */
  async finish(): Promise<Location | undefined> {
    await this.send()
    return this.running
  }

  private async send(): Promise<void> {
    const [before, samples] = [this.running, this.samples.splice(0)]
    this.running = before.then((difference) => difference ?? this.compare(samples))
    this.running.catch(() => {})
    await before
  }

  private async compare(samples: FastSample[]): Promise<Location | undefined> {
    if (samples.length === 0) return undefined
    const reference = await this.byReference(samples.map(({ document }) => document))
    const wrong = samples.find(
      ({ ids, decoded }, i) =>
        firstMismatch(ids, reference.ids[i]!) !== undefined || decoded !== reference.changed.get(i),
    )
    return wrong?.document.location
  }
}
