import { InputError } from '../../core/errors.js'
import { addedTokensWith, modelVocabulary, type TokenizerFile } from '../files/tokenizer-json.js'
import { createVocabulary, EngineError, type Engine } from './engine.js'
import { createFastEngine, prepareFastEngine } from './fast/engine.js'
import { ReferenceProcess } from './reference-process.js'
import type { AddedToken, Answer, Calls, Request } from './reference-protocol.js'

function unpack(ids: Uint32Array, ends: Uint32Array): Uint32Array[] {
  return Array.from(ends, (end, i) => ids.subarray(ends[i - 1] ?? 0, end))
}

/** Hugging Face's Rust tokenizer: the code that Python training runs. */
export async function referenceEngine(
  { name, json, definition }: TokenizerFile,
  add: AddedToken[],
  withFast: boolean,
): Promise<Engine> {
  const added = addedTokensWith(definition, add)
  const load = { json, add, lookUp: added.map(({ content }) => content) }

  let running = new ReferenceProcess()
  const loading = running.ask('load', load).catch((error: unknown) => {
    running.stop()
    if (!(error instanceof EngineError)) throw error
    const { detail, fix = `Export it again${name.endsWith('.json') ? ' with tokenizer.save_pretrained()' : ''}.` } =
      error.facts
    throw new InputError(`This tokenizer cannot be loaded. ${error.message}`, {
      location: { file: name },
      evidence: detail,
      fix,
    })
  })

  // A file that is not as it should be is for the reference engine to refuse, in its own words.
  const [addedIds, tables] = await Promise.all([
    loading,
    running.sent.then(() => (withFast ? prepareFastEngine(definition) : undefined)).catch(() => undefined),
  ])

  function ask<K extends keyof Calls>(call: K, request: Request<K>, signal?: AbortSignal): Promise<Answer<K>> {
    // A process that was started for an aborted request would never be told to load.
    signal?.throwIfAborted()
    if (running.stopped) {
      const restarted = new ReferenceProcess()
      running = restarted
      // The process takes questions in order, so the next one need not wait for this answer.
      restarted.ask('load', load, signal).catch((error: unknown) => signal?.aborted || restarted.stop(error as Error))
    }
    return running.ask(call, request, signal)
  }

  // The engine gives added tokens their ids itself, whatever the file says.
  const placed = added.flatMap((token, i) => (addedIds[i] === null ? [] : [{ ...token, id: addedIds[i]! }]))
  const vocabulary = createVocabulary(
    [...modelVocabulary(definition), ...placed.map(({ content, id }) => [content, id] as const)],
    placed.filter(({ special }) => special).map(({ id }) => id),
    placed.map(({ id }) => id),
  )

  return {
    kind: 'reference',
    lanes: 3,
    deterministic: !definition.model.dropout,
    loadedFrom: load,
    vocabulary,
    fast: tables && createFastEngine(tables, placed, vocabulary),
    async encode(texts, { addSpecialTokens = false, roundTrip, signal }) {
      const { ids, ends, changed, milliseconds } = await ask('encode', { texts, addSpecialTokens, roundTrip }, signal)
      return { ids: unpack(ids, ends), changed, milliseconds }
    },
    async locate(texts, { addSpecialTokens = false, positions, signal }) {
      const { ids, ends, places } = await ask('encode', { texts, addSpecialTokens, positions }, signal)
      return { ids: unpack(ids, ends), places }
    },
    decode: (ids, skipSpecialTokens) =>
      ask('decode', { ids: skipSpecialTokens ? ids.filter((id) => !vocabulary.specialIds.has(id)) : ids }),
  }
}
