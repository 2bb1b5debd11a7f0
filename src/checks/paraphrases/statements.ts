import { onBoundary } from '../../core/quote.js'
import { askedIn, type Item, type Passage } from '../common/passages.js'
import { Templates } from '../common/templates.js'
import { WORD, Words } from '../common/words.js'

/** A text to embed: what a row asks or says, or a part of that. */
export interface Statement {
  item: Item
  text: string
  /** It is cut from a longer text. */
  isPart: boolean
  /** A later turn, or one line of several. Any two sets have "Can you tell me more about that?". */
  isAside: boolean
  isQuestion: boolean
  /** The passage that it asks about, if the row has one. */
  context: string
}

/** In characters: about the 200 tokens that small sentence models are trained on. */
export const LONGEST = 800
/** In words. Shorter texts are headings and stock phrases. */
const FEWEST = { prompt: 4, text: 5, question: 6, part: 8 }
const ENDS_AS_QUESTION = /[?？؟]$/
const MOST_COPIES = 4
const TEMPLATE_WORDS = 6
/** Templates are learnt from so many rows at a time. */
export const ROWS_AT_ONCE = 2000

/** Finds what rows state, less the templates around it. */
export class Statements {
  private readonly words = new Words()
  /** Those of the first rows that it read, of the latest, and of those before them. */
  private templates: Templates[] = []

  constructor(private readonly signal: AbortSignal | undefined) {}

  async learn(items: readonly Item[]): Promise<void> {
    // What just two rows share is what is being looked for.
    if (items.length < 3) return
    const learnt = new Templates(this.words, TEMPLATE_WORDS * WORD)
    await learnt.learn(items, this.signal)
    this.templates = [...new Set([...this.templates.slice(0, 1), ...this.templates.slice(-1), learnt])]
  }

  /** What the row asks first and each later question: of a long text each part, and of a short one its questions too. */
  all(item: Item): Statement[] {
    const { main, contexts, followUps } = divide(item)
    const context = contexts.map(({ text }) => text).join('\n')
    return [main, ...followUps.map((passage) => [passage])].flatMap((passages) => {
      const content = this.contentOf(passages)
      const parts = cut(content)
      const [isPart, isAside] = [parts.length > 1, passages !== main]
      const lines = isPart ? [] : content.split('\n').map((line) => line.trim())
      const questions = lines.length > 1 ? lines.filter((line) => ENDS_AS_QUESTION.test(line)) : []
      const state = (text: string, how: Pick<Statement, 'isPart' | 'isAside'>): Statement[] => {
        const fewest = !how.isPart && !how.isAside ? fewestFor(passages) : asks(text) ? FEWEST.question : FEWEST.part
        const isQuestion = asks(text) || (!how.isPart && isPrompt(passages))
        return this.hasWords(text, fewest) ? [{ item, text, context, isQuestion, ...how }] : []
      }
      return [
        ...parts.flatMap((text) => state(text, { isPart, isAside })),
        ...questions.flatMap((text) => state(text, { isPart: true, isAside: true })),
      ]
    })
  }

  /** All that the row asks first, and the rest: its passages and later turns. */
  whole(item: Item): { content: string; isQuestion: boolean; rest: string } | undefined {
    const { main, contexts, followUps } = divide(item)
    const content = this.contentOf(main)
    if (!this.hasWords(content.slice(0, LONGEST), fewestFor(main))) return undefined
    return { content, isQuestion: asks(content) || isPrompt(main), rest: this.contentOf([...contexts, ...followUps]) }
  }

  private contentOf(passages: Passage[]): string {
    const stripped = this.templates.reduce(
      (left, templates) =>
        left.flatMap(
          (passage) =>
            templates.strip(passage)?.map((text) => ({ ...passage, text: asWritten(text, passage.text) })) ?? passage,
        ),
      passages,
    )
    return withoutCopies(stripped.map(({ text }) => text.trim())).join('\n')
  }

  private hasWords(text: string, fewest: number): boolean {
    const words = this.words.read(text)
    return words.size >= fewest * WORD && words.isVaried(0, words.count) && /\p{L}{2}/u.test(text)
  }
}

/** A row may have its question twice, bare and inside a prompt. The bare one stays. */
function withoutCopies(texts: string[]): string[] {
  const different = [...new Set(texts)].filter(Boolean)
  if (different.length > MOST_COPIES) return different
  const wraps = (text: string, inner: string): boolean =>
    inner !== text && inner.length > text.length / 2 && text.includes(inner)
  return different.filter((text) => !different.some((inner) => wraps(text, inner)))
}

function fewestFor(passages: Passage[]): number {
  return isPrompt(passages) ? FEWEST.prompt : FEWEST.text
}

function isPrompt(passages: Passage[]): boolean {
  return passages.some(({ role }) => role === 'prompt')
}

/** Queries to a search engine have no question mark, and a long paragraph may end in one by chance. */
function asks(text: string): boolean {
  if (text.length > LONGEST / 2) return false
  return ENDS_AS_QUESTION.test(text) || /^(who|what|when|where|which|why|how)\b[^.,;!]*$/i.test(text)
}

/** Templates give folded text. Where folding changed only the case, this is the same stretch as it was written. */
function asWritten(stretch: string, text: string): string {
  const lower = text.toLowerCase()
  const at = lower.length === text.length && text.length <= 4 * LONGEST ? lower.indexOf(stretch) : -1
  return at === -1 ? stretch : text.slice(at, at + stretch.length)
}

function divide(item: Item): Record<'main' | 'contexts' | 'followUps', Passage[]> {
  const asked = askedIn(item)
  const followUps = asked.filter(({ isFollowUp }) => isFollowUp)
  const contexts = asked.filter(({ role }) => role === 'context')
  const main = asked.filter(({ role, isFollowUp }) => role !== 'context' && !isFollowUp)
  return main.length > 0 ? { main, contexts, followUps } : { main: contexts, contexts: [], followUps }
}

/** A long text by its paragraphs, and a long paragraph by its sentences. Lines that were only wrapped stay together. */
function cut(text: string): string[] {
  if (text.length <= LONGEST) return [text]
  return text.split(/\n\r?\n|(?<=[.?!:"”。？！]\r?)\n/).flatMap((paragraph) => {
    const parts: string[] = []
    for (let start = 0; start < paragraph.length;) {
      let part = paragraph.slice(start, onBoundary(paragraph, start + LONGEST))
      if (start + part.length < paragraph.length)
        part = /^.{200,}(?:[.?!]\s|[。？！])/s.exec(part)?.[0] ?? /^.{200,}\s/s.exec(part)?.[0] ?? part
      parts.push(part.trim())
      start += part.length
    }
    return parts
  })
}
