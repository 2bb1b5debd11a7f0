import { isUtf8 } from 'node:buffer'
import { spellBytes, withoutCutEnds } from '../core/utf8.js'
import { speller } from './spelling.js'
import { hasId, definitionOf, partsOf, type LoadedTokenizer } from './tokenizer.js'

/** The ids `[from, to)`, and their text if it is whole characters. */
export interface TokenGroup {
  from: number
  to: number
  text?: string
}

const LONGEST_GROUP = 8
const MOST_RUNS = 100_000

/** The bytes that each id stands for, so that ids can be read as text without losing track of the tokens. */
export class Pieces {
  private readonly known = new Map<number, Buffer>()
  /** Ids that are part of a character, whose bytes the tokenizer does not tell, and the text of some runs of them. */
  private readonly broken = new Set<number>()
  private readonly runs = new Map<string, string>()
  private readonly spell: ReturnType<typeof speller> | undefined

  constructor(readonly tokenizer: LoadedTokenizer) {
    const definition = definitionOf(tokenizer)
    this.spell = definition && speller(definition)
  }

  /** Call with ids before asking for their bytes. An id that the vocabulary lacks stands for `<id 70000>`. */
  async learn(ids: readonly number[]): Promise<void> {
    for (const id of ids) {
      if (this.known.has(id)) continue
      const token = this.tokenizer.idToToken(id)
      if (!hasId(partsOf(this.tokenizer), id)) this.known.set(id, Buffer.from(`<id ${id}>`))
      else if (this.spell && token !== undefined)
        this.known.set(id, this.isSpecial(id) ? Buffer.from(token) : this.spell(token).bytes)
      else {
        const text = await this.tokenizer.decode([id])
        if (text.includes('\ufffd')) this.broken.add(id)
        this.known.set(id, Buffer.from(text))
      }
    }
  }

  bytes(id: number): Buffer {
    return this.known.get(id)!
  }

  text(ids: readonly number[]): string {
    return Buffer.concat(ids.map((id) => this.bytes(id))).toString()
  }

  /**
   * Learns ids, and gives a function that cuts them into the shortest groups that are whole characters. A token that is in
   * none is a group by itself.
   */
  async characterGroups(ids: readonly number[]): Promise<() => TokenGroup[]> {
    await this.learn(ids)
    const decoded = this.broken.size > 0 ? await this.decodeRuns(ids) : undefined
    return () => {
      const groups: TokenGroup[] = []
      for (let from = 0; from < ids.length; from = groups.at(-1)!.to)
        groups.push(
          this.broken.has(ids[from]!) ? (decoded?.get(from) ?? { from, to: from + 1 }) : this.groupAt(ids, from),
        )
      return groups
    }
  }

  /** For tokens that may hold part of a character: its bytes, or else their ids. */
  spelled(ids: readonly number[]): string {
    const bytes = ids.map((id) => (this.broken.has(id) ? Buffer.from(`<id ${id}>`) : this.bytes(id)))
    return spellBytes(Buffer.concat(bytes))
  }

  /** The text of a slice of a row, without the parts of characters that the slice cuts off. */
  async excerpt(ids: readonly number[]): Promise<string> {
    const groups = await this.characterGroups(ids)
    const isTold = !ids.some((id) => this.broken.has(id))
    return withoutCutEnds(isTold ? this.text(ids) : groups().reduce((all, { text = '\ufffd' }) => all + text, ''))
  }

  private groupAt(ids: readonly number[], from: number): TokenGroup {
    for (let to = from + 1; to <= Math.min(ids.length, from + LONGEST_GROUP); to++) {
      const bytes = Buffer.concat(ids.slice(from, to).map((id) => this.bytes(id)))
      if (isUtf8(bytes)) return { from, to, text: bytes.toString() }
    }
    return { from, to: from + 1 }
  }

  /** The groups of broken ids, by where they start. */
  private async decodeRuns(ids: readonly number[]): Promise<Map<number, TokenGroup>> {
    const { broken, runs, tokenizer } = this
    const groups = new Map<number, TokenGroup>()
    if (runs.size > MOST_RUNS) runs.clear()
    for (let from = 0; from < ids.length; from = groups.get(from)?.to ?? from + 1) {
      for (let to = from + 1; to <= from + LONGEST_GROUP && broken.has(ids[to - 1]!) && !groups.has(from); to++) {
        const run = ids.slice(from, to)
        // A user's own decode may refuse half a character.
        const text = runs.get(run.join()) ?? (await tokenizer.decode(run).catch(() => '\ufffd'))
        runs.set(run.join(), text)
        if (!text.includes('\ufffd')) groups.set(from, { from, to, text })
      }
    }
    return groups
  }

  isSpecial(id: number): boolean {
    return isSpecial(this.tokenizer, id)
  }
}

export function isSpecial(tokenizer: LoadedTokenizer, id: number): boolean {
  return (
    partsOf(tokenizer).engine.vocabulary?.specialIds.has(id) === true || Object.values(tokenizer.special).includes(id)
  )
}

export function specialIdsOf(tokenizer: LoadedTokenizer): Set<number> {
  return new Set([...(partsOf(tokenizer).engine.vocabulary?.specialIds ?? []), ...Object.values(tokenizer.special)])
}
