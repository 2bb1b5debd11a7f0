import { wholeBatchesOf } from '../batches/batches.js'
import type { Check } from '../checks/check.js'
import { SPECIAL_ID_RULES, type Loader } from '../checks/common/options.js'
import { sameDocuments } from '../checks/epochs/documents.js'
import { newOrder } from '../checks/epochs/order.js'
import type { LoaderCall } from '../checks/epochs/reading.js'
import { PRESET, Readings } from '../checks/epochs/readings.js'
import { resumes } from '../checks/epochs/resume.js'
import { sharedEpochs } from '../checks/epochs/shares.js'
import { evenSteps } from '../checks/epochs/steps.js'
import { NotApplicable, UsageError } from '../core/errors.js'
import { createHandle } from '../core/handle.js'
import { checkOptions, is, required, rule, wholeFrom } from '../core/options.js'
import { invoke } from '../run/check.js'
import type { OtherTokenizer } from '../tokenizers/arguments.js'
import { asTokenizer } from '../tokenizers/tokenizer.js'
import { MODEL_RULE, modelCheck, type ModelChecks, type ModelOptions } from './model-check.js'
import { createSuite, lazyTokenizer, SUITE_RULES, type Suite, type SuiteCheck, type SuiteOptions } from './suite.js'

type Checks = Record<'shares' | 'steps' | 'documents' | 'order' | 'resume', object> & ModelChecks

export interface LoaderOptions extends SuiteOptions<Checks>, ModelOptions {
  /** Gives the batches of one rank in one epoch. */
  loader: (call: LoaderCall) => Loader | Promise<Loader>
  /** How many processes share the data. Default: 1. */
  ranks?: number
  /** How many to read. Default: 1. */
  epochs?: number
  /** After how many batches of an epoch to resume. */
  resumeAfter?: number
  /** `false` if the order is meant to stay. */
  shuffled?: boolean
  /** After so many batches on one rank, a loader that states no greater length counts as endless. Default: 100,000. */
  batches?: number
  /** Gives the next two. */
  tokenizer?: OtherTokenizer
  padId?: number
  eosId?: number
}

export function loaderSuite(options: LoaderOptions): Suite {
  checkOptions(PRESET, options, {
    loader: required(rule('a function of { rank, ranks, epoch, resumeAfter }', (value) => is.function.accepts(value))),
    ranks: wholeFrom(1),
    epochs: wholeFrom(1),
    resumeAfter: wholeFrom(1),
    model: MODEL_RULE,
    shuffled: is.boolean,
    batches: is.countOrAll,
    ...SPECIAL_ID_RULES,
    ...SUITE_RULES,
  })
  const { loader, ranks = 1, epochs = 1, resumeAfter, shuffled = true, batches, padId, eosId } = options
  if (ranks === 1 && epochs === 1 && resumeAfter === undefined)
    throw new UsageError(`${PRESET}: there is nothing to compare. Give ranks or epochs above 1, or resumeAfter.`)
  const load = options.tokenizer === undefined ? undefined : lazyTokenizer(PRESET, options.tokenizer)
  const tokenizer = load && (async () => asTokenizer(PRESET, await load()))
  const readings = new Readings({ loader, ranks, epochs, resumeAfter, batches, tokenizer, padId, eosId })

  const entry = (title: string, check: Check, whyNot: string | false): SuiteCheck<object> => ({
    title,
    calls(tuning) {
      if (whyNot) throw new NotApplicable(whyNot)
      return invoke(check, readings, tuning)
    },
  })
  const oneRank = ranks === 1 && 'There is one rank. To compare several, give the option ranks.'
  const oneEpoch = epochs === 1 && 'One epoch is read. To compare two, give epochs: 2.'
  const unshuffled = !shuffled && 'With shuffled: false, the order may stay.'
  const unbroken = resumeAfter === undefined && 'No run is resumed. To try one, give the option resumeAfter.'
  const firstEpochOf = async (rank: number): Promise<unknown> =>
    createHandle(wholeBatchesOf(PRESET, await readings.open({ rank, ranks, epoch: 0 })))

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'the loader',
    visited: () => Promise.all(Array.from({ length: ranks }, (_, rank) => firstEpochOf(rank))),
    checks: {
      shares: entry('the ranks share each epoch', sharedEpochs, oneRank),
      steps: entry('the ranks take as many steps', evenSteps, oneRank),
      documents: entry('each epoch has the same documents', sameDocuments, oneEpoch),
      order: entry('each epoch has a new order', newOrder, oneEpoch || unshuffled),
      resume: entry('a resumed run continues the unbroken one', resumes, unbroken),
      model: modelCheck({
        model: options.model,
        tokenizer,
        batches: () => firstEpochOf(0),
        defaults: { padId, eosId },
      }),
    },
  })
}
