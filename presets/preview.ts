import { inject, TestRunner, type MatcherState, type TestContext } from 'vitest'
import { publish } from '../matchers/adapter/publish.js'
import { supervise } from '../matchers/adapter/supervise.js'
import { batchesOf } from '../src/batches/batches.js'
import { SPECIAL_ID_RULES, type SpecialIdOptions } from '../src/checks/common/options.js'
import { readingOf } from '../src/checks/views/batch.js'
import { previewOf } from '../src/checks/views/preview.js'
import { UsageError } from '../src/core/errors.js'
import { figure, plural } from '../src/core/numbers.js'
import { checkOptions, is } from '../src/core/options.js'
import { createReport, type CheckReport } from '../src/core/report.js'
import { isPromise, kindOf } from '../src/core/values.js'
import { SETTINGS_KEY } from '../src/plugin/settings.js'
import { isEncoderDecoder } from '../src/tokenizers/engines/foreign.js'

export interface PreviewOptions extends SpecialIdOptions {
  /** The heading of the view. */
  title?: string
  /** Show nothing. The plugin's `redact` does the same. */
  redact?: boolean
  /** In a concurrent test, which one this is: `test.concurrent('…', ({ task }) => preview(value, { task }))`. */
  task?: TestContext['task']
}

const NAME = 'preview'

/** Shows conversations, pairs, examples, batches or predictions in the HTML report, under the running test. */
export async function preview(value: object, options: PreviewOptions = {}): Promise<void> {
  checkOptions(NAME, options, { ...SPECIAL_ID_RULES, title: is.string, redact: is.boolean, task: is.object })
  const task = taskOf(options)
  if (Object(value) !== value || isPromise(value) || isEncoderDecoder(value)) {
    throw new UsageError(
      `${NAME}: expected conversations, pairs, examples, batches or predictions, as in preview(conversations(path)), but got ${isEncoderDecoder(value) ? 'a tokenizer' : kindOf(value)}.`,
    )
  }
  const feed = batchesOf(NAME, value)
  const settings = inject(SETTINGS_KEY)
  if (!settings?.report) {
    const advice = `${NAME} shows nothing, because no report is being written. Add llmData({ report: 'report' }) to the plugins of your Vitest config, and open report/index.html.`
    console.warn(advice)
    await task.context.annotate(advice, 'warning')
    return
  }

  const record = (parts: Partial<Omit<CheckReport, 'groups'>>): CheckReport =>
    createReport(NAME, {
      checked: 0,
      read: 'nothing',
      expected: 'nothing: a preview judges no data',
      measured: 'nothing shown',
      metrics: {},
      findings: [],
      views: [],
      ...parts,
    })
  const report =
    settings.redact || options.redact
      ? record({ notes: ['With redact, a preview reads and shows nothing.'] })
      : await supervise(NAME, task, settings, async (context) => {
          const view = await previewOf(feed, await readingOf(NAME, feed, options), context)
          return record({
            checked: view.total,
            read: `${plural(view.total, 'row')} from ${feed.description}`,
            measured: `${figure(view.rows.length)} shown`,
            notes: [...context.faults.lines(), ...context.notes],
            views: [{ ...view, title: options.title ?? view.title }],
          })
        })
  await publish(
    { report, lists: [], shown: [undefined, `${NAME}(${report.views![0]?.kind ?? 'data'})`], print: false },
    task,
  )
}

function taskOf({ task: given }: PreviewOptions): NonNullable<MatcherState['task']> {
  const task = given ?? TestRunner.getCurrentTest()
  if (task && (given || !task.concurrent)) return task as NonNullable<MatcherState['task']>
  throw new UsageError(
    `${NAME}: ${task ? 'several tests are' : 'no test is'} running, so the view has no place in the report. Call it inside a test: test('a look', () => preview(data)). In a concurrent test, name it: ({ task }) => preview(data, { task }).`,
  )
}
