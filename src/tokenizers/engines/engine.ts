import type { FastEngine } from './fast/engine.js'

export interface EncodeRequest {
  addSpecialTokens?: boolean
  /** Also decode each text, and report those that come back changed. */
  roundTrip?: boolean
  /** The fast engine may take it. Not for what is timed, or is a probe of the engine itself. */
  fast?: boolean
  signal?: AbortSignal
}

export interface Encoded {
  /** One list for each text. */
  ids: ArrayLike<number>[]
  /** With `roundTrip`: by index, what the texts that changed were decoded to. */
  changed: Map<number, string>
  /** The time that the engine took to encode, without ours for getting the texts to it. */
  milliseconds: number
}

export interface Located {
  ids: ArrayLike<number>[]
  /**
   * For each text, three numbers for each position: how many tokens end by it, how many start before it, and how many
   * characters before it belong to a token that spans it.
   */
  places: ArrayLike<number>[]
}

export interface LocateRequest extends Omit<EncodeRequest, 'roundTrip'> {
  /** For each text, UTF-16 indexes. */
  positions: readonly (readonly number[])[]
}

export interface Vocabulary {
  /** The greatest id plus one, which is the number of embedding rows that the tokenizer needs. */
  size: number
  tokens: ReadonlyMap<number, string>
  ids: ReadonlyMap<string, number>
  /** The tokens that `skipSpecialTokens` leaves out. */
  specialIds: ReadonlySet<number>
  /** The tokens that are found whole in a text, before the model sees it. */
  addedIds: ReadonlySet<number>
}

export type EngineName = Engine['kind'] | 'fast'

/** What does the work behind a `Tokenizer`. */
export interface Engine {
  readonly kind: 'reference' | 'transformers.js' | 'python' | 'custom'
  /** How many requests are worth keeping in flight. */
  readonly lanes: number
  /** Its definition leaves no room for chance. False where we cannot see the definition. */
  readonly deterministic: boolean
  /** All that it was loaded from. Two deterministic engines for which this is equal give the same ids. */
  readonly loadedFrom?: object
  readonly vocabulary: Vocabulary | undefined
  /** Gives the same ids sooner, for much text. Absent where it does not know the configuration exactly. */
  readonly fast?: FastEngine
  encode(texts: readonly string[], request: EncodeRequest): Promise<Encoded>
  /** Encodes, and finds the tokens at places in the texts. Absent where the engine has no offsets. */
  locate?(texts: readonly string[], request: LocateRequest): Promise<Located>
  decode(ids: number[], skipSpecialTokens: boolean): Promise<string>
}

/** An engine could not do what it was asked. The message is ours; `detail` is the engine's, and may quote text. */
export class EngineError extends Error {
  constructor(
    message: string,
    readonly facts: {
      detail?: string
      fix?: string
      /** Which text of the request, if known. */
      index?: number
      cause?: unknown
    } = {},
  ) {
    super(message)
  }
}

export function createVocabulary(
  entries: Iterable<readonly [string, number]>,
  specialIds: Iterable<number>,
  addedIds: Iterable<number>,
): Vocabulary {
  const ids = new Map<string, number>()
  const tokens = new Map<number, string>()
  let size = 0
  for (const [token, id] of entries) {
    ids.set(token, id)
    tokens.set(id, token)
    size = Math.max(size, id + 1)
  }
  return { size, tokens, ids, specialIds: new Set(specialIds), addedIds: new Set(addedIds) }
}
