import { traitsOf } from '../../batches/batches.js'
import { paddingIdsOf } from '../../batches/padding.js'
import { UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { checkOptions, either, is, oneOf, rule, wholeFrom } from '../../core/options.js'
import { isIterable, isRecord } from '../../core/values.js'
import { GROUP_RULES, Groups, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import { formatOf } from '../../formats/tokenize.js'
import { optionalTokenizer, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { Call, Check } from '../check.js'
import { BY_RULE, type By } from '../common/compared-part.js'
import { SPECIAL_ID_RULES, type SpecialIdOptions } from '../common/options.js'
import { EMBEDDINGS_RULE, NeighborSearch, type Embeddings } from '../paraphrases/search.js'
import { compareText } from './compare-text.js'
import { compareTokens } from './compare-tokens.js'
import type { Compared, Request } from './comparison.js'
import { contentsIn, contentsOf } from './contents.js'
import { decoderOf } from './decode.js'
import { Overlaps } from './overlaps.js'
import { Reading, type ReadSide } from './reading.js'
import { TextSide } from './text-side.js'
import { wholeShards } from './token-rows.js'
import { TokenSide } from './token-side.js'

export interface ByEachSide {
  subject?: By
  other?: By
}

export interface DisjointOptions extends GroupOptions, SpecialIdOptions {
  /** What to compare: a column, a list of columns or a function of the row, for both sides or for each. */
  by?: By | ByEachSide
  /** How long a shared run must be. Default: 13 words, 50 with `unit: 'character'`, or 50 tokens. */
  ngram?: number
  /** What `ngram` counts in text. Default: words, and as many characters as make a word in scripts without spaces. */
  unit?: 'word' | 'character'
  /** A sentence model for transformers.js, such as `Xenova/all-MiniLM-L6-v2`, to find paraphrases too. */
  embeddings?: Embeddings
}

export const toBeDisjointFrom: Check<[other: unknown], DisjointOptions> = {
  name: 'toBeDisjointFrom',
  subject: 'rows',
  parameters: { other: is.checkedLater },
  options: {
    by: either(BY_RULE, rule('{ subject, other }', isRecord)),
    ngram: wholeFrom(1),
    unit: oneOf('word', 'character'),
    embeddings: EMBEDDINGS_RULE,
    ...GROUP_RULES,
    ...SPECIAL_ID_RULES,
  },
  async plan(call, given) {
    const { name, options, context } = call
    const { by, ngram, embeddings } = options
    const byIsShared = !isRecord(by)
    const each: ByEachSide = byIsShared ? { subject: by as By, other: by as By } : by
    if (!byIsShared) checkOptions(`${name}, in by`, each, { subject: BY_RULE, other: BY_RULE })
    const search = embeddings === undefined ? undefined : new NeighborSearch(name, embeddings, context)
    const groups = new Groups(options)
    const overlaps = new Overlaps(groups)
    const own = new Reading({ feed: sideOf(name, call.subject), by: each.subject, byIsShared, groups }, context)
    const theirs = new Reading(
      { feed: sideOf(name, given), by: each.other, byIsShared },
      { ...context, rowHooks: undefined },
    )
    const { subject, other, shared, run, advices, doubts, notes } = await compare(call, [own, theirs], {
      ngram,
      overlaps,
      signal: context.signal,
      search,
    }).finally(() => Promise.all([own.close(), theirs.close(), search?.stop()]))

    const { counts } = overlaps
    const count = counts.contamination + counts['short-overlap']
    const read = (side: ReadSide): string =>
      `${plural(side.rows, side.unit)} from ${side.reading.options.feed.description}`
    return {
      checked: subject.rows,
      read: `${read(subject)}, against ${read(other)}`,
      expected: `no ${subject.unit} shares its ${shared}, ${search ? 'a paraphrase of it, ' : ''}or a run of ${run}, with the other side`,
      measured: `shared ${shared} in ${figure(count)} of ${plural(subject.rows, subject.unit)}${count > 0 ? ` (${percent(count / subject.rows)})` : ''}`,
      metrics: { contaminated: counts.contamination, shortOverlaps: counts['short-overlap'], otherRows: other.rows },
      findings: [...(await overlaps.findings(subject.unit, advices)), ...doubts],
      groups: groups.finish(),
      notes,
    }
  },
}

function sideOf(name: string, rows: unknown): Feed<unknown> {
  const isOneBatch = isRecord(rows) && (rows instanceof Map || !isIterable(rows)) && contentsOf(rows) !== 'text'
  return wholeShards(isOneBatch ? { ...rowsOf(name, [rows]), description: 'an object' } : rowsOf(name, rows))
}

/** By ids where both sides have those of one tokenizer, and otherwise by text. */
async function compare(
  { name, options, context }: Call<DisjointOptions>,
  readings: [subject: Reading, other: Reading],
  request: Request,
): Promise<Compared> {
  const given = optionalTokenizer(name, options)
  await request.search?.start()
  const feeds = readings.map((reading) => reading.options.feed)
  const contents = [await contentsIn(readings[1]), await contentsIn(readings[0])].reverse()
  const made = await Promise.all(
    feeds.map(async (feed) => (await formatOf(feed))?.tokenizer ?? traitsOf(feed).tokenizer),
  )
  const tokenizer = given ?? made[0] ?? made[1]

  if (request.search && !tokenizer && contents.includes('tokens'))
    throw new UsageError(
      `${name}: embeddings compares text, and these are token ids. Give the { tokenizer } that made them.`,
    )
  if (!request.search && !contents.includes('text') && !areUnlike(made.map((own) => own ?? given))) {
    if (options.unit) throw new UsageError(`${name}: unit is for text, and both sides hold tokens. Leave it out.`)
    if (contents.every((each) => each === 'both'))
      context.notes.add('The rows were compared by their token ids. To compare their text, name its column in by.')
    const known = paddingIdsOf(feeds[0]!, paddingIdsOf(feeds[1]!, options), tokenizer)
    return compareTokens(new TokenSide(readings[0]), new TokenSide(readings[1]), { ...known, tokenizer }, request)
  }
  const [subject, other] = readings.map((reading, i) => {
    const own = made[i] ?? given
    if (contents[i] === 'text' || (contents[i] === 'both' && !own)) return new TextSide(reading)
    if (own) return new TextSide(reading, decoderOf(reading, own))
    throw new UsageError(
      `${name}: ${i === 0 ? 'the subject' : 'the other side'} holds token ids, and ${i === 0 ? 'the other side' : 'the subject'} text. Give the { tokenizer } that made the ids.`,
    )
  })
  return compareText(subject!, other!, options.unit, request)
}

/** Whether some ids stand for other tokens in the two. */
function areUnlike([one, other]: (LoadedTokenizer | undefined)[]): boolean {
  if (!one || !other) return false
  const size = Math.min(one.vocabularySize ?? 0, other.vocabularySize ?? 0)
  return [0.1, 0.3, 0.5, 0.7]
    .map((share) => [one, other].map((each) => each.idToToken(Math.floor(share * size))))
    .some(([a, b]) => a !== undefined && b !== undefined && a !== b)
}
