import { createHash, type Hash as Sha } from 'node:crypto'
import type { Batch } from '../../batches/batch.js'
import { startsWithin } from '../../batches/documents.js'
import { EndFinder } from '../../batches/ends.js'
import { paddingOf, type PaddingIds } from '../../batches/padding.js'
import { holdsPairs } from '../../batches/pairs.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { hashOf, type Hash } from '../common/tables.js'

export type RepeatUnit = 'row' | 'document'

/** A row, a pair or a document. It is a repeat if any of its hashes was seen. */
export interface HashedSequence {
  row: number
  start: number
  /** None for padding, or for a piece of a document that is too short to mean anything. */
  hashes: Hash[]
  isPair?: boolean
  isPadding?: boolean
}

/** A row may end after a document's first word, or start with its last. */
const SHORTEST_PIECE = 32
const BETWEEN = Int32Array.of(-1)

/** Cuts the batches of one loader into what is compared, less padding. */
export class SequenceSplitter {
  private readonly finder: EndFinder
  /** A loader that pads has one chat to a row, however many rounds. */
  private hasPadded = false
  /** The document that the last row ended in, which an unshuffled loader goes on with. */
  private open: { sha: Sha; length: number; rows: number } | undefined

  constructor(
    private readonly by: RepeatUnit,
    private readonly known: PaddingIds,
    tokenizer: LoadedTokenizer | undefined,
  ) {
    this.finder = new EndFinder(known.eosId, tokenizer)
  }

  async split(batch: Batch): Promise<HashedSequence[]> {
    const padding = paddingOf(batch, { ...this.known, padId: this.known.padId ?? 0 })
    const spans = padding.map((each) => each.text('without-eos'))
    const tokensOf = (row: number): Int32Array => slice(batch.ids.rows[row]!, ...spans[row]!)
    const whole = (row: number, ...parts: Int32Array[]): HashedSequence => {
      const isPadding = parts.every(({ length }) => length === 0)
      const sha = createHash('sha256')
      for (const [i, part] of parts.entries()) (i > 0 ? sha.update(BETWEEN) : sha).update(part)
      return { row, start: spans[row]![0], hashes: isPadding ? [] : [hashOf(sha)], isPadding }
    }
    const half = spans.length / 2
    // The two sides of a pair are one sequence, because one answer may well be set against several others.
    if (holdsPairs(batch))
      return spans
        .slice(0, half)
        .map((_, row) => ({ ...whole(row, tokensOf(row), tokensOf(half + row)), isPair: true }))
    const targets = batch.decoder?.labels?.rows
    if (targets) {
      const targetOf = (row: number): Int32Array => Int32Array.from(targets[row] ?? []).filter((label) => label >= 0)
      return spans.map((_, row) => whole(row, tokensOf(row), targetOf(row)))
    }
    if (this.by === 'row') return spans.map((_, row) => whole(row, tokensOf(row)))

    this.hasPadded ||= padding.some(({ isPadded }) => isPadded)
    const found: HashedSequence[] = []
    for (const [row, [start, end]] of spans.entries()) {
      if (end === start) found.push(whole(row))
      else found.push(...(await this.documentsOf(batch, row, [start, end], padding[row]!.starts())))
    }
    return found
  }

  private async documentsOf(
    batch: Batch,
    row: number,
    [start, end]: [number, number],
    starts: Set<number>,
  ): Promise<HashedSequence[]> {
    const ids = batch.ids.rows[row]!
    const { eosId } = this.known
    const stated = startsWithin(starts, start, end)
    const byEos = stated.length > 0 ? [] : await this.finder.within(batch, row, start, end, false)
    const inner = [
      ...stated,
      ...byEos
        .filter(({ ends }) => ends === 'document' || (ends === 'round' && !this.hasPadded))
        .map(({ at, next = at }) => next),
    ]
    // A row that is full and has no EOS at its end was cut from a stream.
    const isCut =
      eosId !== undefined &&
      end === ids.length &&
      ids[end - 1] !== eosId &&
      (byEos.length > 0 || !(await this.finder.opensChat(batch, row, start)))
    // A lone space after the last EOS is markup in a chat, and here the start of the next document.
    if (isCut && !this.hasPadded && ids[end - 2] === eosId && inner.at(-1) !== end - 1) inner.push(end - 1)
    const carried = start === 0 ? this.open : undefined
    // A row that starts with EOS has nothing of the open document but its end.
    const ended = !carried && this.open && this.open.length >= SHORTEST_PIECE && ids[0] === eosId && this.open.rows > 1
    const before = ended ? [{ row, start: 0, hashes: [hashOf(this.open!.sha)] }] : []
    this.open = undefined
    const own = [start, ...inner].map((from, i) => {
      let to = inner[i] ?? end
      // Without its EOS, which the last document of a row has lost with the padding.
      while (to > from + 1 && ids[to - 1] === eosId) to--
      const tokens = slice(ids, from, to)
      const [goesOn, staysOpen] = [i === 0 && carried, i === inner.length && isCut]
      const isPiece = (goesOn || staysOpen) && inner.length > 0 && tokens.length < SHORTEST_PIECE
      const hashes = isPiece ? [] : [hashOf(createHash('sha256').update(tokens))]
      if (goesOn || staysOpen) {
        const document = goesOn || { sha: createHash('sha256'), length: 0, rows: 0 }
        document.sha.update(tokens)
        document.length += tokens.length
        document.rows++
        if (staysOpen) this.open = document
        else if (document.length >= SHORTEST_PIECE) hashes.push(hashOf(document.sha))
      }
      return { row, start: from, hashes }
    })
    return [...before, ...own]
  }
}

function slice(values: ArrayLike<number>, start: number, end: number): Int32Array {
  const tokens = new Int32Array(end - start)
  for (let i = start; i < end; i++) tokens[i - start] = values[i]!
  return tokens
}
