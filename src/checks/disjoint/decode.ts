import { InputError } from '../../core/errors.js'
import { withoutCutEnds } from '../../core/utf8.js'
import { specialIdsOf } from '../../tokenizers/pieces.js'
import { hasId, partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Reading } from './reading.js'
import type { Decode } from './text-side.js'
import { locateToken, tokenRowReader } from './token-rows.js'

/** A window may end inside a question, so the next is read with so many of its last tokens. */
const CARRIED = 32

/** Reads each row of tokens as the texts between its special tokens. */
export function decoderOf(reading: Reading, tokenizer: LoadedTokenizer): Decode {
  const rowsIn = tokenRowReader(reading)
  const special = specialIdsOf(tokenizer)
  let before = { width: 0, end: [] as number[] }
  return (entry) =>
    Promise.all(
      rowsIn(entry).map(async (row) => {
        const starts = new Set(row.starts)
        const parts = [Math.abs(row.ids.length - before.width) <= 1 ? before.end : []]
        for (const [i, id] of row.ids.entries()) {
          if (!hasId(partsOf(tokenizer), id)) {
            throw new InputError(`This id is not in the vocabulary of ${tokenizer.name}.`, {
              location: locateToken(row, i),
              evidence: `The id: ${id}`,
              fix: 'Give the tokenizer that made these ids.',
            })
          }
          if (special.has(id) || starts.has(i)) parts.push([])
          if (!special.has(id)) parts.at(-1)!.push(id)
        }
        before = { width: row.ids.length > 2 * CARRIED ? row.ids.length : 0, end: parts.at(-1)!.slice(-CARRIED) }
        const texts = parts.filter(({ length }) => length > 0).map((ids) => tokenizer.decode(ids).then(withoutCutEnds))
        return { location: row.location, texts: await Promise.all(texts) }
      }),
    )
}
