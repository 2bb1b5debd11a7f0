import { batchesOf, traitsOf } from '../../batches/batches.js'
import { InputError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { figure, percent, plural } from '../../core/numbers.js'
import { is, wholeFrom } from '../../core/options.js'
import { hasMethod, isIterable, isRecord } from '../../core/values.js'
import { GROUP_RULES, type GroupOptions } from '../../data/groups.js'
import { rowsOf } from '../../data/rows.js'
import type { MarkerFormat } from '../../formats/marker-chat.js'
import { formatOf } from '../../formats/tokenize.js'
import type { EncoderDecoder } from '../../tokenizers/engines/foreign.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { addUp, createFold, type Check } from '../check.js'
import { withFirstLine } from '../common/findings.js'
import { Contradictions, FAULTY, lengthBias, oneClass, ONLY_AN_ECHO, SOUND } from './across.js'
import { Echoes } from './echoes.js'
import { createJudge, type Skipped } from './judge.js'
import type { PairContext } from './tokens.js'
import { viewPreferences } from './view.js'

export interface PairSettings {
  /** For token ids: the trainer will keep so many of each side's first tokens, prompt included. */
  maxLength?: number
  /** What fills `chosen_ids` and `rejected_ids` where they have no attention mask. Default: 0. */
  padId?: number
  /** Beside `prompt_lens`: the id of the marker that stands two tokens before the answer. */
  assistantId?: number
}

export interface PreferencePairOptions extends PairSettings, GroupOptions, ExecutorOptions {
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
    ...EXECUTOR_RULES,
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
      isMatched: traitsOf(feed).traceOf !== undefined,
    }
    const judge = createJudge(known, context)
    const contradictions = new Contradictions()
    return createFold({
      feed,
      noun: 'pair',
      viewer: () => viewPreferences(call, feed),
      start: () => ({
        counts: { pairs: 0, answers: 0, faulty: 0, skipped: 0, longer: 0, desirable: 0, undesirable: 0 },
        echoes: new Echoes(),
        firstSkipped: [] as Skipped[],
      }),
      merge: addUp,
      compare: contradictions.compare,
      async add({ counts, echoes, firstSkipped }, entry, { flag, count, compare, offer }) {
        for (const outcome of await judge(entry)) {
          if ('skipped' in outcome) {
            firstSkipped[0] ??= outcome
            counts.skipped++
            count('row-skipped', 1)
            continue
          }
          const { judged, location } = outcome
          const remarks = [...judged.remarks, ...echoes.add(judged.echoed, judged.remarks)]
          if ('sides' in judged) {
            counts.pairs++
            if (judged.lead > 0) counts.longer++
            if (options.eachGroup) {
              count('pairs', 1)
              count('longer', Number(judged.lead > 0))
              if (judged.lead > 0) offer('length-bias', undefined, judged.lead, location)
            }
          } else {
            counts.answers++
            if (typeof judged.label === 'boolean') counts[judged.label ? 'desirable' : 'undesirable']++
          }
          if (remarks.length > 0) counts.faulty++
          for (const [i, { fault, ...detail }] of remarks.entries())
            if (remarks.findIndex((other) => other.fault.code === fault.code) === i) flag(fault, () => detail, location)
          const others = judged.remarks.length > 0 ? FAULTY : remarks.length > 0 ? ONLY_AN_ECHO : SOUND
          contradictions.add(judged, others, entry, (key, describe) => compare(key, describe, location))
        }
      },
      finish({ counts, echoes, firstSkipped: [first] }, { faults, groups }) {
        const { pairs, answers, skipped, longer, desirable, undesirable } = counts
        if (pairs + answers === 0) {
          throw new InputError(`There is nothing to check: not one pair of ${feed.description} reaches the trainer.`, {
            location: first?.location,
            evidence: first && `The first row: ${first.skipped}`,
            fix: context.faults.findings()[0]?.fix,
          })
        }
        const cleared = echoes.finish(faults, pairs + answers)
        const { [SOUND]: alone = 0, [ONLY_AN_ECHO]: withEcho = 0 } = contradictions.rows
        const faulty = counts.faulty + alone - (cleared > 0 ? cleared - withEcho : 0)
        const checked = pairs + answers + skipped
        if (pairs === 0) {
          return {
            checked,
            read: `${plural(checked, 'labelled answer')} from ${feed.description}`,
            expected: 'desirable and undesirable answers, each with one label that is true or false',
            measured: `${figure(faulty)} of ${plural(answers, 'answer')} with a fault; ${figure(desirable)} desirable, ${figure(undesirable)} undesirable`,
            metrics: { answers, faultyAnswers: faulty, skipped, desirable, undesirable },
            // One batch may be of one class by chance.
            findings: [
              ...(isOneBatch ? [] : oneClass(desirable, undesirable)),
              ...faults.findings().map(withFirstLine),
            ],
          }
        }
        return {
          checked,
          expected: 'two different answers to one prompt in every pair',
          measured: `${figure(faulty)} of ${plural(pairs, 'pair')} with a fault; the longer side is chosen in ${percent(longer / pairs)}`,
          metrics: { pairs, faultyPairs: faulty, skipped, longerChosen: longer / pairs },
          findings: [...faults.findings(), ...lengthBias(counts, groups.finish(), context)],
        }
      },
    })
  },
}
