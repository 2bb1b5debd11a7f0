import type { Entry } from '../../core/entry.js'
import type { Stretch } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import { MAX_CASES, type Case } from '../../core/report.js'
import { Tally, type Tallied } from '../../core/tally.js'
import { characterAt } from '../../core/text.js'
import { encodeGroup } from '../encode.js'
import type { LoadedTokenizer } from '../tokenizer.js'

export interface UnknownSummary {
  documents: number
  /** Characters that the vocabulary lacks, most frequent first. */
  characters: [character: string, count: number][]
  /** How often the text itself spells the unknown token. */
  spelled: number
  cases: Case[]
  places: Stretch[]
}

export interface PartialUnknowns {
  documents: Tallied
  spelled: number
  characters: [character: string, count: number][]
  first: Entry<string>[]
}

/** Gathers what is needed to say which text lies behind the unknown tokens. */
export class Unknowns {
  private readonly documents = new Tally()
  private spelled = 0
  /** In the order in which they came. Those of one UTF-16 unit are counted in `basic`, which is far quicker. */
  private readonly characters = new Map<string, number>()
  private readonly basic = new Float64Array(0x10000)
  private readonly first: Entry<string>[] = []

  constructor(
    private readonly tokenizer: LoadedTokenizer,
    private readonly spelling: string | undefined,
  ) {}

  add(document: Entry<string>): void {
    if (this.documents.add(document.location)) this.first.push(document)
    const parts = this.spelling ? document.value.split(this.spelling) : [document.value]
    this.spelled += parts.length - 1
    const { basic, characters } = this
    for (const part of parts) {
      for (let i = 0; i < part.length; i++) {
        const point = part.codePointAt(i)!
        if (point > 0xffff) this.count(part.slice(i, ++i + 1), 1)
        else if (basic[point]!++ === 0) characters.set(part[i]!, 0)
      }
    }
  }

  partial(): PartialUnknowns {
    const first = this.first.map(({ value, location }) => ({ value, location }))
    return { documents: this.documents, spelled: this.spelled, characters: this.counted(), first }
  }

  merge({ documents, spelled, characters, first }: PartialUnknowns): void {
    this.documents.merge(documents)
    this.spelled += spelled
    this.first.push(...first.slice(0, MAX_CASES - this.first.length))
    for (const [character, count] of characters) this.count(character, count)
  }

  private count(character: string, more: number): void {
    const isBasic = character.length === 1
    if (isBasic) this.basic[character.charCodeAt(0)]! += more
    this.characters.set(character, isBasic ? 0 : (this.characters.get(character) ?? 0) + more)
  }

  private counted(): [string, number][] {
    return Array.from(this.characters, ([character, count]) => [
      character,
      count || this.basic[character.charCodeAt(0)]!,
    ])
  }

  /** Asks the tokenizer about each character alone, which works for engines that give no offsets. */
  async summarize(signal: AbortSignal | undefined): Promise<UnknownSummary> {
    const lacking = await this.unknownAmong([...this.characters.keys()], signal)
    const characters = this.counted()
      .filter(([character]) => lacking.has(character))
      .sort((a, b) => b[1] - a[1])
    const cases: Case[] = []
    for (const { value: text, location } of this.first) {
      const at = await this.locate(text, lacking, signal)
      cases.push({
        location: { ...location, character: characterAt(text, at) },
        evidence: { text: quote(text, { around: at }) },
      })
    }
    const { count, places } = this.documents
    return { documents: count, characters, spelled: this.spelled, cases, places: places.stretches }
  }

  private async locate(text: string, lacking: Set<string>, signal: AbortSignal | undefined): Promise<number> {
    let at = 0
    for (const character of text) {
      if (lacking.has(character) || (this.spelling && text.startsWith(this.spelling, at))) return at
      at += character.length
    }
    // WordPiece gives up on a whole word that is too long, or that it cannot continue.
    const [word] = await this.unknownAmong([...new Set(text.split(/\s+/))], signal)
    return word === undefined ? 0 : text.indexOf(word)
  }

  private async unknownAmong(texts: string[], signal: AbortSignal | undefined): Promise<Set<string>> {
    if (texts.length === 0) return new Set()
    const { location } = this.first[0]!
    const { ids } = await encodeGroup(
      this.tokenizer,
      texts.map((value) => ({ value, location })),
      { signal },
    )
    return new Set(texts.filter((_, i) => Array.from(ids[i]!).includes(this.tokenizer.special.unk!)))
  }
}
