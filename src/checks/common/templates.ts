import { letTimersRun } from '../../core/context.js'
import { ValueHash } from './hash.js'
import { askedIn, type Item, type Passage } from './passages.js'
import { HashTable, Numbers, type Hash } from './tables.js'
import { WORD, type Words } from './words.js'

/** In how many of so many rows a template is, at least. */
export function leastInTemplate(rows: number): number {
  return rows === 2 ? 2 : Math.max(3, Math.min(100, Math.ceil(rows / 10)))
}

/** Text that so many different rows have that it is their frame and not their content, like an inline system prompt. */
export class Templates {
  /** In how many rows a template is, at least. */
  least = Infinity
  private readonly ids = new HashTable()
  private readonly rows = new Numbers()
  private readonly lastRow = new Numbers()
  private size = 0
  private most = 0

  constructor(
    private readonly words: Words,
    private readonly run: number,
  ) {}

  async learn(items: readonly Item[], signal: AbortSignal | undefined): Promise<void> {
    const { words } = this
    const seen = new HashTable()
    const hashes = new ValueHash()
    let row = 0
    for (const item of items) {
      await letTimersRun(signal)
      const letters = askedIn(item).map(({ text }) => ({ ...words.read(text).hash(0, words.letters) }))
      letters.sort((one, other) => one.a - other.a)
      // Copies of one question do not make it a template.
      if (seen.add(hashes.of(letters), row + 1) <= row) continue
      row++
      for (const { text, role } of item.passages) {
        if (role === 'context') continue
        words.read(text)
        this.count(words.hash(0, words.letters), row)
        words.eachRun(this.run, (hash) => this.count(hash, row))
      }
    }
    this.least = leastInTemplate(row)
  }

  /** The stretches of a passage outside any template, or undefined if it holds none. */
  strip({ text, role }: Passage): string[] | undefined {
    if (this.most < this.least || role === 'context') return undefined
    const words = this.words.read(text)
    // Labels and short answers match nothing by themselves, so they need not be set aside.
    const couldMatch = role !== 'whole' && role !== 'answer' && words.size >= 3 * WORD
    if (couldMatch && this.has(words.hash(0, words.letters))) return []
    const rest: string[] = []
    let free = 0
    words.eachRun(this.run, (hash, from, to) => {
      if (!this.has(hash)) return
      if (from > free) rest.push(words.slice(free, from))
      free = to
    })
    if (free === 0) return undefined
    return free < words.count ? [...rest, words.slice(free, words.count)] : rest
  }

  private has(hash: Hash): boolean {
    return this.rows.get(this.ids.get(hash)) >= this.least
  }

  private count(hash: Hash, row: number): void {
    const id = this.ids.add(hash, this.size + 1)
    this.size = Math.max(this.size, id)
    if (this.lastRow.get(id) === row) return
    this.lastRow.set(id, row)
    this.rows.set(id, this.rows.get(id) + 1)
    this.most = Math.max(this.most, this.rows.get(id))
  }
}
