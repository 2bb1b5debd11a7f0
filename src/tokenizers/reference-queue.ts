import type { Entry } from '../core/entry.js'
import { encodeGroup, sendToEngine } from './encode.js'
import { EngineError, type Encoded } from './engines/engine.js'
import type { LoadedTokenizer } from './tokenizer.js'

export type EncodeByReference = (documents: Entry<string>[]) => Promise<Encoded>

/**
 * The reference engine, for the many groups of a fast pass that ask it at once. A crash fails all that are in flight,
 * so from the first failure on they take turns: otherwise a bystander could be named as the document at fault.
 */
export function referenceQueue(tokenizer: LoadedTokenizer, signal: AbortSignal | undefined): EncodeByReference {
  const request = { roundTrip: true, signal }
  const pending = new Set<Promise<Encoded>>()
  let lastTurn: Promise<unknown> | undefined

  function alone(documents: Entry<string>[]): Promise<Encoded> {
    const turn = (lastTurn ?? Promise.allSettled(pending)).then(() => encodeGroup(tokenizer, documents, request))
    lastTurn = turn
    return turn
  }

  return (documents) => {
    if (lastTurn) return alone(documents)
    const result = sendToEngine(tokenizer, documents, request)
    pending.add(result)
    return result
      .finally(() => pending.delete(result))
      .catch((error: unknown) => (error instanceof EngineError ? alone(documents) : Promise.reject(error)))
  }
}
