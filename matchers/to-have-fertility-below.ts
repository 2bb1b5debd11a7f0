import { checkFertility } from '../src/checks/tokenizer/compactness.js'
import { is } from '../src/core/options.js'
import { defineMatcher } from './adapter/define.js'
import { onText } from './adapter/subjects.js'

export const toHaveFertilityBelow = defineMatcher<[limit: number, text: unknown]>({
  name: 'toHaveFertilityBelow',
  subject: 'tokenizer',
  parameters: { limit: is.positive, text: is.checkedLater },
  options: {},
  check: ({ name, subject, context }, limit, text) => checkFertility(onText(name, subject, text), limit, context),
})
