import { speller } from './spelling.js'
import { hasId, partsOf, type LoadedTokenizer } from './tokenizer.js'

/** The bytes that each id stands for, so that ids can be read as text without losing track of the tokens. */
export class Pieces {
  private readonly known = new Map<number, Buffer>()
  private readonly spell: ReturnType<typeof speller> | undefined

  constructor(readonly tokenizer: LoadedTokenizer) {
    const { files } = partsOf(tokenizer)
    this.spell = files && speller(files.file.definition)
  }

  /** Call with ids before asking for their bytes. An id that the vocabulary lacks stands for `<id 70000>`. */
  async learn(ids: readonly number[]): Promise<void> {
    for (const id of ids) {
      if (this.known.has(id)) continue
      const token = this.tokenizer.idToToken(id)
      if (!hasId(partsOf(this.tokenizer), id)) this.known.set(id, Buffer.from(`<id ${id}>`))
      else if (this.spell && token !== undefined)
        this.known.set(id, this.isSpecial(id) ? Buffer.from(token) : this.spell(token).bytes)
      else this.known.set(id, Buffer.from(await this.tokenizer.decode([id])))
    }
  }

  bytes(id: number): Buffer {
    return this.known.get(id)!
  }

  text(ids: readonly number[]): string {
    return Buffer.concat(ids.map((id) => this.bytes(id))).toString()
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
