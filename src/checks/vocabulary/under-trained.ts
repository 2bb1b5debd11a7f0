import type { RunContext } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import type { Feed } from '../../core/feed.js'
import { figure, percent, plural, sum } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { MAX_CASES, type Advice, type Found, type Summary } from '../../core/report.js'
import { caseOf, Tally } from '../../core/tally.js'
import type { Text } from '../../data/text.js'
import { asCorpora, namedCorpora, type Corpora } from '../../tokenizers/arguments.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { statisticsWithTokens } from '../common/on-text.js'
import { sortRare, type SpelledVocabulary } from './rare.js'
import type { SpelledToken } from './reachability.js'
import { byScript, scriptTable } from './scripts.js'

export interface CorpusOptions {
  /** The text that the model will be trained on: one, or several by name, which are counted together. */
  on?: Text | Corpora
  /** How often each token must occur in `on`. Default: 1. */
  minCount?: number
}

export interface TrainingText {
  corpora: Feed<string>[]
  minCount: number | undefined
}

/** With fewer tokens of text for each of the vocabulary, many are missed by chance. */
const AMPLE = 100
/** WordPiece and Unigram encode otherwise than they are trained, and leave up to 1.1% unused in their own corpus. */
const LEFT_BY_TRAINER = 0.03

const LEFTOVERS = {
  severity: 'warning',
  cause: 'Training a WordPiece or Unigram vocabulary leaves a few tokens that even its own corpus does not encode to.',
  fix: 'Keep these ids from being sampled: metrics.underTrainedIds has them. With a minCount they are an error.',
} as const

export function trainingTextOf(caller: string, { on, minCount }: CorpusOptions): TrainingText | undefined {
  if (on === undefined && minCount !== undefined)
    throw new UsageError(`${caller}: minCount needs on, the text in which tokens are counted.`)
  if (on === undefined) return undefined
  return { corpora: namedCorpora(caller, asCorpora(on)).map(({ text }) => text), minCount }
}

/** What a corpus adds to the report on a vocabulary. */
export async function findUnderTrained(
  tokenizer: LoadedTokenizer,
  spelled: SpelledVocabulary,
  { corpora, minCount: stated }: TrainingText,
  context: RunContext,
): Promise<Required<Omit<Summary, 'checked' | 'groups' | 'views'>>> {
  const minCount = stated ?? 1
  const counts = new Map<number, number>()
  let documents = 0
  for (const text of corpora) {
    const { idCounts, ...statistics } = await statisticsWithTokens({ tokenizer, text }, context)
    idCounts.ids.forEach((id, i) => counts.set(id, (counts.get(id) ?? 0) + idCounts.counts[i]!))
    documents += statistics.documents
  }
  const corpusTokens = sum([...counts.values()], (count) => count)
  const { underTrained, ...spared } = sortRare(spelled, counts, minCount)
  const [scripts, totals] = [byScript(underTrained), byScript(underTrained.length > 0 ? spelled.tokens : [])]
  const seen = minCount === 1 ? 'never seen' : `seen under ${plural(minCount, 'time')}`
  const idsOf = (tokens: SpelledToken[]): number[] => tokens.map(({ id }) => id).sort((a, b) => a - b)
  const sparedIds = idsOf(Object.values(spared).flat())
  const areLeftovers =
    stated === undefined &&
    spelled.merges.length === 0 &&
    underTrained.length <= LEFT_BY_TRAINER * spelled.tokens.length &&
    [...scripts].every(([script, { length }]) => length <= totals.get(script)!.length / 2)
  const advice = areLeftovers ? LEFTOVERS : adviceOn(corpusTokens, spelled.tokens.length, minCount)
  const summary = `${plural(underTrained.length, 'token')} ${seen} in the corpus, ${percent(underTrained.length / spelled.tokens.length)} of the vocabulary`
  return {
    read: `${plural(documents, 'document')} from ${corpora.map(({ description }) => description).join(' and ')}`,
    expected: `every token seen at least ${minCount === 1 ? 'once' : plural(minCount, 'time')}`,
    measured: `${figure(underTrained.length)} under-trained by ${plural(corpusTokens, 'token')} of text`,
    metrics: {
      corpusTokens,
      minCount,
      underTrainedTokens: underTrained.length,
      underTrainedIds: idsOf(underTrained),
      sparedIds,
    },
    tables: underTrained.length > 0 ? [scriptTable(scripts, totals)] : [],
    notes:
      sparedIds.length === 0
        ? []
        : [
            `Also ${seen}, but spared: ${figure(spared.reserved.length)} special, added or reserved, ${figure(spared.base.length)} of the base alphabet, and ${figure(spared.parts.length)} that longer tokens are built from. metrics.sparedIds lists them.`,
          ],
    findings: findingsOf(scripts, counts, { summary, ...advice }),
  }
}

function findingsOf(
  scripts: Map<string, SpelledToken[]>,
  counts: ReadonlyMap<number, number>,
  words: Advice & { summary: string },
): Found[] {
  const placeOf = ({ id }: SpelledToken): { note: string } => ({
    note: `id ${id}, seen ${plural(counts.get(id) ?? 0, 'time')}`,
  })
  const [tally, lists] = [new Tally(), [...scripts.values()]]
  for (const token of lists.flat().sort((a, b) => a.id - b.id)) tally.add(placeOf(token))
  const shown = lists.flatMap((tokens) => tokens.slice(0, Math.ceil(MAX_CASES / lists.length))).slice(0, MAX_CASES)
  const cases = shown.map((each) =>
    caseOf(placeOf(each), () => ({ evidence: { token: quote(each.text ?? each.token) } })),
  )
  return tally.findings('under-trained-token', { ...words, cases })
}

function adviceOn(corpusTokens: number, size: number, minCount: number): Advice {
  const cause =
    'The tokenizer was trained on other text, or its vocabulary is too large for this. Such embeddings stay near their first values, and derail the model when one turns up.'
  const fix = 'Add such text, or train the tokenizer on this corpus. metrics.underTrainedIds has every id.'
  if (corpusTokens >= AMPLE * minCount * size) return { cause, fix }
  return {
    cause: `${cause}\nThe corpus is small: ${plural(corpusTokens, 'token')} for a vocabulary of ${figure(size)}. If it is a sample, many of these may be missed by chance.`,
    fix: `${fix}\nGive all the text that the model will be trained on.`,
  }
}
