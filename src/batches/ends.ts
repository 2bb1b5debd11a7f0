import { Pieces } from '../tokenizers/pieces.js'
import type { LoadedTokenizer } from '../tokenizers/tokenizer.js'
import { isTrained, type Batch } from './batch.js'

/**
 * What an EOS inside a row ends. A `round` is an answer that a user's turn follows: the chat may go on there, or
 * another begin.
 */
export type Ending = 'document' | 'round' | 'turn'

export interface End {
  /** The position after the EOS. */
  at: number
  ends: Ending
  /** Where the next turn starts, if whitespace follows the EOS. */
  next?: number
}

const TAG = String.raw`(?:<[^<>\s]+>|\[/?[A-Z_]+\])`
const ROLE =
  'system|developer|user|human|prompt|assistant|model|gpt|answer|tool|observation|ipython|function|instruction|response'
/** A role in a tag, or in a word after one, or before a colon: `<|user|>`, `<|im_start|>user`, `### Human:`. */
const HEADER = new RegExp(
  String.raw`^\s*(?:${TAG}?\s*(?:<[^<>\s]*?(${ROLE})[^<>\s]*>|\[(INST|SYSTEM|TOOL|AVAILABLE)[A-Z_]*\])|(?:${TAG}\s*){1,2}(${ROLE})(?=[ ]?[\n<:]| to=|$)|#*[ ]?(${ROLE}):)`,
  'i',
)
const ONLY_MARKUP = new RegExp(String.raw`^(?:\s|${TAG})*$`)
const CLOSED = /<[^<>\s]*(?:end|eot)[^<>\s]*>\s*$/i
/** In tokens. A marker that is no token of its own takes about seven. */
export const LONGEST_HEADER = 12

type Speaker = 'system' | 'user' | 'other'

/** Who speaks after the chat header that a text starts with. Undefined if it starts with none. */
export function speakerOf(text: string): Speaker | undefined {
  const role = HEADER.exec(text)?.slice(1).find(Boolean)?.toLowerCase()
  if (role === undefined) return undefined
  return role === 'system' ? 'system' : /^(user|human|prompt|inst|instruction|available)$/.test(role) ? 'user' : 'other'
}

/** Tells the EOS that ends a document from one that ends a turn: by the text after it, or else by the loss mask. */
export class EndFinder {
  private readonly pieces: Pieces | undefined

  constructor(
    private readonly eosId: number | undefined,
    private readonly tokenizer: LoadedTokenizer | undefined,
  ) {
    this.pieces = tokenizer && new Pieces(tokenizer)
  }

  /** Those in `[start, end)`, which is one document as far as the batch says, with more than markup after them. */
  async within(batch: Batch, row: number, start: number, end: number, isStated: boolean): Promise<End[]> {
    const found: End[] = []
    let before = speakerOf(await this.text(batch, row, start, start + LONGEST_HEADER))
    for (const at of startsAfterEos(batch, row, start, this.eosId, end)) {
      // Some packers put the delimiter first.
      if (at >= end || (at === start + 1 && isStated)) continue
      const isMasked = [at, at + 1, at + 2].every((i) => i >= end || isTrained(batch, row, i) === false)
      if (!this.pieces) {
        found.push({ at, ends: isMasked ? 'round' : 'document' })
        continue
      }
      const after = await this.text(batch, row, at, Math.min(end, at + LONGEST_HEADER))
      const speaker = speakerOf(after)
      if (speaker) {
        const isBlank = (await this.text(batch, row, at, at + 1)).trim() === ''
        found.push({
          at,
          next: isBlank ? at + 1 : at,
          ends: await this.beforeHeader(batch, row, at, [before, speaker], after),
        })
      } else if (before && end - at <= LONGEST_HEADER && (ONLY_MARKUP.test(after) || end - at <= 3)) continue
      else if (after.trim() !== '') found.push({ at, ends: isStated && isMasked ? 'round' : 'document' })
      before = speaker
    }
    return found
  }

  /** Whether a row starts as a chat does. Undefined without a tokenizer. */
  async opensChat(batch: Batch, row: number, start: number): Promise<boolean | undefined> {
    if (!this.tokenizer) return undefined
    // Some templates write the system text after BOS, with no header.
    const { bos } = this.tokenizer.special
    if (bos !== this.eosId && batch.ids.rows[row]![start] === bos) return true
    return speakerOf(await this.text(batch, row, start, start + LONGEST_HEADER)) !== undefined
  }

  private async beforeHeader(
    batch: Batch,
    row: number,
    at: number,
    [before, speaker]: (Speaker | undefined)[],
    after: string,
  ): Promise<Ending> {
    if (speaker === 'other') return 'turn'
    if (speaker === 'system' || (await this.followsCloser(batch, row, at))) return 'document'
    if (before === 'system' && speaker === 'user' && !after.includes('[INST]')) return 'turn'
    // Llama 2 writes BOS before each [INST], and SmolLM's BOS is the start of each turn.
    const opensWithBos = batch.ids.rows[row]![at] === this.tokenizer!.special.bos && /^<[^<>]+>\s*</.test(after)
    return opensWithBos ? 'document' : 'round'
  }

  /** Where another token has ended the turn, this EOS is not for that. */
  private async followsCloser(batch: Batch, row: number, at: number): Promise<boolean> {
    return CLOSED.test(await this.text(batch, row, Math.max(0, at - 3), at - 1))
  }

  private async text({ ids }: Batch, row: number, from: number, to: number): Promise<string> {
    if (!this.pieces) return ''
    const some = Array.prototype.slice.call(ids.rows[row], from, to) as number[]
    await this.pieces.learn(some)
    return this.pieces.text(some)
  }
}

/** A document that was shifted before packing has its EOS only in the labels. */
export function startsAfterEos(
  { ids, labels, convention }: Batch,
  row: number,
  from: number,
  eosId?: number,
  to = Infinity,
): number[] {
  const values = ids.rows[row]!
  const targets = convention === 'shifted' ? labels?.rows[row] : undefined
  const starts: number[] = []
  if (eosId === undefined) return starts
  for (let i = from; i < Math.min(to, values.length); i++)
    if ((values[i] === eosId || targets?.[i] === eosId) && values[i + 1] !== eosId) starts.push(i + 1)
  return starts
}
