import { checkRoundTrip, type RoundTripFloors } from '../src/checks/tokenizer/round-trip.js'
import { is } from '../src/core/options.js'
import { defineMatcher } from './adapter/define.js'
import { onText } from './adapter/subjects.js'

export const toRoundTrip = defineMatcher<[text: unknown], RoundTripFloors>({
  name: 'toRoundTrip',
  subject: 'tokenizer',
  parameters: { text: is.checkedLater },
  options: { minExactRatio: is.share, minByteFidelity: is.share, minCharacterFidelity: is.share },
  check: ({ name, subject, options, context }, text) => checkRoundTrip(onText(name, subject, text), options, context),
})
