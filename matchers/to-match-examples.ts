import { batchesOf } from '../src/batches/batches.js'
import { checkExamplesMatch } from '../src/checks/examples/match.js'
import { withTokenRows } from '../src/checks/views/with-rows.js'
import { is } from '../src/core/options.js'
import { formatOf } from '../src/prompts/tokenize.js'
import { optionalTokenizer } from '../src/tokenizers/tokenizer.js'
import { defineMatcher } from './adapter/define.js'
import { SPECIAL_ID_RULES, specialIds, type SpecialIdOptions } from './adapter/subjects.js'

export const toMatchExamples = defineMatcher<[reference: unknown], SpecialIdOptions>({
  name: 'toMatchExamples',
  subject: 'batches',
  parameters: { reference: is.checkedLater },
  options: SPECIAL_ID_RULES,
  async check({ name, subject, options, context }, given) {
    const [feed, reference] = [batchesOf(name, subject), batchesOf(name, given)]
    const format = (await formatOf(reference)) ?? (await formatOf(feed))
    const tokenizer = optionalTokenizer(name, options) ?? format?.tokenizer
    const known = { ...specialIds(name, feed, { ...options, tokenizer }), tokenizer }
    return withTokenRows({ name, options: known, context }, feed, (rows) =>
      checkExamplesMatch(rows, reference, known, context),
    )
  },
})
