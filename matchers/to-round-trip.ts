import { checkRoundTrip, type RoundTripFloors } from '../src/checks/tokenizer/round-trip.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../src/core/executor.js'
import { is } from '../src/core/options.js'
import { GROUP_RULES, type GroupOptions } from '../src/sources/groups.js'
import { defineMatcher } from './adapter/define.js'
import { onText } from './adapter/subjects.js'

export const toRoundTrip = defineMatcher<[text: unknown], RoundTripFloors & GroupOptions & ExecutorOptions>({
  name: 'toRoundTrip',
  subject: 'tokenizer',
  parameters: { text: is.checkedLater },
  options: {
    minExactRatio: is.share,
    minByteFidelity: is.share,
    minCharacterFidelity: is.share,
    ...GROUP_RULES,
    ...EXECUTOR_RULES,
  },
  check: ({ name, subject, options, context }, text) =>
    checkRoundTrip({ ...onText(name, subject, text), executor: options.executor }, options, context),
})
