import { breathe, type RunContext } from '../core/context.js'
import type { Chunks, Entry } from '../core/feed.js'
import type { Location } from '../core/location.js'
import { onBoundary } from '../core/quote.js'
import { seededRandom } from '../core/random.js'
import { encodeAll, encodeGroup, groupDocuments, type EncodedGroup } from './encode.js'
import type { Encoded, EngineName } from './engines/engine.js'
import type { FastEngine, FastResult } from './engines/fast/engine.js'
import { JOBS_FOR_A_THREAD, Pool } from './engines/fast/pool.js'
import { firstMismatch } from './show.js'
import { partsOf, type LoadedTokenizer } from './tokenizer.js'

const GROUP_CHARACTERS = 128 * 1024
const GROUP_DOCUMENTS = 4096
/** Less text than this is done sooner by the reference engine, which has to see a sample anyway. */
const LEAST_CHARACTERS = 32 * 1024
const MOST_IN_FLIGHT = 16 * 2 ** 20

/** The sample: so many characters at the start, then one in so many, and of a long document a part of this length. */
const SAMPLE = { first: 4096, oneIn: 256, longest: 1024 }

/** What encoded a corpus. */
export interface EngineUse {
  engine: EngineName
  /** The first document on which the two differed. All results are then void. */
  difference?: Location
}

export interface BulkGroup extends Omit<FastResult, 'refused'> {
  documents: Entry<string>[]
}

function asBulk({ documents, ids, changed }: EncodedGroup): BulkGroup {
  return { documents, changed, idsOf: (index) => ids[index]!, countsOf: () => undefined }
}

interface Flight {
  result: Promise<BulkGroup>
  characters: number
  landed: boolean
}

/** Encodes and decodes a whole corpus, in order, on the fastest engine that knows the tokenizer. It fills in `use`. */
export async function* encodeBulk(
  tokenizer: LoadedTokenizer,
  chunks: Chunks<string>,
  use: EngineUse,
  context: RunContext,
): AsyncIterable<BulkGroup> {
  const { engine, workers } = partsOf(tokenizer)
  const { signal, progress } = context
  const request = { roundTrip: true, signal }
  use.engine = engine.kind
  if (!engine.fast || engine.fast.distrusted) {
    for await (const group of encodeAll(tokenizer, chunks, request)) yield asBulk(group)
    return
  }

  const pool = new Pool(engine.fast.shared, workers)
  const close = (): void => pool.close(signal?.reason as Error)
  signal?.addEventListener('abort', close)
  const encode = checkedEncoder(tokenizer, engine.fast, use, signal)
  const flights: Flight[] = []
  let [read, flying] = [0, 0]
  try {
    for await (const documents of groupDocuments(chunks, GROUP_CHARACTERS, GROUP_DOCUMENTS)) {
      const characters = documents.reduce((sum, { value }) => sum + value.length, 0)
      if (read === 0 && characters < LEAST_CHARACTERS && documents.length < GROUP_DOCUMENTS) {
        yield asBulk({ documents, ...(await encodeGroup(tokenizer, documents, request)) })
        continue
      }
      use.engine = 'fast'
      read += characters
      flying += characters
      const expected = read / (progress.share || 1)
      const flight = { result: encode(documents, (job) => pool.run(job, expected)), characters, landed: false }
      flight.result.then(() => (flight.landed = true)).catch(() => {})
      flights.push(flight)
      await breathe(signal)
      const isFull = (): boolean => flying > MOST_IN_FLIGHT || flights.length > JOBS_FOR_A_THREAD * (pool.size + 1)
      while (flights[0] && (flights[0].landed || isFull())) {
        flying -= flights[0].characters
        yield await flights.shift()!.result
      }
    }
    for (const { result } of flights) yield await result
  } finally {
    signal?.removeEventListener('abort', close)
    close()
  }
}

type Run = Parameters<FastEngine['encode']>[1]

/** The fast engine, with the reference engine beside it for what it refuses, and for a seeded sample of the rest. */
function checkedEncoder(
  tokenizer: LoadedTokenizer,
  fast: FastEngine,
  use: EngineUse,
  signal: AbortSignal | undefined,
): (documents: Entry<string>[], run: Run) => Promise<BulkGroup> {
  const random = seededRandom(0)
  let credit = SAMPLE.first

  /** Indexes into `all`. A part of a long document is appended to that, as a text of its own. */
  function drawSample(all: Entry<string>[]): number[] {
    const { length } = all
    for (const { value } of all) credit += (value.length + 1) / SAMPLE.oneIn
    const drawn = new Set<number>()
    for (let draws = 0; credit > 0 && draws < length * 4; draws++) {
      const index = Math.floor(random() * length)
      const { value, location } = all[index]!
      credit -= Math.min(value.length + 1, SAMPLE.longest)
      const from = onBoundary(value, Math.floor(random() * (value.length - SAMPLE.longest)))
      const part = (): string => value.slice(from, onBoundary(value, from + SAMPLE.longest))
      drawn.add(value.length <= SAMPLE.longest ? index : all.push({ value: part(), location }) - 1)
    }
    return [...drawn]
  }

  return async (documents, run) => {
    const all = [...documents]
    const sample = drawSample(all)
    const ask = (indexes: number[]): Promise<Encoded> | undefined =>
      indexes.length === 0
        ? undefined
        : encodeGroup(
            tokenizer,
            indexes.map((i) => all[i]!),
            { roundTrip: true, signal },
          )
    const [{ idsOf, countsOf, changed, refused }, truth] = await Promise.all([
      fast.encode(
        all.map(({ value }) => value),
        run,
      ),
      ask(sample),
    ])
    for (const [i, index] of sample.entries()) {
      if (refused.includes(index)) continue
      const agrees =
        firstMismatch(idsOf(index), truth!.ids[i]!) === undefined && changed.get(index) === truth!.changed.get(i)
      if (!agrees) use.difference ??= all[index]!.location
    }
    const left = refused.filter((index) => index < documents.length)
    const taken = await ask(left)
    if (!taken) return { documents, idsOf, countsOf, changed }
    for (const [i, text] of taken.changed) changed.set(left[i]!, text)
    const theirs = new Map(left.map((index, i) => [index, taken.ids[i]!]))
    return { documents, idsOf: (index) => theirs.get(index) ?? idsOf(index), countsOf, changed }
  }
}
