import type { Location } from '../core/location.js'
import { encodeGroup } from '../tokenizers/encode.js'
import type { EncodeRequest } from '../tokenizers/engines/engine.js'
import { firstMismatch } from '../tokenizers/show.js'
import type { LoadedTokenizer } from '../tokenizers/tokenizer.js'

/** Encodes the texts of each row, all in one request. A failure names its row. */
export async function encodeRows<Row>(
  tokenizer: LoadedTokenizer,
  rows: (Row & { location: Location })[],
  textsOf: (row: Row, index: number) => string[],
  request: EncodeRequest,
): Promise<number[][][]> {
  const texts = rows.map((row, i) => textsOf(row, i).map((value) => ({ value, location: row.location })))
  const ids = texts.flat().length === 0 ? [] : (await encodeGroup(tokenizer, texts.flat(), request)).ids
  let next = 0
  return texts.map((own) => own.map(() => toArray(ids[next++]!)))
}

/** Several times faster than `Array.from` on a typed array. */
export function toArray(ids: ArrayLike<number>): number[] {
  const list = zeros(ids.length)
  for (let i = 0; i < ids.length; i++) list[i] = ids[i]!
  return list
}

export function zeros(length: number): number[] {
  return Array<number>(length).fill(0)
}

/** How many tokens of a prompt, encoded alone, every whole text begins with. TRL starts the loss there. */
export function sharedLength(prompt: number[], wholes: number[][]): number {
  return Math.min(...wholes.map((ids) => firstMismatch(prompt, ids) ?? prompt.length))
}
