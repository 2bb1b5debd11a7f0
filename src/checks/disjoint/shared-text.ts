import { letTimersRun } from '../../core/context.js'
import { quote } from '../../core/quote.js'
import { Tally } from '../../core/tally.js'
import { joined, type Item, type Passage } from '../common/passages.js'
import { Templates } from '../common/templates.js'
import { Words, wordSize } from '../common/words.js'
import { TextIndex, type Match, type Measure } from './text-index.js'
import type { TextSide } from './text-side.js'

/** What was left out of the smaller side as a template. */
export interface TemplateCount {
  /** Rows that held one. */
  rows: number
  least: number
  /** The rows of the larger side that hold one too. */
  inLarger: Tally
}

export interface Comparison {
  smaller: TextSide
  larger: TextSide
  subjectIsSmaller: boolean
  measure: Measure
  signal: AbortSignal | undefined
  /** `own` is the passage of the subject, and `other` that of the other side. */
  found: (own: Passage, other: Passage, match: Match) => void
  /** Gets each row of the larger side, once its words have been looked for. */
  afterwards?: (item: Item) => Promise<void>
}

interface IndexedSide {
  index: TextIndex
  /** Its passages, less any template. */
  content: Passage[]
  /** The passages that hold a template, uncut. */
  framed: Passage[]
  templates: Templates
  rows: number
}

/** A shorter instruction than a run still has to be set aside: with a few words beside it, it would make one. */
const FEWEST_TEMPLATE_WORDS = 6
const LEAST_BATCH = 1_000_000

/** Indexes the smaller side, which has been read, and streams the larger past it. */
export async function findSharedText(comparison: Comparison): Promise<TemplateCount> {
  const { smaller, larger, subjectIsSmaller, measure, signal, found, afterwards } = comparison
  const words = new Words(measure.unit)
  const { index, content, framed, templates, rows } = await indexSide(comparison, words)
  const inLarger = new Tally()
  const report = (indexedIsSubject: boolean) => (match: Match) =>
    indexedIsSubject ? found(match.indexed, match.scanned, match) : found(match.scanned, match.indexed, match)
  const [forward, backward] = [report(subjectIsSmaller), report(!subjectIsSmaller)]

  // The larger side's short texts may be inside the smaller side's. They are looked for in batches of about its size,
  // which keeps the time linear and the memory bounded.
  let batch = new TextIndex(measure, !subjectIsSmaller)
  let batched = 0
  async function searchBatch(): Promise<void> {
    for (const passage of batched > 0 ? content : []) {
      await letTimersRun(signal)
      batch.findInside(passage, words.read(passage.text), backward)
    }
    // What is a whole question on the larger side is no template, however often the smaller side quotes it.
    for (const passage of batched > 0 ? framed : []) {
      await letTimersRun(signal)
      batch.findInside(passage, words.read(passage.text), (match) => {
        if (match.indexed.role === 'whole' || match.indexed.role === 'prompt') backward(match)
      })
    }
    batch = new TextIndex(measure, !subjectIsSmaller)
    batched = 0
  }

  function scan(item: Item): void {
    const framedToo = rows > 0 && item.passages.find((passage) => templates.strip(passage) !== undefined)
    if (framedToo) inLarger.add(item.location, () => ({ evidence: { text: quote(framedToo.text) } }))
    const whole = joined(item)
    if (whole) index.findWhole(whole, words.read(whole.text), forward)
    for (const passage of item.passages) {
      words.read(passage.text)
      index.findWhole(passage, words, forward)
      index.findInside(passage, words, forward)
      index.findRuns(passage, words, forward)
      if (!batch.fitsInside(passage, words)) continue
      batch.addInside(passage, words)
      batched += passage.text.length
    }
  }

  do {
    for (const item of larger.waiting.splice(0)) {
      if (item.index % 16 === 0) await letTimersRun(signal)
      scan(item)
      if (afterwards) await afterwards(item)
      if (batched > Math.max(LEAST_BATCH, smaller.size)) await searchBatch()
    }
  } while (await larger.advance())
  await searchBatch()
  return { rows, least: templates.least, inLarger }
}

async function indexSide(
  { smaller, subjectIsSmaller, measure, signal }: Comparison,
  words: Words,
): Promise<IndexedSide> {
  const templates = new Templates(words, Math.min(measure.run, FEWEST_TEMPLATE_WORDS * wordSize(measure.unit)))
  await templates.learn(smaller.waiting, signal)
  const index = new TextIndex(measure, subjectIsSmaller)
  const content: Passage[] = []
  const framed: Passage[] = []
  let rows = 0
  for (const item of smaller.waiting) {
    await letTimersRun(signal)
    const whole = joined(item)
    if (whole) index.addWhole(whole, words.read(whole.text))
    let hasTemplate = false
    for (const passage of item.passages) {
      const rest = templates.strip(passage)
      hasTemplate ||= rest !== undefined
      if (rest && (rest.length > 0 || passage.role === 'whole')) {
        index.addWhole(passage, words.read(passage.text))
        framed.push(passage)
      }
      const role = passage.role === 'answer' ? 'answer' : 'other'
      for (const part of rest?.map((text): Passage => ({ item, text, role })) ?? [passage]) {
        index.addWhole(part, words.read(part.text))
        index.addInside(part, words)
        index.addRuns(part, words)
        content.push(part)
      }
    }
    if (hasTemplate) rows++
  }
  return { index, content, framed, templates, rows }
}
