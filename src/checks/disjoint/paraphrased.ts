import { letTimersRun } from '../../core/context.js'
import { formatLocation } from '../../core/location.js'
import { figure } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import type { Item } from '../common/passages.js'
import { mayBeReworded, saySame, shortAnswersOf, type Wording } from '../paraphrases/likeness.js'
import type { NeighborSearch } from '../paraphrases/search.js'
import { ROWS_AT_ONCE, Statements, type Statement } from '../paraphrases/statements.js'
import type { Request } from './comparison.js'
import type { TextSide } from './text-side.js'

const MOST_WAITING_CHARACTERS = 2_000_000

/** Holds what the smaller side states, and finds the rows of the larger that say the same in other words. */
export class ParaphrasedRows {
  private readonly statements: Statements
  /** Each text is embedded once, however many rows have it. */
  private held: Statement[][] = []
  private waiting: Item[] = []
  private characters = 0

  constructor(
    private readonly search: NeighborSearch,
    private readonly subjectIsSmaller: boolean,
    private readonly request: Request,
  ) {
    this.statements = new Statements(request.signal)
  }

  async hold({ waiting: items, reading }: TextSide): Promise<void> {
    const what = `the smaller side, ${reading.options.feed.description},`
    const byText = new Map<string, Statement[]>()
    await this.statements.learn(items)
    for (const item of items) {
      await letTimersRun(this.request.signal)
      for (const each of this.statements.all(item))
        if (!byText.get(each.text)?.push(each)) byText.set(each.text, [each])
      this.search.refuseOver(byText.size, what)
    }
    this.held = [...byText.values()]
    await this.search.hold([...byText.keys()], reading.options.feed.description)
  }

  /** A row of the larger side. */
  async add(item: Item): Promise<void> {
    for (const { text } of item.passages) this.characters += text.length
    if (this.waiting.push(item) >= ROWS_AT_ONCE || this.characters > MOST_WAITING_CHARACTERS) await this.flush()
  }

  async flush(): Promise<void> {
    const items = this.waiting
    ;[this.waiting, this.characters] = [[], 0]
    await this.statements.learn(items)
    const scanned = items.filter(({ code }) => code !== 'contamination').flatMap((item) => this.statements.all(item))
    for await (const [at, neighbors] of this.search.near(scanned.map(({ text }) => text))) {
      await letTimersRun(this.request.signal)
      for (const { index, similarity } of neighbors)
        for (const each of this.held[index]!) {
          if (this.subjectIsSmaller) this.judge(each, scanned[at]!, similarity)
          else this.judge(scanned[at]!, each, similarity)
        }
    }
  }

  private judge(own: Statement, other: Statement, similarity: number): void {
    if (own.item.code === 'contamination' || (own.isAside && other.isAside)) return
    // "What is the main idea?" is another question for each passage.
    if (own.context && other.context && !mayBeReworded(own.context, other.context)) return
    if (!saySame(wordingOf(own), wordingOf(other), similarity, this.search.least)) return
    this.request.overlaps.add(own.item, 'contamination', () => ({
      location: own.item.location,
      note: `a paraphrase of ${formatLocation(other.item.location)} of the other side, with similarity ${figure(similarity)}`,
      evidence: { this: quote(own.text), other: quote(other.text) },
    }))
  }
}

function wordingOf({ item, text, isPart, isAside, isQuestion }: Statement): Wording {
  return { text, isPart, isQuestion, shortAnswers: isAside ? [] : shortAnswersOf(item) }
}
