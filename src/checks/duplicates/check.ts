import { letTimersRun, withColumns } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError, UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { Faults, type RowFault } from '../../core/faults.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { formatLocation } from '../../core/location.js'
import { figure, figureBeside, percent, plural } from '../../core/numbers.js'
import { rule, wholeFrom } from '../../core/options.js'
import { quote, quoteSome } from '../../core/quote.js'
import { countCharacters } from '../../core/text.js'
import { hasMethod } from '../../core/values.js'
import { GROUP_RULES, Groups, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import { addUp, createFold, type Call, type Check, type Plan, type Read } from '../check.js'
import { BY_RULE, ComparedPart, stringsIn, type By } from '../common/compared-part.js'
import { excerptOf } from '../common/excerpt.js'
import { ValueHash } from '../common/hash.js'
import { textsOf } from '../common/passages.js'
import { hashIn, HashTable, Locations, Numbers } from '../common/tables.js'
import { EMBEDDINGS_RULE, NeighborSearch, type Embeddings } from '../paraphrases/search.js'
import { NearDuplicates } from './near.js'
import { Paraphrases } from './paraphrased.js'

export interface DuplicateOptions extends GroupOptions, ExecutorOptions {
  /** What to compare: a column, a list of columns or a function of the row. Default: all but ids, addresses and dates. */
  by?: By
  /** Also find rows that are at least this alike, from 0.3 to 1. It reads the rows twice. */
  similarity?: number
  /** A repeat with less text than this is only a warning. Default: 100 in a corpus, and otherwise 0. */
  minCharacters?: number
  /** A sentence model for transformers.js, such as `Xenova/all-MiniLM-L6-v2`, to find paraphrases too. */
  embeddings?: Embeddings
}

const SHORT = 100

const DUPLICATE: RowFault = {
  code: 'duplicate',
  what: 'the same as an earlier one',
  cause: 'A source was added twice, shards overlap, or a join multiplied rows. A model memorises what repeats.',
  fix: 'Keep the first of each. If some are repeated on purpose, give their share: tolerate: { duplicate: 0.01 }.',
}
const NEAR: RowFault = {
  code: 'near-duplicate',
  what: 'nearly the same as an earlier one',
  cause: 'One text was collected twice, with small edits or other formatting, or was filled in from a template.',
  fix: 'Keep one of each. If these are different examples, raise similarity.',
}
const PARAPHRASE: RowFault = {
  code: 'near-duplicate',
  what: 'the same as an earlier one, in other words',
  cause: 'A model rewrote examples or generated one idea twice, or several people asked the same.',
  fix: 'Keep one of each. If these are different examples, raise similarity in embeddings.',
}
const shorterThan = (characters: number): RowFault => ({
  code: 'short-duplicate',
  what: `of under ${figure(characters)} characters, seen before`,
  cause: 'Headings, names and stock phrases repeat in sound text, above all when it is read line by line.',
  fix: "If that is what they are, allow: ['short-duplicate']. To make them errors, set minCharacters: 0.",
})

export const toHaveNoDuplicates: Check<[], DuplicateOptions> = {
  name: 'toHaveNoDuplicates',
  subject: 'rows',
  options: {
    by: BY_RULE,
    similarity: rule('a number from 0.3 to 1', (value) => typeof value === 'number' && value >= 0.3 && value <= 1),
    minCharacters: wholeFrom(0),
    embeddings: EMBEDDINGS_RULE,
    ...GROUP_RULES,
    ...EXECUTOR_RULES,
  },
  plan: (call) => planOf(call, NEAR),
}

/** For those who did not ask for near duplicates: they are looked for, and are a warning. */
export const withNearAsWarning: typeof toHaveNoDuplicates = {
  ...toHaveNoDuplicates,
  plan: (call) =>
    planOf(call, { ...NEAR, severity: 'warning', fix: 'Keep one of each, unless they are different examples.' }),
}

async function planOf({ name, subject, options, context }: Call<DuplicateOptions>, nearFault: RowFault): Promise<Plan> {
  if (options.similarity !== undefined && hasMethod(subject, 'next')) {
    throw new UsageError(
      `${name}: similarity reads the rows twice, and an iterator can be read only once. Give a function that makes a new one: () => makeRows(), not makeRows().`,
    )
  }
  const feed = rowsOf(name, subject)
  const { similarity, minCharacters, embeddings } = options
  const search = embeddings === undefined ? undefined : new NeighborSearch(name, embeddings, context)
  await search?.start()
  const paraphrases = search && new Paraphrases(search, feed.description, context.signal)
  /** With `embeddings`: the rows that are near duplicates by their words, and so count already. */
  const alike = new Set<number>()
  const [part, hashes, short] = [new ComparedPart(options.by), new ValueHash(), shorterThan(minCharacters ?? SHORT)]
  const [firstRows, locations] = [new HashTable(), new Locations()]
  const near = similarity === undefined ? undefined : new NearDuplicates(similarity)
  /** A part of each row's hash, to tell whether the second reading gives the same rows. */
  const marks = new Numbers()
  function isShort({ value }: Entry<unknown>, example: unknown): boolean {
    const least = minCharacters ?? (typeof value === 'string' ? SHORT : 0)
    // No character takes more than two units.
    return (
      least > 0 &&
      countCharacters(
        stringsIn(example)
          .join('')
          .slice(0, 2 * least),
      ) < least
    )
  }

  async function confirmNear({ faults, groups }: Read): Promise<void> {
    if (!near) return
    await near.sort(context.signal)
    context.progress.stage = 'confirming near duplicates'
    const names = new Groups({ groupBy: options.groupBy })
    // The first reading has reported the rows that the reader skips.
    const again = withColumns({ ...context, faults: new Faults(), twins: undefined }, part.columns)
    let row = 0
    // Without candidates too, so that a source which cannot be read again is refused whatever it holds.
    for await (const chunk of readForCheck(feed, 'row', again)) {
      for (const entry of chunk) {
        if (++row > near.lastCandidate) return
        if (!near.isCandidate(row)) continue
        await letTimersRun(context.signal)
        const example = part.of(entry)
        if (hashes.of(example).a >>> 0 !== marks.get(row)) throw changed(feed)
        const excerpt = excerptOf(example)
        const matches = near.confirm(row, example, excerpt, { all: context.twins !== undefined })
        const [match] = matches
        if (!match) continue
        if (search) alike.add(row)
        const fault = isShort(entry, example) ? short : nearFault
        for (const each of matches) context.twins?.add(fault.code, entry.location, locations.get(each.row))
        groups.count(names.add(entry), fault.code)
        faults.add(fault, entry.location, () => ({
          note: `similarity ${figureBeside(match.similarity, 1)} with ${formatLocation(locations.get(match.row))}`,
          evidence: { this: excerpt, earlier: match.excerpt },
        }))
      }
    }
    if (row < near.lastCandidate) throw changed(feed)
  }

  async function addParaphrases({ faults, groups }: Read): Promise<void> {
    for await (const { later, earlier } of paraphrases?.find() ?? []) {
      const location = locations.get(later.row)
      for (const { row } of earlier) context.twins?.add(PARAPHRASE.code, location, locations.get(row))
      if (alike.has(later.row)) continue
      const { row, text, similarity: cosine } = earlier[0]!
      groups.count(later.group, PARAPHRASE.code)
      faults.add(PARAPHRASE, location, () => ({
        note: `a paraphrase of ${formatLocation(locations.get(row))}, with similarity ${figure(cosine)}`,
        evidence: { this: quote(later.text), earlier: quote(text) },
      }))
    }
  }

  return createFold({
    feed,
    columns: part.columns,
    faults: [DUPLICATE, nearFault, PARAPHRASE, short],
    close: search && (() => search.stop()),
    start: () => ({ hasRows: false, leftOut: 0, hasText: false, ids: new Set<string>() }),
    merge: near || search ? undefined : addUp,
    flush: ({ ids }) => void addUp(ids, part.ids),
    compare(key, location) {
      const row = locations.add(location)
      const first = firstRows.add(hashIn(key), row)
      return first === row ? undefined : { fault: key[3] ? short : DUPLICATE, earlier: locations.get(first) }
    },
    add(seen, entry, { compare, group }) {
      if (typeof entry.value !== 'string') seen.hasRows = true
      const example = part.of(entry)
      if (example === null) {
        // The second reading goes by the numbers of all rows.
        if (near) locations.add(entry.location)
        seen.leftOut++
        return
      }
      const { a, b, c } = hashes.of(example)
      const isRepeat = compare([a, b, c, Number(isShort(entry, example))], (earlier) => ({
        note: `the same as ${formatLocation(earlier)}`,
        evidence: { both: excerptOf(example) },
      }))
      if (isRepeat) return
      const row = locations.count
      const held = paraphrases?.add(row, group, textsOf(example, part.columns, part.by !== undefined))
      if (!near) return held
      marks.set(row, a)
      seen.hasText = near.add(row, example) || seen.hasText
      return held ?? (row % 16 === 0 ? letTimersRun(context.signal) : undefined)
    },
    async finish(seen, read) {
      const [{ hasRows, leftOut }, { checked, faults }] = [seen, read]
      const unit = hasRows ? 'row' : 'document'
      if (leftOut === checked)
        throw new InputError(`There is nothing to compare: every row of ${feed.description} gives null.`, {
          fix: 'Check the option by.',
        })
      if (near && !seen.hasText)
        throw new InputError(`similarity compares text, but no row of ${feed.description} gives any.`, {
          fix: 'Name a column of text in by, or leave similarity out.',
        })
      await confirmNear(read)
      await addParaphrases(read)
      const [duplicates, nearDuplicates, paraphrased, shortDuplicates] = [DUPLICATE, nearFault, PARAPHRASE, short].map(
        (each) => faults.tallyOf(each).count,
      )
      const repeats = duplicates! + nearDuplicates! + paraphrased! + shortDuplicates!
      const ids = seen.ids.size > 0 && quoteSome([...seen.ids], 12)
      return {
        read: `${plural(checked, unit)} from ${feed.description}`,
        expected: `no ${unit} repeats${search ? ', in these or other words' : ''}${similarity === undefined ? '' : `, or has a similarity of ${similarity} or more with another`}`,
        measured: `${plural(repeats, 'repeat')} in ${plural(checked, unit)}${repeats > 0 ? ` (${percent(repeats / checked)})` : ''}`,
        metrics: { duplicates, nearDuplicates, shortDuplicates, ...(search && { paraphrases: paraphrased }) },
        findings: faults.findings(unit),
        notes: [
          ...(search?.notes() ?? []),
          ...(ids ? [`Rows were compared without ${ids}. To compare those too, list the columns in by.`] : []),
          ...(leftOut > 0 ? [`Left out, as null: ${plural(leftOut, unit)}.`] : []),
        ],
      }
    },
  })
}

function changed({ description }: Feed<unknown>): InputError {
  return new InputError(`similarity reads the rows twice, but ${description} gave others the second time.`, {
    fix: 'Give a source that yields the same rows in the same order each time: seed any shuffle, or write them to a file.',
  })
}
