import { letTimersRun } from '../../core/context.js'
import { isInputError } from '../../core/errors.js'
import { quote } from '../../core/quote.js'
import type { Case } from '../../core/report.js'
import { withoutCutEnds } from '../../core/utf8.js'
import type { Piece } from '../../core/views.js'
import { PieceTable } from '../../tokenizers/piece-table.js'
import { specialIdsOf } from '../../tokenizers/pieces.js'
import { showTokens } from '../../tokenizers/show.js'
import { hasId, partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { differencesOf } from './differences.js'
import { NARROWEST, type Window } from './windows.js'

export interface Splits {
  /** How many ids could be judged. */
  judged: number
  /** How many of them split a word as the tokenizer would not, and how many different splits those are. */
  foreign: number
  kinds: number
  example?: Case
}

type Run = Pick<Window, 'ids' | 'location'>

/** Markup repeats, so one split counts only so often. */
const MOST_TIMES = 4
/** A part of a character counts as one. */
const LETTER = /[\p{L}\p{M}\uFFFD]/u
/** A marker that the tokenizer does not call special. */
const TAG = /<[^<>\s]+>/

/**
 * Decodes ids and encodes them again. Pieces that were encoded apart differ where they meet, which is at a space, a
 * mark or a special token. The ids of another vocabulary differ inside words, and only that is counted.
 */
export class SplitCounter {
  private readonly table: PieceTable
  private readonly special: Set<number>

  constructor(
    private readonly tokenizer: LoadedTokenizer,
    private readonly signal?: AbortSignal,
  ) {
    this.table = new PieceTable(tokenizer, signal)
    this.special = specialIdsOf(tokenizer)
  }

  async count(windows: Window[]): Promise<Splits> {
    await letTimersRun(this.signal)
    const runs = windows.flatMap((window) => this.runsOf(window))
    const again = await Promise.all(runs.map(({ ids }) => this.encodeAgain(ids)))
    const splits: Splits = { judged: 0, foreign: 0, kinds: 0 }
    const times = new Map<string, number>()
    for (const [i, { ids, location }] of runs.entries()) {
      if (!again[i]) continue
      const { text, own } = again[i]
      splits.judged += ids.length
      for (const { from, to, ownFrom, ownTo } of differencesOf(ids, own)) {
        // A run may start or end inside a word or a character, and SentencePiece adds a space before it.
        const key = ids.slice(from, to).join()
        const before = times.get(key) ?? 0
        if (from === 0 || to === ids.length) splits.judged -= to - from
        else if (before < MOST_TIMES && (await this.isWords(ids.slice(from - 1, to)))) {
          times.set(key, before + 1)
          splits.foreign += to - from
          splits.kinds = times.size
          splits.example ??= {
            location: { ...location, position: location.position! + from },
            evidence: {
              'Decodes to': quote(withoutCutEnds(text)),
              'Has here': showTokens(this.tokenizer, ids.slice(from, to), 0),
              'Would give': showTokens(this.tokenizer, own.slice(ownFrom, ownTo), 0),
            },
          }
        }
      }
    }
    return splits
  }

  /** What lies between special tokens, ids that the vocabulary lacks, and runs of one id, which may pad. */
  private runsOf({ ids, location }: Window): Run[] {
    const parts = partsOf(this.tokenizer)
    const runs: Run[] = []
    for (let [from, i] = [0, 0]; i <= ids.length; i++) {
      const id = ids[i]!
      if (hasId(parts, id) && !this.special.has(id) && (id !== ids[i - 1] || id !== ids[i - 2])) continue
      if (i - from >= NARROWEST)
        runs.push({ ids: ids.slice(from, i), location: { ...location, position: (location.position ?? 0) + from } })
      from = i + 1
    }
    return runs
  }

  /** Undefined where the tokenizer refuses, as a user's own may for half a character, or gives no one answer. */
  private async encodeAgain(ids: number[]): Promise<{ text: string; own: number[] } | undefined> {
    const { tokenizer } = this
    try {
      const text = await tokenizer.decode(ids)
      const own = await tokenizer.encode(text)
      const isSteady = partsOf(tokenizer).engine.deterministic || (await tokenizer.encode(text)).join() === own.join()
      return isSteady ? { text, own } : undefined
    } catch (error) {
      if (isInputError(error)) return undefined
      throw error
    }
  }

  /** Of the ids after the first, which only tells what precedes them. */
  private async isWords(ids: number[]): Promise<boolean> {
    const indexes = await this.table.indexesOf(ids)
    const texts = Array.from(indexes.subarray(1), (index) => textOf(this.table.pieces[index]!))
    return (
      texts.some((text) => LETTER.test(text)) &&
      texts.every((text, i) => !TAG.test(text) && (i === 0 || !mayBeSeam(texts[i - 1]!, text)))
    )
  }
}

/** Whether two pieces may have met here. Before a word's own space they may, but that changes no id. */
function mayBeSeam(before: string, after: string): boolean {
  const [last = '', first = ''] = [Array.from(before).at(-1), Array.from(after)[0]]
  return !(LETTER.test(last) && LETTER.test(first)) && !(/\S$/.test(before) && /^ \S/.test(after))
}

function textOf({ text, bytes = [] }: Piece): string {
  return text ?? Buffer.from(bytes).toString()
}
