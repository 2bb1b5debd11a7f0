import { documentSpans } from '../../batches/documents.js'
import { InputError } from '../../core/errors.js'
import { firstDifference } from '../../core/text.js'
import type { Part, TrainOn } from '../../formats/example.js'
import type { ChatTemplate } from '../../templates/jinja/index.js'
import { learnToolTurns, learnTurns } from '../../templates/turns.js'
import type { Pieces } from '../../tokenizers/pieces.js'
import type { Sequence } from '../common/sequences.js'

/** Text as its bytes, one to a character, without whitespace: tokenizers add and drop that around markers. */
function compact(text: string | Buffer = ''): string {
  return Buffer.from(text)
    .toString('latin1')
    .replace(/[\t-\r ]+/g, '')
}

const sharedStart = (a: string, b: string): string => a.slice(0, firstDifference(a, b)[0])
const MARKER = /<[^<>]+>|\[[^[\]]+\]/g
/** Anything shorter, such as the bracket before a tool's result, also occurs in answers. */
const SHORTEST_MARKER = 3
/** In tokens: more than the part of a template's start that is looked for can take. */
const LONGEST_HEAD = 100

/** Finds a chat template's turns in token ids, by what the template writes between messages. */
export class TurnFinder {
  /** What starts an assistant turn, and what may follow it as markup: a channel, an empty reasoning block. */
  private readonly open: string
  private readonly leads: string[]
  /** What starts one after a tool's result, where that is something else. */
  private readonly reopen: string | undefined
  /** Where a result stands inside the assistant's own turn: the end of the call, past which nothing can be told. */
  private readonly inlineCall: string | undefined
  /** What ends one. If the last turn ends with nothing, these only start the next turn, and are no stop tokens. */
  private readonly closers: string[]
  private readonly closes: boolean
  /** What stands before and after the content of other turns. */
  private readonly heads: string[]
  private readonly before: string[]
  private readonly userClose: string
  private readonly spelled = new Map<number, string>()

  constructor(
    template: ChatTemplate,
    private readonly pieces: Pieces,
    stopTexts: string[],
  ) {
    const turns = learnTurns(template)
    const [firstOpen, lastOpen] = [compact(turns.beforeFirstAnswer), compact(turns.beforeLastAnswer)]
    const common = sharedStart(firstOpen, lastOpen)
    if (!turns.isPlain || common === '') {
      throw new InputError(
        'The chat template does not render a plain conversation with a marker before each answer, so its turns cannot be found.',
        {
          fix: 'Check it with toHaveSoundChatTemplate.',
        },
      )
    }
    const userClose = sharedStart(compact(turns.afterQuestion), common).replace(/<[^>]*$/, '')
    this.userClose = userClose === common ? '' : userClose
    const leads = [firstOpen, lastOpen, compact(turns.withGenerationPrompt)].map((gap) =>
      gap.slice(this.userClose.length),
    )
    this.open = sharedStart(common.slice(this.userClose.length), leads[2] || common)
    this.open ||= common.slice(this.userClose.length)
    this.leads = leads.map((lead) => lead.slice(this.open.length))

    const tools = learnToolTurns(template)
    const firstMarker = (gap: string): string => (gap.search(MARKER) === 0 ? gap.match(MARKER)![0] : gap)
    const afterCall = compact(tools.call).match(MARKER)?.at(-1)
    const afterResult = tools.afterResult === undefined ? this.open : compact(tools.afterResult)
    if (!afterResult.includes(this.open)) {
      this.reopen = afterResult.match(MARKER)?.at(-1)
      this.inlineCall = this.reopen ? undefined : afterCall
    }
    const [between, tail] = [compact(turns.betweenRounds), compact(turns.end)]
    this.closes = tail !== ''
    // Without a closing marker, a call ends where its result's turn begins.
    const endsCall = this.closes ? afterCall : compact(tools.beforeResult).slice(compact(tools.call).length)
    this.closers = [...[between, tail, endsCall ?? ''].map(firstMarker), ...stopTexts.map(compact)].filter(
      (closer) => closer.length >= SHORTEST_MARKER,
    )
    this.heads = [turns.start, turns.beforeSystem ?? turns.start].map(compact)
    this.before = [
      ...this.heads,
      ...[between, tail].map((gap) => (this.closes ? gap.slice(firstMarker(gap).length) : gap)),
    ]
  }

  /** Undefined if the row has no assistant turn. Its ids must be known to `pieces`. */
  find(sequence: Sequence, trainOn: TrainOn): Part[] | undefined {
    const parts = documentSpans(sequence).flatMap(([from, to]) => {
      const found = this.inDocument(sequence.ids, from, to)
      const last = found.findLastIndex(({ name }) => name === 'answer')
      return trainOn === 'last' || trainOn === 'completion'
        ? found.map((part, at) => ({ ...part, untrained: at < last }))
        : found
    })
    return parts.some(({ name }) => name === 'answer') ? parts : undefined
  }

  /** For each document of a row, whether it begins as a conversation does. */
  wholeStarts(sequence: Sequence): boolean[] {
    return documentSpans(sequence).map(([from, to]) => {
      const { text, owner } = this.spell(sequence.ids, from, Math.min(to, from + LONGEST_HEAD))
      return this.startsWhole(sequence.ids, text, owner)
    })
  }

  /** `owner` has, for each character of `text`, its token. */
  private spell(ids: number[], from: number, to: number): { text: string; owner: number[] } {
    let text = ''
    const owner: number[] = []
    for (let i = from; i < to; i++) {
      let piece = this.spelled.get(ids[i]!)
      if (piece === undefined) this.spelled.set(ids[i]!, (piece = compact(this.pieces.bytes(ids[i]!))))
      text += piece
      while (owner.length < text.length) owner.push(i)
    }
    return { text, owner }
  }

  private startsWhole(ids: number[], text: string, owner: number[]): boolean {
    return this.heads.some((head) => {
      const at = text.indexOf(head.slice(0, 40))
      return at !== -1 && owner.slice(0, at).every((token) => this.pieces.isSpecial(ids[token]!))
    })
  }

  private nextOpening(text: string, from: number): [index: number, opener: string] {
    const opened = text.indexOf(this.open, from)
    const { reopen } = this
    // Of several results in a row, the last one is followed by the answer.
    const closed = Math.min(
      ...this.closers.map((each) => text.indexOf(each, from)).filter((index) => index > from),
      text.length,
    )
    const reopened = reopen ? text.lastIndexOf(reopen, opened === -1 ? closed : Math.min(opened, closed)) : -1
    return reopened >= from ? [reopened, reopen!] : [opened, this.open]
  }

  private inDocument(ids: number[], from: number, to: number): Part[] {
    const { text, owner } = this.spell(ids, from, to)
    const parts: Part[] = []
    // A token that also holds a neighbour's characters belongs to neither.
    const add = (name: string, first: number, next: number): void => {
      if (next <= first) return
      const start = owner[first]! + (owner[first - 1] === owner[first] ? 1 : 0)
      parts.push({ name, start, end: Math.max(start, owner[next - 1]! + (owner[next] === owner[next - 1] ? 0 : 1)) })
    }
    const past = (at: number, markup: string[]): number =>
      at + Math.max(...markup.map((each) => sharedStart(text.slice(at, at + each.length), each).length))

    // A row that was cut from the middle of a conversation starts in a turn of unknown role.
    const startsWhole = this.startsWhole(ids, text, owner)
    for (let at = 0; at < text.length;) {
      const [opened, opener] = this.nextOpening(text, at)
      const until = opened === -1 ? text.length : opened
      const content = text.endsWith(this.userClose, until) ? until - this.userClose.length : until
      let said = past(at, this.before)
      while (said < content && this.pieces.isSpecial(ids[owner[said]!]!)) said++
      if (at > 0 || startsWhole) add('prompt', said, content)
      if (opened === -1) break

      const begins = opened + opener.length
      const [closed, closer] = this.closers
        .map((each) => [text.indexOf(each, begins), each] as const)
        .reduce((best, each) => (each[0] !== -1 && each[0] < best[0] ? each : best), [text.length, ''] as const)
      const answer = Math.min(past(begins, this.leads), closed)
      const called = this.inlineCall ? text.indexOf(this.inlineCall, answer) : -1
      if (answer < closed) add('answer', answer, called === -1 ? closed : Math.min(called, closed))
      else parts.push({ name: 'answer', start: owner[closed] ?? to, end: owner[closed] ?? to })
      at = this.closes ? closed + closer.length : closed
      add('stop', closed, at)
      if (this.closes && closer === '') parts.push({ name: 'unclosed', start: to, end: to })
    }
    return parts
  }
}
