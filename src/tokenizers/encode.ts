import type { RunContext } from '../core/context.js'
import type { Chunks, Entry } from '../core/entry.js'
import { EngineError, type Encoded, type EncodeRequest } from './engines/engine.js'
import { onFastEngine } from './fast-groups.js'
import { explainFailure, partsOf, type LoadedTokenizer } from './tokenizer.js'

export interface EncodedGroup extends Encoded {
  documents: Entry<string>[]
}

const GROUP_CHARACTERS = 32 * 1024
const GROUP_DOCUMENTS = 512

/** The request of a reading. One that is timed stands for the trainer's own, and so keeps to the reference engine. */
export function requestOf({ signal, timed }: RunContext): EncodeRequest {
  return { signal, fast: !timed }
}

/** Documents in groups big enough to keep an engine's threads busy, and small enough to keep memory flat. */
export async function* groupDocuments(
  chunks: Chunks<string>,
  size = GROUP_CHARACTERS,
  most = GROUP_DOCUMENTS,
): Chunks<string> {
  let group: Entry<string>[] = []
  let characters = 0
  for await (const chunk of chunks) {
    for (const entry of chunk) {
      group.push(entry)
      characters += entry.value.length + 1
      if (characters < size && group.length < most) continue
      yield group
      group = []
      characters = 0
    }
  }
  if (group.length > 0) yield group
}

/** Encodes a stream of documents, in order, with as many groups in flight as the engine can use. */
export async function* encodeAll(
  tokenizer: LoadedTokenizer,
  chunks: Chunks<string>,
  request: EncodeRequest,
  { lanes = partsOf(tokenizer).engine.lanes, groupSize }: { lanes?: number; groupSize?: number } = {},
): AsyncIterable<EncodedGroup> {
  const pending: { documents: Entry<string>[]; result: Promise<Encoded> }[] = []
  async function takeOldest(): Promise<EncodedGroup> {
    const { documents, result } = pending.shift()!
    const encoded = await result.catch(async (error: unknown) => {
      await Promise.allSettled(pending.map((other) => other.result))
      return findFailure(tokenizer, documents, request, error)
    })
    return { documents, ...encoded }
  }
  for await (const documents of groupDocuments(chunks, groupSize)) {
    const result = sendToEngine(tokenizer, documents, request)
    result.catch(() => {})
    if (pending.push({ documents, result }) >= lanes) yield await takeOldest()
  }
  while (pending.length > 0) yield await takeOldest()
}

/** Encodes one group. A failure names its document. */
export function encodeGroup(
  tokenizer: LoadedTokenizer,
  documents: Entry<string>[],
  request: EncodeRequest,
): Promise<Encoded> {
  return sendToEngine(tokenizer, documents, request).catch((error: unknown) =>
    findFailure(tokenizer, documents, request, error),
  )
}

export function sendToEngine(
  tokenizer: LoadedTokenizer,
  documents: Entry<string>[],
  request: EncodeRequest,
): Promise<Encoded> {
  const { engine } = partsOf(tokenizer)
  return (
    onFastEngine(engine, documents, request) ??
    engine.encode(
      documents.map(({ value }) => value),
      request,
    )
  )
}

/**
 * The reference engine fails a whole request, and a crash takes the other requests in flight with it. One document
 * at a time finds the one at fault, or else encodes a group that was only a bystander.
 */
async function findFailure(
  tokenizer: LoadedTokenizer,
  documents: Entry<string>[],
  request: EncodeRequest,
  error: unknown,
): Promise<Encoded> {
  if (!(error instanceof EngineError)) throw error
  if (error.facts.index !== undefined)
    throw explainFailure(tokenizer.name, error, documents[error.facts.index]!.location)
  const all: Encoded = { ids: [], changed: new Map(), milliseconds: 0 }
  for (const [index, document] of documents.entries()) {
    const one = await sendToEngine(tokenizer, [document], { ...request, fast: false }).catch((again: unknown) =>
      Promise.reject(explainFailure(tokenizer.name, again, document.location)),
    )
    all.ids.push(one.ids[0]!)
    if (one.changed.has(0)) all.changed.set(index, one.changed.get(0)!)
    all.milliseconds += one.milliseconds
  }
  return all
}

/** The ids of texts of our own making, which have no location. */
export async function encodeTexts(
  tokenizer: LoadedTokenizer,
  texts: readonly string[],
  request: EncodeRequest,
): Promise<ArrayLike<number>[]> {
  async function* entries(): Chunks<string> {
    yield texts.map((value) => ({ value, location: {} }))
  }
  const ids: ArrayLike<number>[] = []
  for await (const group of encodeAll(tokenizer, entries(), request)) ids.push(...group.ids)
  return ids
}
