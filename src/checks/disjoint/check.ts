import type { RunContext } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import type { Stretch } from '../../core/location.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { checkOptions, either, is, oneOf, rule, wholeFrom } from '../../core/options.js'
import { eachPlace, Places } from '../../core/places.js'
import { finding, MAX_CASES, type Advice, type Found, type Summary } from '../../core/report.js'
import { isRecord } from '../../core/values.js'
import { GROUP_RULES, Groups, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import type { Check } from '../check.js'
import { BY_RULE, type By } from '../common/compared-part.js'
import { Numbers } from '../common/tables.js'
import { WORD } from '../common/words.js'
import { describeOverlap, type Overlap } from './shared-case.js'
import { findSharedText } from './shared-text.js'
import { readInStep, Side } from './sides.js'

export interface ByEachSide {
  subject?: By
  other?: By
}

export interface DisjointOptions extends GroupOptions {
  /** What to compare: a column, a list of columns or a function of the row, for both sides or for each. */
  by?: By | ByEachSide
  /** How long a shared run must be. Default: 13 words, or 50 with `unit: 'character'`. */
  ngram?: number
  /** What `ngram` counts. Default: words, and as many characters as make a word in scripts without spaces. */
  unit?: 'word' | 'character'
}

type Code = 'contamination' | 'short-overlap'

const ADVICE: Record<Code, Advice & { what: string }> = {
  contamination: {
    what: 'with text that the other side has too',
    cause:
      'The split was made before duplicates were removed, or both sides draw on one source. Scores on such rows measure memory.',
    fix: 'Remove these rows from the training side. If the shared text is only an instruction, name the content in by.',
  },
  'short-overlap': {
    what: 'of under 5 words that the other side has too',
    cause: 'Headings, names and stock phrases occur in any two corpora.',
    fix: "If that is what they are, allow: ['short-overlap'].",
  },
}

export const toBeDisjointFrom: Check<[other: unknown], DisjointOptions> = {
  name: 'toBeDisjointFrom',
  subject: 'rows',
  parameters: { other: is.checkedLater },
  options: {
    by: either(BY_RULE, rule('{ subject, other }', isRecord)),
    ngram: wholeFrom(1),
    unit: oneOf('word', 'character'),
    ...GROUP_RULES,
  },
  plan({ name, subject, options, context }, other) {
    if (isRecord(options.by))
      checkOptions(`${name}, in by`, options.by as ByEachSide, { subject: BY_RULE, other: BY_RULE })
    return checkDisjoint({ subject: rowsOf(name, subject), other: rowsOf(name, other) }, options, context)
  },
}

async function checkDisjoint(
  feeds: { subject: Feed<unknown>; other: Feed<unknown> },
  { by, unit, ngram = unit === 'character' ? 50 : 13, groupBy }: DisjointOptions,
  context: RunContext,
): Promise<Summary> {
  const byIsShared = !isRecord(by)
  const each: ByEachSide = byIsShared ? { subject: by as By, other: by as By } : by
  const groups = new Groups(groupBy)
  const subject = new Side({ feed: feeds.subject, by: each.subject, byIsShared }, context, groups)
  const other = new Side({ feed: feeds.other, by: each.other, byIsShared }, context)
  const overlaps = new Overlaps(groups)
  const notes: string[] = []
  let doubts: Found[] = []
  try {
    const [smaller, larger] = await readInStep(subject, other)
    if (byIsShared && by !== undefined && typeof by !== 'function' && subject.unit !== 'row' && other.unit !== 'row')
      throw new UsageError(
        'toBeDisjointFrom: by names a column, but both sides are text. Leave it out, or use dataset().',
      )
    const templates = await findSharedText({
      smaller,
      larger,
      subjectIsSmaller: smaller === subject,
      measure: { unit, run: ngram * WORD },
      signal: context.signal,
      found: (own, theirs, match) => overlaps.add({ own, other: theirs, match }),
    })
    const { inLarger } = templates
    if (inLarger.count < Math.min(100, larger.rows / 10)) {
      doubts = inLarger.findings('template-overlap', {
        summary: `text that was passed over as a template is in only ${figure(inLarger.count)} of the larger side's ${plural(larger.rows, larger.unit)}`,
        cause:
          'Many rows of the smaller side share it, as they would an instruction. But it may be a passage that several questions are about.',
        fix: 'Compare that passage by itself: name its column in by, or call the column context.',
      })
    }
    if (templates.rows > 0) {
      notes.push(
        `Text that ${plural(templates.least, smaller.unit)} or more of ${smaller === subject ? 'this' : 'the other'} side have was taken for a template, and passed over in ${figure(templates.rows)}.`,
      )
    }
  } finally {
    await Promise.all([subject.close(), other.close()])
  }

  for (const { leftOut, options, unit: noun } of [subject, other])
    if (leftOut > 0) notes.push(`Left out, for want of text: ${plural(leftOut, noun)} of ${options.feed.description}.`)
  const { counts, first } = overlaps
  const shared = counts.contamination + counts['short-overlap']
  const read = (side: Side): string => `${plural(side.rows, side.unit)} from ${side.options.feed.description}`
  return {
    checked: subject.rows,
    read: `${read(subject)}, against ${read(other)}`,
    expected: `no ${subject.unit} shares its text, or a run of ${plural(ngram, unit ?? 'word')}, with the other side`,
    measured: `shared text in ${figure(shared)} of ${plural(subject.rows, subject.unit)}${shared > 0 ? ` (${percent(shared / subject.rows)})` : ''}`,
    metrics: { contaminated: counts.contamination, shortOverlaps: counts['short-overlap'], otherRows: other.rows },
    findings: (['contamination', 'short-overlap'] as const)
      .filter((code) => counts[code] > 0)
      .map((code) => {
        const { what, ...advice } = ADVICE[code]
        const cases = first[code].map((overlap) => describeOverlap(overlap, unit))
        return finding(code, {
          count: counts[code],
          summary: `${plural(counts[code], subject.unit)} ${what}`,
          cases,
          places: overlaps.placesOf(code),
          ...advice,
        })
      })
      .concat(doubts),
    groups: groups.finish(),
    notes,
  }
}

/** Counts each row of the subject once, under its worst code, and keeps the first few in the subject's order. */
class Overlaps {
  readonly counts: Record<Code, number> = { contamination: 0, 'short-overlap': 0 }
  readonly first: Record<Code, Overlap[]> = { contamination: [], 'short-overlap': [] }

  private readonly places = { contamination: new Places(), 'short-overlap': new Places() }
  /** The indexes of the rows with a short overlap, in the order of their places; and those of them that have more. */
  private readonly short = { indexes: new Numbers(), count: 0, worse: new Set<number>() }

  constructor(private readonly groups: Groups) {}

  placesOf(code: Code): Stretch[] {
    const { stretches } = this.places[code]
    if (code === 'contamination') return stretches
    const left = new Places()
    let at = 0
    for (const place of eachPlace(stretches)) if (!this.short.worse.has(this.short.indexes.get(at++))) left.add(place)
    return left.stretches
  }

  add(overlap: Overlap): void {
    const { item } = overlap.own
    const code = overlap.match.kind === 'short' ? 'short-overlap' : 'contamination'
    if (item.code === code || item.code === 'contamination') return
    this.places[code].add(item.location)
    if (code === 'short-overlap') this.short.indexes.set(this.short.count++, item.index)
    if (item.code) {
      this.short.worse.add(item.index)
      this.count(item.code, item.group, -1)
      this.first[item.code] = this.first[item.code].filter(({ own }) => own.item !== item)
    }
    item.code = code
    this.count(code, item.group, 1)
    this.first[code] = [...this.first[code], overlap]
      .sort((a, b) => a.own.item.index - b.own.item.index)
      .slice(0, MAX_CASES)
  }

  private count(code: Code, group: string | undefined, amount: number): void {
    this.counts[code] += amount
    this.groups.count(group, code, amount)
  }
}
