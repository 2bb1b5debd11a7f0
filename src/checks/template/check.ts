import { CODES } from '../../core/codes.js'
import { letTimersRun } from '../../core/context.js'
import type { Entry } from '../../core/entry.js'
import { InputError, UsageError } from '../../core/errors.js'
import { EXECUTOR_RULES, type ExecutorOptions } from '../../core/executor.js'
import { Faults } from '../../core/faults.js'
import { figure, plural } from '../../core/numbers.js'
import { is, oneOf } from '../../core/options.js'
import { isRecord } from '../../core/values.js'
import { isMessages, refuseHuge, type Conversation } from '../../data/messages.js'
import { rowsOf, type Rows } from '../../data/rows.js'
import { withToolArguments } from '../../data/tool-calls.js'
import { templateOf } from '../../templates/jinja/index.js'
import { rendererOf } from '../../templates/render.js'
import { learnTurns } from '../../templates/turns.js'
import { asTokenizer } from '../../tokenizers/tokenizer.js'
import { addUp, createFold, type Check, type Conclusion } from '../check.js'
import { STOP_TOKENS_RULE } from '../common/options.js'
import { examine, type Examined } from './examine.js'
import type { TemplateFault } from './faults.js'
import { runProbes } from './probes.js'
import { stopTokensOf } from './stop-tokens.js'

export interface TemplateSettings {
  /** Where generation stops, as texts or ids. Default: those that the model's folder names. */
  stopTokens?: readonly (string | number)[]
  /** The model is used as it is, so no trainer will add the tokenizer's EOS to its stop tokens. */
  released?: boolean
  /** Jinja source, the path of a `.jinja` file, or the name of one of the tokenizer's templates. */
  template?: string
  /** `object` parses tool arguments that are JSON strings before rendering. Default: `as-is`. */
  toolArguments?: 'as-is' | 'object'
  /** For the template, such as `enable_thinking`. A row's own win. */
  variables?: Record<string, unknown>
}

export interface SoundTemplateOptions extends TemplateSettings, ExecutorOptions {
  /** The conversations to render, as from `conversations(source)`. Default: built-in probes. */
  on?: Rows
}

export const toHaveSoundChatTemplate: Check<[], SoundTemplateOptions> = {
  name: 'toHaveSoundChatTemplate',
  subject: 'tokenizer',
  options: {
    on: is.checkedLater,
    stopTokens: STOP_TOKENS_RULE,
    released: is.boolean,
    template: is.string,
    toolArguments: oneOf('as-is', 'object'),
    variables: is.object,
    ...EXECUTOR_RULES,
  },
  async plan({ name, subject, options, context }) {
    const tokenizer = asTokenizer(name, subject)
    const feed = options.on === undefined ? undefined : rowsOf(name, options.on)
    const template = await templateOf(tokenizer, options.template)
    if (!template) {
      throw new UsageError(
        `${name}: ${tokenizer.name} has no chat template. Give one in the option template, as Jinja source or a .jinja file.`,
      )
    }
    const stops = await stopTokensOf(name, tokenizer, options)
    const render = rendererOf(template, options.variables)
    const keepsReasoning = ({ variables }: Conversation): boolean =>
      template.knowsReasoning && { ...options.variables, ...variables }.enable_thinking !== false
    const tested = { render, stops, turns: learnTurns(template, options.variables), keepsReasoning }
    const prepare = (conversation: Conversation): Conversation => ({
      ...conversation,
      messages: withToolArguments(conversation.messages, options.toolArguments),
    })
    const unit = feed ? 'row' : 'probe'
    const conclude = ({ faulty, unended }: Counts, checked: number): Conclusion => ({
      expected: 'every message is rendered, and the last answer ends with a stop token',
      measured: `${figure(faulty)} of ${plural(checked, unit)} with an error`,
      metrics: { conversations: checked, faultyConversations: faulty, endingsChecked: checked - unended },
      notes: [
        `Generation is taken to stop at ${options.redact ? plural(stops.ids.length, 'token') : stops.shown}, from ${stops.source}.`,
        ...(feed && unended > 0
          ? [`In ${plural(unended, unit)} no last answer was rendered, so no stop token was looked for.`]
          : []),
      ],
    })
    const start = (): Counts => ({ faulty: 0, unended: 0 })

    if (feed) {
      return createFold({
        feed,
        start,
        merge: addUp,
        secondsPerMb: 0.015,
        async add(counts, entry, { flag }) {
          await letTimersRun(context.signal)
          const examined = await examine(prepare(asConversation(refuseHuge(entry))), tested)
          for (const each of count(examined, counts)) flag(each.fault, each.describe)
        },
        finish: (counts, { checked }) => conclude(counts, checked),
      })
    }
    const [probes, counts, faults] = [await runProbes(tested, prepare), start(), new Faults()]
    for (const probe of probes) {
      for (const { fault, describe } of count(probe, counts)) {
        const { note, evidence } = describe()
        faults.add(fault, { note: `the probe "${probe.name}"${note ? `, ${note}` : ''}` }, () => ({ evidence }))
      }
    }
    const checked = probes.length
    return {
      checked,
      read: plural(checked, 'built-in probe'),
      ...conclude(counts, checked),
      findings: faults.findings(unit),
    }
  },
}

type Counts = Record<'faulty' | 'unended', number>

function count({ faults, ended }: Examined, counts: Counts): TemplateFault[] {
  if (faults.some(({ fault }) => (fault.severity ?? CODES[fault.code].severity) === 'error')) counts.faulty++
  if (!ended) counts.unended++
  return faults
}

function asConversation({ value, location }: Entry<unknown>): Conversation {
  const row = isRecord(value) ? value : {}
  const { messages, tools } = row
  const variables = row.variables ?? row.chat_template_kwargs
  const refuse = (problem: string): Error =>
    new InputError(problem, {
      location,
      fix: 'Read the rows with conversations(source), which knows the usual shapes.',
    })
  if (!isMessages(messages))
    throw refuse('This row is not a conversation: it needs a list of messages, each with a role.')
  if (tools != null && !Array.isArray(tools)) throw refuse('The tools of this row are not a list.')
  return { messages, tools: tools ?? undefined, variables: isRecord(variables) ? variables : undefined }
}
