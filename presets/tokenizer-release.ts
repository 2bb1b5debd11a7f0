import type { CompatibilityOptions } from '../matchers/to-be-compatible-with.js'
import type { SoundTemplateOptions } from '../matchers/to-have-sound-chat-template.js'
import type { VocabularyOptions } from '../matchers/to-have-sound-vocabulary.js'
import type { GateOptions } from '../src/checks/gate/options.js'
import { asCorpora, namedCorpora, type Corpora, type OtherTokenizer } from '../src/checks/tokenizer/arguments.js'
import type { RoundTripFloors } from '../src/checks/tokenizer/round-trip.js'
import { NotApplicable, UsageError } from '../src/core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../src/core/executor.js'
import { createHandle } from '../src/core/handle.js'
import { checkOptions, is, required } from '../src/core/options.js'
import type { Text } from '../src/sources/text.js'
import { findTemplate } from '../src/tokenizers/templates.js'
import { asTokenizer, partsOf } from '../src/tokenizers/tokenizer.js'
import { declareSuite, lazyTokenizer, readArgument, SUITE_RULES, type SuiteOptions } from './suite.js'

interface Checks {
  vocabulary: VocabularyOptions
  template: SoundTemplateOptions
  roundTrip: RoundTripFloors
  compatibility: CompatibilityOptions
  ranking: Partial<GateOptions>
}

export interface TokenizerReleaseOptions extends SuiteOptions<Checks>, ExecutorOptions {
  tokenizer: OtherTokenizer
  /** The last release, whose trained models must keep working. */
  previous?: OtherTokenizer
  /** The rivals to beat, by name. They need `on`. */
  against?: GateOptions['against']
  /** One text, or several by name. */
  on?: Text | Corpora
}

const PRESET = 'describeTokenizerRelease'

/** The checks to pass before a tokenizer ships. */
export function describeTokenizerRelease(options: TokenizerReleaseOptions): void {
  const later = is.checkedLater
  checkOptions(PRESET, options, {
    tokenizer: required(later),
    previous: later,
    against: later,
    on: later,
    ...EXECUTOR_RULES,
    ...SUITE_RULES,
  })
  const { previous, against, executor } = options
  if (against !== undefined && options.on === undefined) throw new UsageError(`${PRESET}: against needs the option on.`)
  const tokenizer = lazyTokenizer(PRESET, options.tokenizer)
  const on = options.on === undefined ? undefined : asCorpora(options.on)
  const corpora = on && readArgument(options, () => namedCorpora(PRESET, on))

  declareSuite<Checks>(PRESET, 'tokenizer release', options, {
    vocabulary: {
      title: 'the vocabulary is sound',
      run: async (expect, tuning) => expect(await tokenizer()).toHaveSoundVocabulary(tuning),
    },
    template: {
      title: 'the chat template keeps every message, and generate() stops where it ends an answer',
      async run(expect, tuning) {
        const loaded = asTokenizer(PRESET, await tokenizer())
        if (!(await findTemplate(partsOf(loaded), tuning.template)))
          throw new NotApplicable('This tokenizer has no chat template.')
        await expect(loaded).toHaveSoundChatTemplate({ released: true, ...tuning })
      },
    },
    roundTrip: {
      title: 'documents decode to themselves',
      lacks: !on && 'the option on',
      async run(expect, tuning) {
        for (const { text } of corpora!)
          await expect.soft(await tokenizer()).toRoundTrip(createHandle(text), { executor, ...tuning })
      },
    },
    compatibility: {
      title: 'models trained with the last release see the same ids',
      lacks: previous === undefined && 'the option previous',
      run: async (expect, tuning) => expect(await tokenizer()).toBeCompatibleWith(previous!, { on, ...tuning }),
    },
    ranking: {
      title: 'no rival is better',
      lacks: against === undefined && 'the option against',
      run: async (expect, tuning) =>
        expect(await tokenizer()).toRankFirst({ against: against!, on: on!, executor, ...tuning }),
    },
  })
}
