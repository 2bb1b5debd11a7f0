import { traitsOf } from '../../batches/batches.js'
import { paddingIdsOf, type PaddingIds } from '../../batches/padding.js'
import type { Feed } from '../../core/feed.js'
import { packIndexes } from '../../core/indexes.js'
import type { BatchView } from '../../core/views.js'
import { formatOf } from '../../formats/tokenize.js'
import type { EncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { PieceTable } from '../../tokenizers/piece-table.js'
import { optionalTokenizer, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { hideTokens } from './hide-tokens.js'
import { noteOf } from './text.js'
import type { TokenRow } from './token-rows.js'

export interface ViewOptions extends Partial<PaddingIds> {
  tokenizer?: EncoderDecoder
}

/** What it takes to show ids. */
export interface TokenDisplay extends PaddingIds {
  tokenizer: LoadedTokenizer | undefined
}

/** A format's tokenizer wins, because it may have tokens that the given one lacks. */
export async function readingOf(caller: string, feed: Feed<unknown>, given: ViewOptions): Promise<TokenDisplay> {
  const own = optionalTokenizer(caller, given)
  const tokenizer = (await formatOf(feed))?.tokenizer ?? own ?? traitsOf(feed).tokenizer
  return { tokenizer, ...paddingIdsOf(feed, given, tokenizer) }
}

export async function batchView(
  rows: TokenRow[],
  { title, note, total }: Pick<BatchView, 'title' | 'note' | 'total'>,
  tokenizer: LoadedTokenizer | undefined,
  signal: AbortSignal | undefined,
): Promise<BatchView> {
  const table = new PieceTable(tokenizer, signal)
  const indexed: { tokens: Uint32Array; prompt?: Uint32Array; answer?: Uint32Array }[] = []
  const indexesOf = async (ids: ArrayLike<number>): Promise<Uint32Array> =>
    hideTokens(await table.indexesOf(ids), table.pieces)
  for (const { tokens, prompt, answer } of rows) {
    indexed.push({
      tokens: await indexesOf(tokens),
      ...(prompt && { prompt: await indexesOf(prompt) }),
      ...(answer && { answer: await indexesOf(answer) }),
    })
  }

  // The commonest pieces get the shortest indexes.
  const counts = new Uint32Array(table.pieces.length)
  const order: number[] = []
  for (const indexes of indexed.flatMap((row) => Object.values(row)))
    for (let i = 0; i < indexes.length; i++) if (counts[indexes[i]!]!++ === 0) order.push(indexes[i]!)
  order.sort((a, b) => counts[b]! - counts[a]!)
  const places = new Uint32Array(counts.length)
  order.forEach((index, place) => (places[index] = place))
  const pack = (indexes: Uint32Array): string => packIndexes(indexes.map((index) => places[index]!))

  return {
    kind: 'batch',
    title,
    ...noteOf(note, !tokenizer && 'Give { tokenizer } to see text in place of ids.'),
    total,
    pieces: order.map((index) => table.pieces[index]!),
    rows: rows.map(({ prompt: _prompt, answer: _answer, ...row }, i) => {
      const { tokens, prompt, answer } = indexed[i]!
      return {
        ...row,
        tokens: pack(tokens),
        ...(prompt && { prompt: pack(prompt) }),
        ...(answer && { answer: pack(answer) }),
      }
    }),
  }
}
