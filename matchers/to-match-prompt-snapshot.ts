import { checkPromptSnapshot } from '../src/checks/snapshot/prompts.js'
import { UsageError } from '../src/core/errors.js'
import { is } from '../src/core/options.js'
import { formatOf } from '../src/prompts/tokenize.js'
import { rowsOf } from '../src/sources/rows.js'
import { defineMatcher } from './adapter/define.js'
import { snapshotTarget } from './adapter/snapshots.js'

export const toMatchPromptSnapshot = defineMatcher<[file: string | URL]>({
  name: 'toMatchPromptSnapshot',
  subject: 'examples',
  parameters: { file: is.path },
  options: {},
  prints: ({ metrics }) => metrics.written === true,
  async check({ name, subject, options, context, state }, file) {
    const { path, mode } = snapshotTarget(name, state, file)
    const feed = rowsOf(name, subject)
    const format = await formatOf(feed)
    if (!format)
      throw new UsageError(`${name}: expected the examples that tokenize(...) returns, which know their tokenizer.`)
    return checkPromptSnapshot(
      feed,
      path,
      { tokenizer: format.tokenizer, mode, redact: options.redact === true },
      context,
    )
  },
})
