import type { Entry } from '../core/entry.js'
import { distrustMidway } from './distrust.js'
import type { EncodeRequest, Engine, Located } from './engines/engine.js'
import type { FastEngine } from './engines/fast/engine.js'
import { FastOffsets } from './engines/fast/offsets.js'
import { AT_A_TIME, Sampler } from './sampler.js'
import { firstMismatch } from './show.js'

/** Less text than this is done sooner by the reference engine, which has to see a sample anyway. */
export const LEAST_CHARACTERS = 32 * 1024

/** With `positions`, their tokens are found too. */
type Request = EncodeRequest & { positions?: readonly (readonly number[])[] }
type Around = [before: number[], after: number[]]

const started = new WeakMap<FastEngine, FastGroups>()

/** Undefined where the request is the reference engine's. */
export function onFastEngine(
  engine: Engine,
  documents: Entry<string>[],
  request: Request,
): Promise<Located> | undefined {
  const { fast } = engine
  if (!fast || fast.distrusted || !request.fast || request.roundTrip) return undefined
  if (!started.has(fast)) started.set(fast, new FastGroups(engine, fast))
  return started.get(fast)!.take(documents, request)
}

/** The fast engine on this thread, a group at a time. A group that has a part of the sample waits for its comparison. */
class FastGroups {
  private characters = 0
  private around: Around | undefined
  private readonly sampler = new Sampler(AT_A_TIME)
  private readonly offsets: FastOffsets

  constructor(
    private readonly engine: Engine,
    private readonly fast: FastEngine,
  ) {
    this.offsets = new FastOffsets(fast.shared.tables.plan, fast.rounds, fast.vocabulary)
  }

  take(documents: Entry<string>[], request: Request): Promise<Located> | undefined {
    const characters = documents.reduce((sum, { value }) => sum + value.length, 0)
    this.characters += characters
    return this.characters < LEAST_CHARACTERS || characters === 0
      ? undefined
      : this.encode(documents, characters, request)
  }

  private async encode(documents: Entry<string>[], characters: number, request: Request): Promise<Located> {
    const texts = documents.map(({ value }) => value)
    const positions = request.positions ? [...request.positions] : texts.map((): number[] => [])
    const sample = this.sampler.draw(texts, characters).map(({ index, part }) => {
      if (part === undefined) return { index, at: index }
      positions.push(request.positions ? placesToTry(part) : [])
      return { index, at: texts.push(part) - 1 }
    })
    const { ids, places } = await this.own(texts, positions, request)
    const left = [...documents.keys()].filter((index) => !places[index])
    const compared = sample.filter(({ at }) => places[at])
    const asked = [...left, ...compared.map(({ at }) => at)]
    const theirs = await this.byReference(asked, texts, positions, request)
    for (const [i, index] of left.entries()) [ids[index], places[index]] = [theirs.ids[i]!, theirs.places[i]!]

    const wrong = compared.find(
      ({ at }, i) =>
        (firstMismatch(ids[at]!, theirs.ids[left.length + i]!) ??
          firstMismatch(places[at]!, theirs.places[left.length + i]!)) !== undefined,
    )
    if (!wrong) return { ids: ids.slice(0, documents.length), places: places.slice(0, documents.length) } as Located
    if (!this.fast.distrusted) distrustMidway(this.fast, documents[wrong.index]!.location)
    return this.byReference([...documents.keys()], texts, positions, request)
  }

  /** A text that it leaves to the reference engine has no places. */
  private async own(
    texts: string[],
    positions: (readonly number[])[],
    { addSpecialTokens, signal }: Request,
  ): Promise<{ ids: ArrayLike<number>[]; places: (ArrayLike<number> | undefined)[] }> {
    const [before, after] = addSpecialTokens ? (this.around ??= await this.addedAround(signal)) : [[], []]
    const { idsOf, countsOf, refused } = await this.fast.encode(texts, this.fast.runHere)
    const ids = texts.map((_, i) => idsOf(i))
    const places = texts.map((text, i) => {
      if (positions[i]!.length === 0) return []
      // There are no counts of a text that was normalised, whose offsets only the reference engine knows.
      const counts = text === '' ? undefined : countsOf(i)
      return counts && this.offsets.placesIn(text, counts.bytes, ids[i]!, positions[i]!, before.length)
    })
    for (const index of refused) places[index] = undefined
    return { ids: before.length + after.length === 0 ? ids : ids.map((own) => between(before, own, after)), places }
  }

  private byReference(
    indexes: number[],
    texts: string[],
    positions: (readonly number[])[],
    { addSpecialTokens, signal }: Request,
  ): Promise<Located> {
    if (indexes.length === 0) return Promise.resolve({ ids: [], places: [] })
    return this.engine.locate!(
      indexes.map((index) => texts[index]!),
      { addSpecialTokens, signal, positions: indexes.map((index) => positions[index]!) },
    )
  }

  /** What the post-processor puts before any text, and after it. */
  private async addedAround(signal: AbortSignal | undefined): Promise<Around> {
    const { ids, places } = await this.engine.locate!(['a'], { addSpecialTokens: true, signal, positions: [[0, 1]] })
    const all = Array.from(ids[0]!)
    return [all.slice(0, places[0]![1]), all.slice(places[0]![3])]
  }
}

function placesToTry({ length }: string): number[] {
  return [0, 1, 2, 3, 4].map((quarters) => Math.floor((length * quarters) / 4))
}

function between(before: number[], own: ArrayLike<number>, after: number[]): Int32Array {
  const all = new Int32Array(before.length + own.length + after.length)
  all.set(before)
  all.set(own, before.length)
  all.set(after, before.length + own.length)
  return all
}
