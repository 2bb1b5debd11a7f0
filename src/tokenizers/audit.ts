import type { Entry } from '../core/entry.js'
import type { Location } from '../core/location.js'
import type { FastResult } from './engines/fast/engine.js'
import type { EncodeByReference } from './reference-queue.js'
import { AT_A_TIME, Sampler } from './sampler.js'
import { firstMismatch } from './show.js'

interface FastSample {
  document: Entry<string>
  ids: number[]
  decoded: string | undefined
}

/** Compares a seeded sample of the fast engine's work with the reference engine's. */
export class Audit {
  private readonly sampler = new Sampler()
  private samples: FastSample[] = []
  private running: Promise<Location | undefined> = Promise.resolve(undefined)

  constructor(private readonly byReference: EncodeByReference) {}

  /** Indexes into `all`, which has so many characters. A part of a long document is appended, as a text of its own. */
  draw(all: Entry<string>[], characters: number): number[] {
    const texts = all.map(({ value }) => value)
    return this.sampler
      .draw(texts, characters)
      .map(({ index, part }) => (part === undefined ? index : all.push({ ...all[index]!, value: part }) - 1))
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
