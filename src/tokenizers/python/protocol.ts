import type { Role } from '../special.js'

/** What a tokenizer says of itself. One that only encodes and decodes says nothing. */
export interface Description {
  vocabulary?: [token: string, id: number][]
  /** Each character of an ordinary token stands for a byte. */
  inBytes?: boolean
  /** As in a `tokenizer.json`. */
  definition?: string | null
  added?: number[]
  special?: number[]
  roles?: Record<Role, number | null>
  hidesSpecial?: boolean
  settings?: Record<string, unknown>
  templates?: unknown
  /** It takes the call `prompt`. */
  prompts?: boolean
  folder?: string | null
  /** Of llama.cpp: the file that says all the rest, and the ids at which this build stops. */
  gguf?: string
  stops?: number[]
}

export interface Failure {
  failed: 'encode' | 'decode'
  index: number
  detail: string
}

/** The methods of `Served`, in llm_data_tokenizer. */
export interface Calls {
  /** A `Description`, as JSON. */
  describe(request: object): string
  encode(request: { texts: string[]; special: boolean; back: boolean }):
    | Failure
    | {
        /** Of all texts, back to back, in 32 bits each. */
        ids: Uint8Array
        lengths: number[]
        changed: { index: number; text: string }[]
        milliseconds: number
      }
  decode(request: { ids: number[] }): Failure | { text: string }
  prompt(request: { conversation: object }): number[] | string
}
