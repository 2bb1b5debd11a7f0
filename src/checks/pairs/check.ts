import { batchesOf, traitsOf } from '../../batches/batches.js'
import type { RunContext } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError, UsageError } from '../../core/errors.js'
import type { Location } from '../../core/location.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { is, wholeFrom } from '../../core/options.js'
import { hasMethod, isIterable, isRecord } from '../../core/values.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { asPair } from '../../data/pairs.js'
import { rowsOf } from '../../data/rows.js'
import { isAnyExample, isPairExample } from '../../formats/example.js'
import type { MarkerFormat } from '../../formats/marker-chat.js'
import { formatOf } from '../../formats/tokenize.js'
import type { EncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { createFold, type Check } from '../check.js'
import { viewPairs } from '../views/view-conversations.js'
import { Contradictions, lengthBias } from './across.js'
import { judgeExample } from './examples.js'
import type { JudgedPair } from './faults.js'
import { readTokenPairs } from './layouts.js'
import { judgeRaw } from './raw.js'
import { judgeTokens } from './tensors.js'
import type { PairContext } from './tokens.js'

export interface PairSettings {
  /** For token ids: the trainer will keep so many of each side's first tokens, prompt included. */
  maxLength?: number
  /** What fills `chosen_ids` and `rejected_ids` where they have no attention mask. Default: 0. */
  padId?: number
  /** Beside `prompt_lens`: the id of the marker that stands two tokens before the answer. */
  assistantId?: number
}

type SkippedPair = { location: Location; skipped: string }
type PairOutcome = SkippedPair | { location: Location; judged: JudgedPair }

export interface PreferencePairOptions extends PairSettings, GroupOptions {
  /** For a trainer's own ids: names the tokens in messages, and tells an answer that is only markup. */
  tokenizer?: EncoderDecoder
}

export const toBeValidPreferencePairs: Check<[], PreferencePairOptions> = {
  name: 'toBeValidPreferencePairs',
  subject: 'pairs',
  options: {
    tokenizer: is.checkedLater,
    maxLength: wholeFrom(1),
    padId: is.integer,
    assistantId: wholeFrom(0),
    ...GROUP_RULES,
  },
  async plan(call) {
    const { name, subject, options, context } = call
    const given = optionalTokenizer(name, options)
    const isOneBatch = isRecord(subject) && (!isIterable(subject) || hasMethod(subject, 'get'))
    const feed = isOneBatch ? batchesOf(name, subject) : rowsOf(name, subject)
    const format = (await formatOf(feed)) as Partial<MarkerFormat> | undefined
    const known: PairContext = {
      tokenizer: format?.tokenizer ?? given,
      maxLength: options.maxLength,
      limit: options.maxLength ?? format?.maxLength,
      padId: options.padId ?? traitsOf(feed).padId,
      assistantId: options.assistantId ?? format?.assistantId,
    }
    return createFold({
      feed,
      noun: 'pair',
      viewer: () => viewPairs(call, feed),
      start: () => ({
        counts: { pairs: 0, faultyPairs: 0, skipped: 0, longer: 0 },
        contradictions: new Contradictions(context.twins),
        firstSkipped: [] as SkippedPair[],
      }),
      async add({ counts, contradictions, firstSkipped }, entry, { flag, count }) {
        for (const outcome of await judge(entry, known, context)) {
          if ('skipped' in outcome) {
            firstSkipped[0] ??= outcome
            counts.skipped++
            count('row-skipped', 1)
            continue
          }
          const { judged, location } = outcome
          const remarks = [...judged.remarks, ...contradictions.add(judged, location)]
          counts.pairs++
          if (judged.lead > 0) counts.longer++
          if (remarks.length > 0) counts.faultyPairs++
          for (const [i, { fault, ...detail }] of remarks.entries())
            if (remarks.findIndex((other) => other.fault.code === fault.code) === i) flag(fault, () => detail, location)
        }
      },
      finish({ counts: { longer, ...counts }, firstSkipped: [first] }, { faults }) {
        const { pairs, faultyPairs, skipped } = counts
        if (pairs === 0) {
          throw new InputError(`There is nothing to check: not one pair of ${feed.description} reaches the trainer.`, {
            location: first?.location,
            evidence: first && `The first row: ${first.skipped}`,
            fix: context.faults.findings()[0]?.fix,
          })
        }
        return {
          checked: pairs + skipped,
          expected: 'two different answers to one prompt in every pair',
          measured: `${figure(faultyPairs)} of ${plural(pairs, 'pair')} with a fault; the longer side is chosen in ${percent(longer / pairs)}`,
          metrics: { ...counts, longerChosen: longer / pairs },
          findings: [...faults.findings(), ...lengthBias(longer, pairs)],
        }
      },
    })
  },
}

/** The pairs in one item: a raw row, an example, a prepared row or a batch. */
async function judge(entry: Entry<unknown>, known: PairContext, { notes }: RunContext): Promise<PairOutcome[]> {
  const { value, location } = entry
  if (isAnyExample(value)) {
    if (value.skipped !== undefined) return [{ location, skipped: value.skipped }]
    if (isPairExample(value)) return [{ location, judged: await judgeExample(value, known) }]
    throw new InputError('This example has one side, and is no pair.', {
      location,
      fix: 'Tokenize preferencePairs(source), with a format that makes pairs.',
    })
  }
  const tokenized = readTokenPairs(entry, known.padId)
  if (!tokenized) {
    if (known.maxLength === undefined) return [{ location, judged: judgeRaw(asPair(entry).value) }]
    throw new UsageError(
      `toBeValidPreferencePairs: maxLength counts tokens, but these pairs are text. Check tokenize(pairs, …).`,
    )
  }
  if (tokenized[0]?.stored && known.assistantId === undefined)
    notes.add('A prompt length that is too small, but not 0, cannot be seen without the option assistantId.')
  return Promise.all(
    tokenized.map(async (pair) => ({ location: pair.location, judged: await judgeTokens(pair, known) })),
  )
}
