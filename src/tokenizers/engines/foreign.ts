import { performance } from 'node:perf_hooks'
import { letTimersRun } from '../../core/context.js'
import { messageOf } from '../../core/errors.js'
import { hasMethod, isRecord, kindOf } from '../../core/values.js'
import { createVocabulary, EngineError, type Engine, type Vocabulary } from './engine.js'

type Ids = ArrayLike<number | bigint> | { ids: ArrayLike<number> }

/** Any object that encodes and decodes, sync or async. A transformers.js tokenizer is one. */
export interface EncoderDecoder {
  encode(text: string): Ids | PromiseLike<Ids>
  decode(ids: number[]): string | Uint8Array | PromiseLike<string | Uint8Array>
}

interface WithOptions {
  encode(text: string, options?: object): unknown
  decode(ids: number[], options?: object): unknown
}

interface TransformersJs extends WithOptions {
  all_special_ids?: number[]
  /** From version 4. */
  get_vocab?(): Map<string, number>
  /** Up to version 3. */
  model?: { tokens_to_ids?: Map<string, number> }
}

export function isEncoderDecoder(value: unknown): value is EncoderDecoder {
  return hasMethod(value, 'encode') && hasMethod(value, 'decode')
}

/** An engine that calls the user's own object, so that the checks judge that very code. */
export function foreignEngine(source: EncoderDecoder): Engine {
  if (hasMethod(source, 'batch_decode')) return transformersJsEngine(source as TransformersJs)
  const own: WithOptions = source
  // A second argument means something else to some libraries, so it is passed only when it was asked for.
  return callingEngine('custom', undefined, {
    encode: (text, addSpecialTokens) => (addSpecialTokens ? own.encode(text, { addSpecialTokens }) : own.encode(text)),
    decode: (ids, skipSpecialTokens) => (skipSpecialTokens ? own.decode(ids, { skipSpecialTokens }) : own.decode(ids)),
  })
}

function transformersJsEngine(source: TransformersJs): Engine {
  const entries = source.get_vocab?.() ?? source.model?.tokens_to_ids
  const special = source.all_special_ids ?? []
  return callingEngine('transformers.js', entries && createVocabulary(entries, special, special), {
    encode: (text, add_special_tokens) => source.encode(text, { add_special_tokens }),
    decode: (ids, skip_special_tokens) =>
      ids.length === 0 ? '' : source.decode(ids, { skip_special_tokens, clean_up_tokenization_spaces: false }),
  })
}

interface Functions {
  encode(text: string, addSpecialTokens: boolean): unknown
  decode(ids: number[], skipSpecialTokens: boolean): unknown
}

function callingEngine(kind: Engine['kind'], vocabulary: Vocabulary | undefined, functions: Functions): Engine {
  async function attempt(name: string, index: number, call: () => unknown): Promise<unknown> {
    try {
      return await call()
    } catch (cause) {
      throw new EngineError(`Its ${name} function threw.`, { detail: messageOf(cause).slice(0, 500), index, cause })
    }
  }
  async function decode(ids: number[], skipSpecialTokens: boolean, index = 0): Promise<string> {
    const text = await attempt('decode', index, () => functions.decode(ids, skipSpecialTokens))
    if (typeof text === 'string') return text
    if (ArrayBuffer.isView(text)) return Buffer.from(text.buffer, text.byteOffset, text.byteLength).toString()
    throw new EngineError(`Its decode function returned ${kindOf(text)}, not text.`, { index })
  }
  return {
    kind,
    lanes: 1,
    deterministic: false,
    vocabulary,
    decode,
    async encode(texts, { addSpecialTokens = false, roundTrip, signal }) {
      const ids: number[][] = []
      const changed = new Map<number, string>()
      let milliseconds = 0
      for (const [index, text] of texts.entries()) {
        await letTimersRun(signal)
        const start = performance.now()
        const result = await attempt('encode', index, () => functions.encode(text, addSpecialTokens))
        milliseconds += performance.now() - start
        ids.push(toIds(result, index))
        const decoded = roundTrip ? await decode([...ids[index]!], false, index) : text
        if (decoded !== text) changed.set(index, decoded)
      }
      return { ids, changed, milliseconds }
    },
  }
}

function toIds(result: unknown, index: number): number[] {
  const list = isRecord(result) ? result.ids : result
  if (!Array.isArray(list) && !ArrayBuffer.isView(list)) {
    throw new EngineError(`Its encode function returned ${kindOf(result)}, not a list of ids.`, { index })
  }
  return Array.from(list as ArrayLike<unknown>, (each, position) => {
    const id = typeof each === 'bigint' ? Number(each) : each
    if (Number.isSafeInteger(id) && (id as number) >= 0) return id as number
    const what = typeof id === 'number' ? String(id) : kindOf(id)
    throw new EngineError(
      `Its encode function returned ${what} at position ${position}. An id is a whole number from 0.`,
      { index },
    )
  })
}
