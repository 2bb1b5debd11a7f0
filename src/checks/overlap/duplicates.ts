import { breathe, type RunContext } from '../../core/context.js'
import { InputError } from '../../core/errors.js'
import { readForCheck, type Entry, type Feed } from '../../core/feed.js'
import { formatLocation } from '../../core/location.js'
import { figure, figureBeside, percent, plural } from '../../core/numbers.js'
import { quoteSome } from '../../core/quote.js'
import { createReport, Tally, type Case, type CheckReport, type Finding } from '../../core/report.js'
import { RowFaults } from '../../core/row-faults.js'
import { countText } from '../../core/text.js'
import { Groups, type GroupOptions } from '../../sources/groups.js'
import { Examples, stringsIn, type By } from './examples.js'
import { excerptOf } from './excerpt.js'
import { ValueHash } from './hash.js'
import { NearDuplicates } from './near.js'
import { HashTable, Locations, Numbers } from './tables.js'

export interface DuplicateOptions extends GroupOptions {
  /** What to compare: a column, a list of columns or a function of the row. Default: all but ids, addresses and dates. */
  by?: By
  /** Also find rows that are at least this alike, from 0.3 to 1. It reads the rows twice. */
  similarity?: number
  /** A repeat with less text than this is only a warning. Default: 100 in a corpus, and otherwise 0. */
  minCharacters?: number
}

const SHORT = 100

type Code = 'duplicate' | 'near-duplicate' | 'short-duplicate'

export async function checkDuplicates(
  feed: Feed<unknown>,
  options: DuplicateOptions,
  context: RunContext,
): Promise<CheckReport> {
  const search = new Search(feed, options)
  await search.findExact(context)
  await search.findNear(context)
  return search.report()
}

class Search {
  private readonly tallies = { duplicate: new Tally(), 'near-duplicate': new Tally(), 'short-duplicate': new Tally() }
  private readonly hashes = new ValueHash()
  private readonly locations = new Locations()
  // A part of each row's hash, to tell whether the second reading gives the same rows.
  private readonly marks = new Numbers()
  private readonly examples: Examples
  private readonly groups: Groups
  private readonly near: NearDuplicates | undefined
  private unit = 'document'
  private leftOut = 0

  constructor(
    private readonly feed: Feed<unknown>,
    private readonly options: DuplicateOptions,
  ) {
    this.examples = new Examples(options.by)
    this.groups = new Groups(options.groupBy)
    this.near = options.similarity === undefined ? undefined : new NearDuplicates(options.similarity)
  }

  async findExact(context: RunContext): Promise<void> {
    const { examples, locations, near } = this
    const seen = new HashTable()
    let hasText = false
    for await (const chunk of readForCheck(this.feed, 'row', examples.reading(context))) {
      for (const entry of chunk) {
        if (typeof entry.value !== 'string') this.unit = 'row'
        const row = locations.add(entry.location)
        const group = this.groups.add(entry)
        const example = examples.of(entry)
        if (example === null) {
          this.leftOut++
          continue
        }
        const hash = this.hashes.of(example)
        const first = seen.add(hash, row)
        if (first !== row) {
          this.count('duplicate', entry, example, group, () => ({
            location: entry.location,
            note: `the same as ${formatLocation(locations.get(first))}`,
            evidence: { both: excerptOf(example) },
          }))
        } else if (near) {
          this.marks.set(row, hash.a)
          hasText = near.add(row, example) || hasText
          if (row % 16 === 0) await breathe(context.signal)
        }
      }
    }
    const { description } = this.feed
    if (this.leftOut === locations.count)
      throw new InputError(`There is nothing to compare: every row of ${description} gives null.`, {
        fix: 'Check the option by.',
      })
    if (near && !hasText)
      throw new InputError(`similarity compares text, but no row of ${description} gives any.`, {
        fix: 'Name a column of text in by, or leave similarity out.',
      })
  }

  async findNear(context: RunContext): Promise<void> {
    const { examples, locations, near } = this
    if (!near) return
    await near.sort(context.signal)
    context.progress.stage = 'confirming near duplicates'
    const names = new Groups(this.options.groupBy)
    // The first reading has reported the rows that the reader skips.
    const again = examples.reading({ ...context, faults: new RowFaults() })
    let row = 0
    // Without candidates too, so that a source which cannot be read again is refused whatever it holds.
    for await (const chunk of readForCheck(this.feed, 'row', again)) {
      for (const entry of chunk) {
        if (++row > near.lastCandidate) return
        if (!near.isCandidate(row)) continue
        await breathe(context.signal)
        const example = examples.of(entry)
        if (this.hashes.of(example).a >>> 0 !== this.marks.get(row)) throw this.changed()
        const excerpt = excerptOf(example)
        const match = near.confirm(row, example, excerpt)
        if (!match) continue
        this.count('near-duplicate', entry, example, names.add(entry), () => ({
          location: entry.location,
          note: `similarity ${figureBeside(match.similarity, 1)} with ${formatLocation(locations.get(match.row))}`,
          evidence: { this: excerpt, earlier: match.excerpt },
        }))
      }
    }
    if (row < near.lastCandidate) throw this.changed()
  }

  report(): CheckReport {
    const { tallies, unit, leftOut } = this
    const { similarity } = this.options
    const checked = this.locations.count
    const repeats = Object.values(tallies).reduce((sum, { count }) => sum + count, 0)
    const ids = this.examples.ids.size > 0 && quoteSome([...this.examples.ids], 12)
    return createReport({
      check: 'toHaveNoDuplicates',
      checked,
      read: `${plural(checked, unit)} from ${this.feed.description}`,
      expected: `no ${unit} repeats${similarity === undefined ? '' : `, or has a similarity of ${similarity} or more with another`}`,
      measured: `${plural(repeats, 'repeat')} in ${plural(checked, unit)}${repeats > 0 ? ` (${percent(repeats / checked)})` : ''}`,
      metrics: {
        duplicates: tallies.duplicate.count,
        nearDuplicates: tallies['near-duplicate'].count,
        shortDuplicates: tallies['short-duplicate'].count,
      },
      findings: this.findings(),
      groups: this.groups.finish(),
      notes: [
        ...(ids ? [`Rows were compared without ${ids}. To compare those too, list the columns in by.`] : []),
        ...(leftOut > 0 ? [`Left out, as null: ${plural(leftOut, unit)}.`] : []),
      ],
    })
  }

  private findings(): Finding[] {
    const { tallies, unit } = this
    const some = (code: Code): string => plural(tallies[code].count, unit)
    return [
      ...tallies.duplicate.findings('duplicate', {
        summary: `${some('duplicate')} the same as an earlier one`,
        cause: 'A source was added twice, shards overlap, or a join multiplied rows. A model memorises what repeats.',
        fix: 'Keep the first of each. If some are repeated on purpose, give their share: tolerate: { duplicate: 0.01 }.',
      }),
      ...tallies['near-duplicate'].findings('near-duplicate', {
        summary: `${some('near-duplicate')} nearly the same as an earlier one`,
        cause: 'One text was collected twice, with small edits or other formatting, or was filled in from a template.',
        fix: 'Keep one of each. If these are different examples, raise similarity.',
      }),
      ...tallies['short-duplicate'].findings('short-duplicate', {
        summary: `${some('short-duplicate')} of under ${figure(this.options.minCharacters ?? SHORT)} characters, seen before`,
        cause: 'Headings, names and stock phrases repeat in sound text, above all when it is read line by line.',
        fix: "If that is what they are, allow: ['short-duplicate']. To make them errors, set minCharacters: 0.",
      }),
    ]
  }

  private count(
    code: Code,
    entry: Entry<unknown>,
    example: unknown,
    group: string | undefined,
    show: () => Case,
  ): void {
    const least = this.options.minCharacters ?? (typeof entry.value === 'string' ? SHORT : 0)
    if (least > 0 && countText(stringsIn(example).join('')).characters < least) code = 'short-duplicate'
    this.tallies[code].add(show)
    this.groups.count(group, code)
  }

  private changed(): InputError {
    return new InputError(
      `similarity reads the rows twice, but ${this.feed.description} gave others the second time.`,
      {
        fix: 'Give a source that yields the same rows in the same order each time: seed any shuffle, or write them to a file.',
      },
    )
  }
}
