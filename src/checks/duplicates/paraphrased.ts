import { letTimersRun } from '../../core/context.js'
import { onBoundary } from '../../core/quote.js'
import { textsOf, type Item } from '../common/passages.js'
import {
  answersOf,
  mayBeReworded,
  MOST_COMPARED,
  saySame,
  shortAnswersOf,
  type Wording,
} from '../paraphrases/likeness.js'
import type { NeighborSearch } from '../paraphrases/search.js'
import { LONGEST, ROWS_AT_ONCE, Statements } from '../paraphrases/statements.js'

/** What is kept of a row until all are read. */
export interface HeldRow extends Wording {
  row: number
  group: string | undefined
  /** The start of what it asks, of its passages and later turns, and of its answers. `text` is what is embedded. */
  content: string
  rest: string
  answers: string
}

export interface Paraphrase {
  later: HeldRow
  /** Best first. */
  earlier: (HeldRow & { similarity: number })[]
}

/** A slice of a string keeps the whole of it in memory. */
function startOf(text: string): string {
  return Buffer.from(text.slice(0, MOST_COMPARED)).toString()
}

/** Finds the rows that say what an earlier one says, in other words. */
export class Paraphrases {
  private readonly statements: Statements
  private readonly held: HeldRow[] = []
  private readonly waiting: Item[] = []

  constructor(
    private readonly search: NeighborSearch,
    private readonly description: string,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.statements = new Statements(signal)
  }

  add(row: number, group: string | undefined, texts: ReturnType<typeof textsOf>): Promise<void> | undefined {
    const item: Item = { index: row, location: {}, group, isDocument: false, passages: [] }
    item.passages = texts.map((found) => ({ ...found, item, text: startOf(found.text) }))
    return this.waiting.push(item) >= ROWS_AT_ONCE ? this.flush() : undefined
  }

  async *find(): AsyncIterable<Paraphrase> {
    const { held, search } = this
    await this.flush()
    await search.hold(
      held.map(({ text }) => text),
      this.description,
    )
    for await (const [at, neighbors] of search.nearEarlier()) {
      await letTimersRun(this.signal)
      const later = held[at]!
      const earlier = neighbors
        .map(({ index, similarity }) => ({ ...held[index]!, similarity }))
        .filter((each) => saySame(later, each, each.similarity, search.least) && goOnAlike(later, each))
      if (earlier.length > 0) yield { later, earlier }
    }
  }

  private async flush(): Promise<void> {
    const items = this.waiting.splice(0)
    await this.statements.learn(items)
    for (const item of items) {
      await letTimersRun(this.signal)
      const whole = this.statements.whole(item)
      if (!whole) continue
      const content = startOf(whole.content)
      this.held.push({
        row: item.index,
        group: item.group,
        text: content.slice(0, onBoundary(content, LONGEST)),
        isPart: false,
        isQuestion: whole.isQuestion,
        shortAnswers: shortAnswersOf(item),
        content,
        rest: startOf(whole.rest),
        answers: startOf(answersOf(item).join('\n')),
      })
    }
    this.search.refuseOver(this.held.length, this.description)
  }
}

/** One question with another passage, or with another answer, is another example. */
function goOnAlike(one: HeldRow, other: HeldRow): boolean {
  const isCut = one.content.length > LONGEST || other.content.length > LONGEST
  if (isCut && !mayBeReworded(one.content, other.content)) return false
  return mayBeReworded(one.rest, other.rest) && mayBeReworded(one.answers, other.answers)
}
