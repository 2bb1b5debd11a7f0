import type { Span } from '../../batches/padding.js'
import { leastInTemplate } from '../common/templates.js'
import type { TokenIndex } from './token-index.js'

export const [HARMLESS, DOUBTFUL, LEAKED] = [0, 1, 2]

/** A phrase in so many places of the two sides together may be boilerplate. */
const COMMON_FROM = 5
/** One of several system prompts may be in less than a tenth of the rows, but both sides repeat it. */
const IN_BOTH = { smaller: 2, larger: 10 }

/** Which tokens of the smaller side are in no phrase of some kind. */
class Outside {
  private readonly before: Int32Array

  constructor({ phrases, stream }: TokenIndex, isOfKind: (phrase: number) => boolean) {
    this.before = new Int32Array(stream.ids.length + 1)
    for (let at = 0, free = 0; at < stream.ids.length; at++) {
      const phrase = phrases.firstOf[at]!
      if (phrase !== -1 && isOfKind(phrase)) free = at + phrases.length
      this.before[at + 1] = this.before[at]! + Number(at >= free)
    }
  }

  count(from: number, to: number): number {
    return this.before[to]! - this.before[from]!
  }
}

/** Tells, when both sides are read, what it means that the larger has a run of the smaller. */
export class RunVerdicts {
  /** By the position at which the run starts. */
  readonly at: Uint8Array
  /** How many tokens of the smaller side are in a template. */
  readonly inTemplates: number
  private readonly untemplated: Outside
  private readonly unrepeated: Outside
  private readonly rare: Outside

  constructor(
    private readonly index: TokenIndex,
    documents: { smaller: number; larger: number },
  ) {
    const { stream, phrases, runs } = index
    const { inSmaller, inLarger } = phrases
    const [least, leastInSmaller] = [leastInTemplate(documents.larger), leastInTemplate(documents.smaller)]
    const isTemplate = (phrase: number): boolean =>
      inLarger[phrase]! >= (inSmaller[phrase]! >= IN_BOTH.smaller ? Math.min(least, IN_BOTH.larger) : least)
    const isRepeated = (phrase: number): boolean => inSmaller[phrase]! >= leastInSmaller
    this.untemplated = new Outside(index, isTemplate)
    this.unrepeated = new Outside(index, (phrase) => inSmaller[phrase]! >= IN_BOTH.smaller)
    this.rare = new Outside(
      index,
      (phrase) => isTemplate(phrase) || isRepeated(phrase) || inSmaller[phrase]! + inLarger[phrase]! >= COMMON_FROM,
    )
    this.inTemplates = stream.ids.length - this.untemplated.count(0, stream.ids.length)
    this.at = new Uint8Array(stream.ids.length)

    for (const span of stream.isCut ? [[0, stream.ids.length] as Span] : stream.documents) {
      for (let from = span[0]; from + runs.length <= span[1]; from++)
        if (this.timesFound(from) > 0) this.at[from] = this.judge(from, span)
    }
    for (const document of stream.documents) this.mark(this.rarestIfAllFound(document), LEAKED)
    if (stream.isCut) this.judgeWindows()
  }

  /** Where a run has its first token that says something: past any template, and the full stop of the document before. */
  startOfContent(from: number): number {
    const { runs, stream, delimiters } = this.index
    const outside = this.at[from] === LEAKED ? this.rare : this.untemplated
    const start =
      from + 1 + stream.ids.subarray(from, from + runs.length / 10).findLastIndex((id) => delimiters.has(id))
    for (let at = start; at < from + runs.length; at++) if (outside.count(at, at + 1) > 0) return at
    return start
  }

  /** A template and the few words that follow it by chance make a run too, so most of one must be rare. */
  private judge(from: number, document: Span): number {
    const { untemplated, unrepeated, index } = this
    const { length } = index.runs
    const to = from + length
    const [rare, content] = [this.rare.count(from, to), untemplated.count(from, to)]
    const isFramed = [from, to - 1].every((at) =>
      [untemplated, unrepeated].some((each) => each.count(at, at + 1) === 0),
    )
    const isAllContent = isFramed || content === untemplated.count(...document)
    const verdict = rare >= length / (isAllContent ? 4 : 2) ? LEAKED : content >= length / 2 ? DOUBTFUL : HARMLESS
    return verdict !== HARMLESS && index.stream.isVaried(from, to) ? verdict : HARMLESS
  }

  /** A window may lie inside boilerplate. But not all, as where windows of one text overlap many times. */
  private judgeWindows(): void {
    const { stream, runs } = this.index
    const windows = stream.spans.filter(([from, to]) => to - from >= runs.length)
    const found = windows.filter((span) => this.rarestIfAllFound(span).length > 0)
    for (const span of found) {
      if (found.length >= 0.99 * windows.length) this.mark(this.rarestIfAllFound(span), LEAKED)
      else if (this.unrepeated.count(...span) >= runs.length / 4) this.mark(this.rarestIfAllFound(span), DOUBTFUL)
    }
  }

  /** If the larger side has every run of a span, those that it has least often: the others may be a template. */
  private rarestIfAllFound([from, to]: Span): number[] {
    let [rarest, least]: [number[], number] = [[], Infinity]
    for (let at = from; at + this.index.runs.length <= to; at++) {
      const times = this.timesFound(at)
      if (times === 0) return []
      if (times < least) [rarest, least] = [[], times]
      if (times === least) rarest.push(at)
    }
    return rarest.length > 0 && this.index.stream.isVaried(from, to) ? rarest : []
  }

  private mark(positions: number[], verdict: number): void {
    for (const at of positions) this.at[at] = Math.max(this.at[at]!, verdict)
  }

  private timesFound(from: number): number {
    const { firstOf, inLarger } = this.index.runs
    return inLarger[firstOf[from]!]!
  }
}
