import { traitsOf } from '../../batches/batches.js'
import type { RunContext } from '../../core/context.js'
import { InputError, UsageError } from '../../core/errors.js'
import { readForCheck, type Entry, type Feed } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { createReport, type CheckReport } from '../../core/report.js'
import { RowFaults } from '../../core/row-faults.js'
import { isAnyExample, isPairExample } from '../../prompts/example.js'
import type { MarkerFormat } from '../../prompts/formats/marker-chat.js'
import { asPair } from '../../prompts/pairs.js'
import { formatOf } from '../../prompts/tokenize.js'
import { Groups } from '../../sources/groups.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { Contradictions, lengthBias } from './across.js'
import { judgeExample } from './examples.js'
import type { Judged } from './faults.js'
import { readTokenPairs } from './layouts.js'
import { judgeRaw } from './raw.js'
import { judgeTokens } from './tensors.js'
import type { Known } from './tokens.js'

export interface PairSettings {
  /** For token ids: the trainer will keep so many of each side's first tokens, prompt included. */
  maxLength?: number
  /** What fills `chosen_ids` and `rejected_ids` where they have no attention mask. Default: 0. */
  padId?: number
  /** Beside `prompt_lens`: the id of the marker that stands two tokens before the answer. */
  assistantId?: number
}

type Outcome = { location: Location } & ({ judged: Judged } | { skipped: string })

const CHECK = 'toBeValidPreferencePairs'

export async function checkPairs(
  feed: Feed<unknown>,
  options: PairSettings & { tokenizer: LoadedTokenizer | undefined },
  context: RunContext,
): Promise<CheckReport> {
  const format = (await formatOf(feed)) as Partial<MarkerFormat> | undefined
  const known: Known = {
    tokenizer: format?.tokenizer ?? options.tokenizer,
    maxLength: options.maxLength,
    limit: options.maxLength ?? format?.maxLength,
    padId: options.padId ?? traitsOf(feed).padId,
    assistantId: options.assistantId ?? format?.assistantId,
  }
  const [faults, groups, contradictions] = [new RowFaults(), new Groups(context.groupBy), new Contradictions()]
  let [checked, pairs, faultyPairs, longer] = [0, 0, 0, 0]
  let firstSkipped: (Outcome & { skipped: string }) | undefined

  for await (const chunk of readForCheck(feed, 'row', { ...context, columns: undefined })) {
    for (const entry of chunk) {
      for (const outcome of await judge(entry, known, context)) {
        checked++
        const group = groups.add(entry)
        if ('skipped' in outcome) {
          firstSkipped ??= outcome
          groups.count(group, 'row-skipped')
          continue
        }
        const { judged, location } = outcome
        const remarks = [...judged.remarks, ...contradictions.add(judged, location)]
        pairs++
        if (judged.lead > 0) longer++
        if (remarks.length > 0) faultyPairs++
        for (const [i, { fault, note, position, evidence }] of remarks.entries()) {
          if (remarks.findIndex((other) => other.fault.code === fault.code) < i) continue
          groups.count(group, fault.code)
          faults.add(fault, () => ({
            location: position === undefined ? location : { ...location, position },
            note,
            evidence,
          }))
        }
      }
    }
  }

  if (pairs === 0) {
    throw new InputError(`There is nothing to check: not one pair of ${feed.description} reaches the trainer.`, {
      location: firstSkipped?.location,
      evidence: firstSkipped && `The first row: ${firstSkipped.skipped}`,
      fix: context.faults.findings()[0]?.fix,
    })
  }
  return createReport({
    check: CHECK,
    checked,
    read: `${plural(checked, 'pair')} from ${feed.description}`,
    groups: groups.finish(),
    expected: 'two different answers to one prompt in every pair',
    measured: `${figure(faultyPairs)} of ${plural(pairs, 'pair')} with a fault; the longer side is chosen in ${percent(longer / pairs)}`,
    metrics: { pairs, faultyPairs, skipped: checked - pairs, longerChosen: longer / pairs },
    findings: [...faults.findings(), ...lengthBias(longer, pairs)],
  })
}

/** The pairs in one item: a raw row, an example, a prepared row or a batch. */
async function judge(entry: Entry<unknown>, known: Known, { notes }: RunContext): Promise<Outcome[]> {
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
    throw new UsageError(`${CHECK}: maxLength counts tokens, but these pairs are text. Check tokenize(pairs, …).`)
  }
  if (tokenized[0]?.stored && known.assistantId === undefined)
    notes.add('A prompt length that is too small, but not 0, cannot be seen without the option assistantId.')
  return Promise.all(
    tokenized.map(async (pair) => ({ location: pair.location, judged: await judgeTokens(pair, known) })),
  )
}
