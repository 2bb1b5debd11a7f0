import { letTimersRun, type RunContext } from '../core/context.js'
import type { Chunks, Entry } from '../core/entry.js'
import type { Location } from '../core/location.js'
import { Audit } from './audit.js'
import { encodeAll, encodeGroup, groupDocuments, type EncodedGroup } from './encode.js'
import type { EngineName } from './engines/engine.js'
import type { FastResult } from './engines/fast/engine.js'
import { JOBS_FOR_A_THREAD, Pool } from './engines/fast/pool.js'
import { LEAST_CHARACTERS } from './fast-groups.js'
import { referenceQueue } from './reference-queue.js'
import { partsOf, type LoadedTokenizer } from './tokenizer.js'

const GROUP_CHARACTERS = 128 * 1024
const GROUP_DOCUMENTS = 4096
const MOST_IN_FLIGHT = 16 * 2 ** 20

/** What encoded a corpus. */
export interface EngineUse {
  engine: EngineName
  /** The first document on which the two differed. All results are then void. */
  difference?: Location
}

export interface BulkGroup extends Pick<FastResult, 'idsOf' | 'countsOf' | 'changed'> {
  documents: Entry<string>[]
  /** The ids of all documents, in as few lists as the engine had them. */
  lists: ArrayLike<number>[]
  tokensOf: (index: number) => number
}

function asBulk({ documents, ids, changed }: EncodedGroup): BulkGroup {
  return {
    documents,
    changed,
    lists: ids,
    tokensOf: (index) => ids[index]!.length,
    idsOf: (index) => ids[index]!,
    countsOf: () => undefined,
  }
}

interface PendingGroup {
  result: Promise<BulkGroup>
  characters: number
  isDone: boolean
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
  const { fast } = engine
  if (!fast || fast.distrusted) {
    for await (const group of encodeAll(tokenizer, chunks, request)) yield asBulk(group)
    return
  }

  const pool = new Pool(fast, context.execution?.workers ?? workers)
  const close = (): void => pool.close(signal?.reason as Error)
  signal?.addEventListener('abort', close)
  const byReference = referenceQueue(tokenizer, signal)
  const audit = new Audit(byReference)

  async function encode(documents: Entry<string>[], characters: number, expected: number): Promise<BulkGroup> {
    const all = [...documents]
    const drawn = audit.draw(all, characters)
    const result = await fast!.encode(
      all.map(({ value }) => value),
      (job) => pool.run(job, expected),
    )
    await audit.submit(all, drawn, result)
    const { endOf, idsOf, countsOf, changed } = result
    const lists = [result.ids.subarray(0, endOf(documents.length - 1))]
    const tokensOf = (index: number): number => endOf(index) - endOf(index - 1)
    const refused = result.refused.filter((index) => index < documents.length)
    if (refused.length === 0) return { documents, lists, tokensOf, idsOf, countsOf, changed }

    const taken = await byReference(refused.map((index) => documents[index]!))
    for (const [i, text] of taken.changed) changed.set(refused[i]!, text)
    const theirs = new Map(refused.map((index, i) => [index, taken.ids[i]!]))
    const either = (index: number): ArrayLike<number> => theirs.get(index) ?? idsOf(index)
    return {
      documents,
      lists: [...lists, ...taken.ids],
      tokensOf: (index) => either(index).length,
      idsOf: either,
      countsOf,
      changed,
    }
  }

  const pending: PendingGroup[] = []
  let [read, pendingCharacters] = [0, 0]
  try {
    for await (const documents of groupDocuments(chunks, GROUP_CHARACTERS, GROUP_DOCUMENTS)) {
      const characters = documents.reduce((sum, { value }) => sum + value.length, 0)
      if (read === 0 && characters < LEAST_CHARACTERS && documents.length < GROUP_DOCUMENTS) {
        yield asBulk({ documents, ...(await encodeGroup(tokenizer, documents, request)) })
        continue
      }
      use.engine = 'fast'
      read += characters
      pendingCharacters += characters
      const expected = read / (progress.share || 1)
      const group = { result: encode(documents, characters, expected), characters, isDone: false }
      group.result.then(() => (group.isDone = true)).catch(() => {})
      pending.push(group)
      await letTimersRun(signal)
      const isFull = (): boolean =>
        pendingCharacters > MOST_IN_FLIGHT || pending.length > JOBS_FOR_A_THREAD * (pool.size + 1)
      while (pending[0] && (pending[0].isDone || isFull())) {
        pendingCharacters -= pending[0].characters
        yield await pending.shift()!.result
      }
    }
    for (const { result } of pending) yield await result
    use.difference = await audit.finish()
  } finally {
    signal?.removeEventListener('abort', close)
    close()
  }
}
