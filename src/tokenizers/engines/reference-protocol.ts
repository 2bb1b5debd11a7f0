/** A token to add to a vocabulary, with the flags that `tokenizer.json` gives it. */
export interface AddedToken {
  content: string
  special?: boolean
  normalized?: boolean
  single_word?: boolean
  lstrip?: boolean
  rstrip?: boolean
}

/** With the flags that it has where it states none. */
export function withAllFlags(token: AddedToken): Required<AddedToken> {
  const { content, special = false, normalized = !special, single_word = false, lstrip = false, rstrip = false } = token
  return { content, special, normalized, single_word, lstrip, rstrip }
}

/** What the engine's process can be asked, and what it answers. */
export interface Calls {
  /** Answers with the id of each token in `lookUp`. */
  load(request: { json: string; add: AddedToken[]; lookUp: string[] }): (number | null)[]
  encode(request: {
    texts: readonly string[]
    addSpecialTokens: boolean
    roundTrip?: boolean
    positions?: readonly (readonly number[])[]
  }): {
    /** The ids of all texts, back to back. */
    ids: Uint32Array
    ends: Uint32Array
    changed: Map<number, string>
    milliseconds: number
    /** With `positions`: as in `Located`. */
    places: number[][]
  }
  decode(request: { ids: number[] }): string
}

export type Request<K extends keyof Calls> = Parameters<Calls[K]>[0]
export type Answer<K extends keyof Calls> = ReturnType<Calls[K]>

export interface Question {
  id: number
  call: keyof Calls
  request: unknown
}

export type Reply = { id: number; answer: unknown } | { id: number; error: string }
