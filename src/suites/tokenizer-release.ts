import { toBeCompatibleWith, type CompatibilityOptions } from '../checks/compatibility/check.js'
import { toRankFirst } from '../checks/gate/check.js'
import { gateCorpora, type GateCorpora } from '../checks/gate/corpora.js'
import type { GateOptions } from '../checks/gate/options.js'
import { toRoundTrip, type RoundTripFloors } from '../checks/round-trip/check.js'
import { toHaveSoundChatTemplate, type SoundTemplateOptions } from '../checks/template/check.js'
import { toHaveSoundVocabulary, type VocabularyOptions } from '../checks/vocabulary/check.js'
import { NotApplicable, UsageError } from '../core/errors.js'
import { createHandle, type Handle } from '../core/handle.js'
import { percent } from '../core/numbers.js'
import { checkOptions, is, required } from '../core/options.js'
import { quote } from '../core/quote.js'
import type { Text } from '../data/text.js'
import { invoke, type Invocation } from '../run/check.js'
import { shared } from '../run/together.js'
import { asCorpora, loadRequested, namedEntries, otherTokenizer, type OtherTokenizer } from '../tokenizers/arguments.js'
import { findTemplate } from '../tokenizers/templates.js'
import { asTokenizer, partsOf, type Tokenizer } from '../tokenizers/tokenizer.js'
import { roundTripWithScripts } from './release-scripts.js'
import { createSuite, lazyTokenizer, SUITE_RULES, type Suite, type SuiteOptions } from './suite.js'

interface Checks {
  vocabulary: VocabularyOptions
  template: SoundTemplateOptions
  roundTrip: RoundTripFloors
  compatibility: CompatibilityOptions
  served: Omit<CompatibilityOptions, 'served'>
  ranking: Partial<GateOptions>
}

export interface TokenizerReleaseOptions extends SuiteOptions<Checks> {
  tokenizer: OtherTokenizer
  /** The last release, whose trained models must keep working. */
  previous?: OtherTokenizer
  /** Its exports by name, such as a GGUF, a `tekken.json` or a `pythonTokenizer`. */
  served?: Record<string, OtherTokenizer>
  /** The rivals to beat, by name. They need `on`. */
  against?: GateOptions['against']
  /** One text, or several by name. */
  on?: Text | GateCorpora
  /** Whether to show what each Unicode script costs. Default: with several corpora. */
  scripts?: boolean
}

const PRESET = 'describeTokenizerRelease'

export function releaseSuite(options: TokenizerReleaseOptions): Suite {
  const later = is.checkedLater
  checkOptions(PRESET, options, {
    tokenizer: required(later),
    previous: later,
    served: later,
    against: later,
    on: later,
    scripts: is.boolean,
    ...SUITE_RULES,
  })
  const { previous, against, executor } = options
  if (against !== undefined && options.on === undefined) throw new UsageError(`${PRESET}: against needs the option on.`)
  if (options.scripts && options.on === undefined) throw new UsageError(`${PRESET}: scripts needs the option on.`)
  const tokenizer = lazyTokenizer(PRESET, options.tokenizer)
  const exports =
    options.served === undefined
      ? undefined
      : namedEntries(PRESET, 'served', options.served, "{ gguf: 'model.gguf' }").map(([name, value]) => {
          const { source, options: own } = otherTokenizer(PRESET, `the export ${quote(name)}`, value)
          return { source, options: { name, ...own } }
        })
  const named = options.on === undefined ? undefined : gateCorpora(PRESET, asCorpora(options.on))
  const corpora = named?.map(({ text, morphemes, ...corpus }) => ({
    ...corpus,
    text: createHandle(shared(text)),
    morphemes: morphemes && (createHandle(morphemes) as Handle<object>),
  }))
  const on = corpora && Object.fromEntries(corpora.map(({ name, role, text }) => [name, { role, text }]))
  const ranked = corpora && Object.fromEntries(corpora.map(({ name, ...corpus }) => [name, corpus]))
  const ranking = options.checks?.ranking
  const { margin } = ranking || {}
  const { scripts = corpora !== undefined && corpora.length > 1 } = options

  return createSuite<Checks>(options, {
    preset: PRESET,
    name: 'tokenizer release',
    visited: corpora ? () => corpora.map(({ text }) => text) : 'the option on',
    checks: {
      vocabulary: {
        title: 'the vocabulary is sound',
        calls: async (tuning) => invoke(toHaveSoundVocabulary, await tokenizer(), tuning),
      },
      template: {
        title: 'the chat template keeps every message, and generate() stops where it ends an answer',
        async calls(tuning) {
          const loaded = asTokenizer(PRESET, await tokenizer())
          if (!(await findTemplate(partsOf(loaded), tuning.template)))
            throw new NotApplicable('This tokenizer has no chat template.')
          return invoke(toHaveSoundChatTemplate, loaded, { released: true, ...tuning })
        },
      },
      roundTrip: {
        title: 'documents decode to themselves',
        lacks: !on && 'the option on',
        async calls(tuning) {
          const loaded = await tokenizer()
          const check = scripts
            ? roundTripWithScripts(corpora!.length, against === undefined || ranking === false)
            : toRoundTrip
          return corpora!.map(({ text }) => invoke(check, loaded, text, { executor, ...tuning }))
        },
      },
      compatibility: {
        title: 'models trained with the last release see the same ids',
        lacks: previous === undefined && 'the option previous',
        calls: async (tuning) => invoke(toBeCompatibleWith, await tokenizer(), previous!, { on, ...tuning }),
      },
      served: {
        title: 'each export gives the ids, prompts and stops of training',
        lacks: !exports && 'the option served',
        async calls(tuning) {
          const [trained, calls]: [Tokenizer, Invocation[]] = [await tokenizer(), []]
          for (const request of exports!)
            calls.push(
              invoke(toBeCompatibleWith, await loadRequested(request), trained, { on, ...tuning, served: true }),
            )
          return calls
        },
      },
      ranking: {
        title: `no rival is better${margin ? ` by more than ${percent(margin)}` : ''}`,
        lacks: against === undefined && 'the option against',
        calls: async (tuning) =>
          invoke(toRankFirst, await tokenizer(), { against: against!, on: ranked!, scripts, executor, ...tuning }),
      },
    },
  })
}
