import { checkTokenSnapshot } from '../src/checks/snapshot/tokens.js'
import { is } from '../src/core/options.js'
import { defineMatcher } from './adapter/define.js'
import { snapshotTarget } from './adapter/snapshots.js'
import { onText } from './adapter/subjects.js'

export const toMatchTokenSnapshot = defineMatcher<[text: unknown, file: string | URL]>({
  name: 'toMatchTokenSnapshot',
  subject: 'tokenizer',
  parameters: { text: is.checkedLater, file: is.path },
  options: {},
  prints: ({ metrics }) => metrics.written === true,
  check({ name, subject, options, context, state }, text, file) {
    const { path, mode } = snapshotTarget(name, state, file)
    return checkTokenSnapshot(onText(name, subject, text), path, { mode, redact: options.redact === true }, context)
  },
})
