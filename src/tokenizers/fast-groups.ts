import type { Entry } from '../core/entry.js'
import { distrustMidway } from './distrust.js'
import type { Encoded, EncodeRequest, Engine, Located } from './engines/engine.js'
import type { FastEngine } from './engines/fast/engine.js'
import { FastOffsets } from './engines/fast/offsets.js'
import { AT_A_TIME, Sampler } from './sampler.js'
import { firstMismatch } from './show.js'

/** Less text than this is done sooner by the reference engine, which has to see a sample anyway. */
export const LEAST_CHARACTERS = 32 * 1024

/** With `positions`, their tokens are found too. */
type Request = EncodeRequest & { positions?: readonly (readonly number[])[] }
type Around = [before: number[], after: number[]]

interface Text {
  text: string
  positions: readonly number[]
}

/** What an engine makes of one text. */
interface Made {
  ids: ArrayLike<number>
  places: ArrayLike<number>
  /** With `roundTrip`, where that is another text. */
  decoded: string | undefined
}

const NONE: number[] = []
const started = new WeakMap<FastEngine, FastGroups>()

/** Undefined where the request is the reference engine's. */
export function onFastEngine(
  engine: Engine,
  documents: Entry<string>[],
  request: Request,
): Promise<Encoded & Located> | undefined {
  const { fast } = engine
  if (!fast || fast.distrusted || !request.fast || (request.roundTrip && request.addSpecialTokens)) return undefined
  if (!started.has(fast)) started.set(fast, new FastGroups(engine, fast))
  return started
    .get(fast)!
    .take(documents, request)
    ?.then((made) => {
      const changed = new Map<number, string>()
      made.forEach(({ decoded }, i) => decoded !== undefined && changed.set(i, decoded))
      return { ids: made.map(({ ids }) => ids), places: made.map(({ places }) => places), changed, milliseconds: 0 }
    })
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

  take(documents: Entry<string>[], request: Request): Promise<Made[]> | undefined {
    const characters = documents.reduce((sum, { value }) => sum + value.length, 0)
    this.characters += characters
    return this.characters < LEAST_CHARACTERS || characters === 0
      ? undefined
      : this.encode(documents, characters, request)
  }

  private async encode(documents: Entry<string>[], characters: number, request: Request): Promise<Made[]> {
    const texts = documents.map(({ value }, i): Text => ({ text: value, positions: request.positions?.[i] ?? NONE }))
    const drawn = this.sampler.draw(
      texts.map(({ text }) => text),
      characters,
    )
    const sample = drawn.map(({ index, part }) =>
      part === undefined
        ? index
        : texts.push({ text: part, positions: request.positions ? placesToTry(part) : NONE }) - 1,
    )
    const made = await this.own(texts, request)
    const asked = [...documents.keys()].filter((index) => !made[index]).concat(sample)
    const theirs = await this.byReference(
      asked.map((index) => texts[index]!),
      request,
    )
    const wrong = asked.find((index, i) => !isSame((made[index] ??= theirs[i]!), theirs[i]!))
    if (wrong === undefined) return made.slice(0, documents.length) as Made[]
    if (!this.fast.distrusted) distrustMidway(this.fast, documents[drawn[sample.indexOf(wrong)]!.index]!.location)
    return this.byReference(texts.slice(0, documents.length), request)
  }

  /** Undefined for a text that it leaves to the reference engine. */
  private async own(texts: Text[], { addSpecialTokens, roundTrip, signal }: Request): Promise<(Made | undefined)[]> {
    const [before, after] = addSpecialTokens ? (this.around ??= await this.addedAround(signal)) : [NONE, NONE]
    const { idsOf, countsOf, changed, refused } = await this.fast.encode(
      texts.map(({ text }) => text),
      this.fast.runHere,
    )
    const made = texts.map(({ text, positions }, i): Made | undefined => {
      const ids = idsOf(i)
      // There are no counts of a text that was normalised, whose offsets only the reference engine knows.
      const counts = text === '' ? undefined : countsOf(i)
      const places =
        positions.length === 0
          ? NONE
          : counts && this.offsets.placesIn(text, counts.bytes, ids, positions, before.length)
      return places && { ids: between(before, ids, after), places, decoded: roundTrip ? changed.get(i) : undefined }
    })
    for (const index of refused) made[index] = undefined
    return made
  }

  private async byReference(given: Text[], request: Request): Promise<Made[]> {
    if (given.length === 0) return []
    const texts = given.map(({ text }) => text)
    const { ids, places, changed }: Pick<Encoded, 'ids'> & Partial<Encoded & Located> = await (request.positions
      ? this.engine.locate!(texts, { ...request, positions: given.map(({ positions }) => positions) })
      : this.engine.encode(texts, request))
    return ids.map((own, i) => ({ ids: own, places: places?.[i] ?? NONE, decoded: changed?.get(i) }))
  }

  /** What the post-processor puts before any text, and after it. */
  private async addedAround(signal: AbortSignal | undefined): Promise<Around> {
    const { ids, places } = await this.engine.locate!(['a'], { addSpecialTokens: true, signal, positions: [[0, 1]] })
    const all = Array.from(ids[0]!)
    return [all.slice(0, places[0]![1]), all.slice(places[0]![3])]
  }
}

function isSame(one: Made, other: Made): boolean {
  return (
    (firstMismatch(one.ids, other.ids) ?? firstMismatch(one.places, other.places)) === undefined &&
    one.decoded === other.decoded
  )
}

function placesToTry({ length }: string): number[] {
  return [0, 1, 2, 3, 4].map((quarters) => Math.floor((length * quarters) / 4))
}

function between(before: number[], own: ArrayLike<number>, after: number[]): ArrayLike<number> {
  if (before.length + after.length === 0) return own
  const all = new Int32Array(before.length + own.length + after.length)
  all.set(before)
  all.set(own, before.length)
  all.set(after, before.length + own.length)
  return all
}
