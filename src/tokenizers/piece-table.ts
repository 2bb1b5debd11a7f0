import { isUtf8 } from 'node:buffer'
import { letTimersRun } from '../core/context.js'
import type { Piece } from '../core/views.js'
import { stepsOf } from './files/tokenizer-json.js'
import { isSpecial } from './pieces.js'
import { byteLevelBytes, speller } from './spelling.js'
import { hasId, definitionOf, partsOf, type LoadedTokenizer } from './tokenizer.js'

export const BROKEN = '\uFFFD'
const IN_FLIGHT = 500
const LONGEST_RUN = 32
const MOST_DENSE = 2 ** 20

/**
 * What each token of a row adds to its decoded text, so that a row's pieces join to that text. An id may have several
 * pieces: `▁the` adds " the", but "the" where it opens a row.
 */
export class PieceTable {
  readonly pieces: Piece[] = []
  /** For each id, the index of its piece inside a row, and where nothing precedes it. */
  private readonly inside = new Map<number, number>()
  private readonly opening = new Map<number, number>()
  /** `inside` again, plus one, for the ids that fit. It is several times as fast. */
  private readonly dense: Uint32Array
  /** Ids that hold part of a character, whose bytes the tokenizer does not tell. */
  private readonly broken = new Set<number>()
  private readonly runs = new Map<string, { index: number; isWhole: boolean }>()
  private readonly spell: ReturnType<typeof speller> | undefined
  private readonly suffix: string | undefined
  private anchor: Promise<{ ids: number[]; text: string }> | undefined

  constructor(
    private readonly tokenizer: LoadedTokenizer | undefined,
    private readonly signal?: AbortSignal,
    /** The text of an id that `decode` refuses, as a strict one does part of a character. */
    private readonly refused?: string,
  ) {
    this.dense = new Uint32Array(Math.min(tokenizer?.vocabularySize ?? 0, MOST_DENSE))
    const definition = tokenizer && definitionOf(tokenizer)
    const decoders = stepsOf(definition?.decoder).map(({ type }) => type)
    const { end_of_word_suffix: suffix, continuing_subword_prefix: prefix } = definition?.model ?? {}
    if (decoders.includes('BPEDecoder')) this.suffix = suffix || '</w>'
    // These need no call to the engine.
    if (decoders.join() === 'ByteLevel' && !suffix && !prefix) this.spell = speller(definition!)
  }

  /** Whether an id that has been seen holds part of a character, and its piece no bytes. */
  isBroken(id: number): boolean {
    return this.broken.has(id)
  }

  /** For each id, its index in `pieces`. */
  async indexesOf(ids: ArrayLike<number>): Promise<Uint32Array> {
    await letTimersRun(this.signal)
    const { suffix, broken, dense } = this
    const unknown = new Set<number>()
    for (let i = 0; i < ids.length; i++) if (!dense[ids[i]!] && !this.inside.has(ids[i]!)) unknown.add(ids[i]!)
    for (const list = [...unknown]; list.length > 0;) {
      await Promise.all(list.splice(0, IN_FLIGHT).map(async (id) => this.inside.set(id, await this.learn(id, false))))
      await letTimersRun(this.signal)
    }

    const indexes = new Uint32Array(ids.length)
    let run: number[] = []
    for (let i = 0; i < ids.length; i++) {
      const id = ids[i]!
      if (broken.size > 0 && broken.has(id)) {
        run.push(id)
        const isLast = run.length === LONGEST_RUN || !broken.has(ids[i + 1]!)
        const key = `${run.join()} ${isLast} ${i < run.length}`
        if (!this.runs.has(key)) this.runs.set(key, await this.learnRun(run, isLast, i < run.length))
        indexes[i] = this.runs.get(key)!.index
        if (this.runs.get(key)!.isWhole) run = []
      } else if (i === 0 || (suffix && !this.tokenizer!.idToToken(ids[i - 1]!)?.endsWith(suffix))) {
        if (!this.opening.has(id)) this.opening.set(id, await this.learn(id, true))
        indexes[i] = this.opening.get(id)!
      } else indexes[i] = (dense[id] || (dense[id] = this.inside.get(id)! + 1)) - 1
    }
    return indexes
  }

  private async learn(id: number, opens: boolean): Promise<number> {
    const piece = await this.pieceOf(id, opens)
    const usual = this.inside.get(id)
    return usual !== undefined && this.pieces[usual]!.text === piece.text ? usual : this.pieces.push(piece) - 1
  }

  private async pieceOf(id: number, opens: boolean): Promise<Piece> {
    const { tokenizer } = this
    if (!tokenizer || !hasId(partsOf(tokenizer), id)) return { id }
    const token = tokenizer.idToToken(id)
    const base: Piece = isSpecial(tokenizer, id) ? { id, special: true } : { id }
    const of = (bytes: Buffer): Piece => ({
      ...base,
      ...(isUtf8(bytes) ? { text: bytes.toString() } : { bytes: [...bytes] }),
    })
    if (this.spell && token !== undefined) return of(this.spell(token).bytes)

    const text = (await this.added([id], opens)) ?? this.refused
    if (!text?.includes(BROKEN) || token?.includes(BROKEN)) return text === undefined ? base : { ...base, text }
    const bytes = /^<0x[\dA-F]{2}>$/.test(token ?? '') ? Buffer.from(token!.slice(3, 5), 'hex') : byteLevelBytes(token)
    if (bytes?.toString() === text) return of(bytes)
    this.broken.add(id)
    return { ...base, text }
  }

  /** Without their bytes, a character goes to the token that completes it. */
  private async learnRun(run: number[], isLast: boolean, opens: boolean): Promise<{ index: number; isWhole: boolean }> {
    const text = (await this.added(run, opens)) ?? BROKEN
    const isWhole = isLast || !text.endsWith(BROKEN)
    return { index: this.pieces.push({ id: run.at(-1)!, text: isWhole ? text : '' }) - 1, isWhole }
  }

  /** What ids add after a plain word. Undefined where `decode` refuses them, as a user's own may for a stray id. */
  private async added(ids: number[], opens: boolean): Promise<string | undefined> {
    const tokenizer = this.tokenizer!
    const decode = (list: number[]): Promise<string | undefined> => tokenizer.decode(list).catch(() => undefined)
    this.anchor ??= tokenizer
      .encode('a')
      .then(async (word) => ({ ids: word, text: await tokenizer.decode(word) }))
      .catch(() => ({ ids: [], text: '' }))
    const anchor = await this.anchor
    const joined = opens ? undefined : await decode([...anchor.ids, ...ids])
    return joined?.startsWith(anchor.text) ? joined.slice(anchor.text.length) : decode(ids)
  }
}
