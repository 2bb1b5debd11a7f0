import { CODES } from '../../core/codes.js'
import { breathe, type RunContext } from '../../core/context.js'
import { InputError, UsageError } from '../../core/errors.js'
import type { Entry, Feed } from '../../core/feed.js'
import type { Location } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { createReport, Tally, type CheckReport, type Finding } from '../../core/report.js'
import type { RowFault } from '../../core/row-faults.js'
import { isRecord } from '../../core/values.js'
import { isMessages, refuseHuge, type Conversation } from '../../prompts/rows.js'
import { templateOf } from '../../prompts/template/index.js'
import { withToolArguments } from '../../prompts/tool-calls.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { visitRows } from '../dataset/subject.js'
import { habitsOf } from './endings.js'
import { examine, type Examined } from './examine.js'
import { runProbes } from './probes.js'
import { rendererOf } from './renderer.js'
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

const NAME = 'toHaveSoundChatTemplate'

/** Checks the template on the given conversations or, without any, on the built-in probes. */
export async function checkChatTemplate(
  tokenizer: LoadedTokenizer,
  rows: Feed<unknown> | undefined,
  settings: TemplateSettings & { redact?: boolean },
  context: RunContext,
): Promise<CheckReport> {
  const template = await templateOf(tokenizer, settings.template)
  if (!template) {
    throw new UsageError(
      `${NAME}: ${tokenizer.name} has no chat template. Give one in the option template, as Jinja source or a .jinja file.`,
    )
  }
  const stops = await stopTokensOf(NAME, tokenizer, settings)
  const render = rendererOf(template, settings.variables)
  const keepsReasoning = ({ variables }: Conversation): boolean =>
    template.knowsReasoning && { ...settings.variables, ...variables }.enable_thinking !== false
  const bench = { render, stops, habits: habitsOf(render), keepsReasoning }
  const prepare = (conversation: Conversation): Conversation => ({
    ...conversation,
    messages: withToolArguments(conversation.messages, settings.toolArguments),
  })

  const unit = rows ? 'row' : 'probe'
  const ledger = new Ledger()
  let read: Pick<CheckReport, 'checked' | 'read'>
  if (rows) {
    read = await visitRows(rows, context, async (entry) => {
      await breathe(context.signal)
      ledger.add(await examine(prepare(asConversation(refuseHuge(entry))), bench), entry.location)
    })
  } else {
    const probes = await runProbes(bench, prepare)
    for (const probe of probes) ledger.add(probe, {}, `the probe "${probe.name}"`)
    read = { checked: probes.length, read: plural(probes.length, 'built-in probe') }
  }

  const { faulty, unended } = ledger
  return createReport({
    check: NAME,
    ...read,
    expected: 'every message is rendered, and the last answer ends with a stop token',
    measured: `${figure(faulty)} of ${plural(read.checked, unit)} with an error`,
    metrics: { conversations: read.checked, faultyConversations: faulty, endingsChecked: read.checked - unended },
    findings: ledger.findings(unit),
    notes: [
      `Generation is taken to stop at ${settings.redact ? plural(stops.ids.length, 'token') : stops.shown}, from ${stops.source}.`,
      ...(rows && unended > 0
        ? [`In ${plural(unended, unit)} no last answer was rendered, so no stop token was looked for.`]
        : []),
    ],
  })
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

function isError({ code, severity = CODES[code].severity }: RowFault): boolean {
  return severity === 'error'
}

/** Counts conversations by fault. A diagnosed fault is a new object each time, so they are told apart by their words. */
class Ledger {
  faulty = 0
  unended = 0
  private readonly kinds = new Map<string, { fault: RowFault; tally: Tally }>()

  add({ symptoms, ended }: Examined, location: Location, name?: string): void {
    if (symptoms.some(({ fault }) => isError(fault))) this.faulty++
    if (!ended) this.unended++
    for (const symptom of symptoms) {
      const { fault } = symptom
      const key = `${isError(fault)} ${fault.what}`
      const kind = this.kinds.get(key) ?? { fault, tally: new Tally() }
      this.kinds.set(key, kind)
      kind.tally.add(() => {
        const { note, evidence } = symptom.describe()
        return { location, note: [name, note].filter(Boolean).join(', ') || undefined, evidence }
      })
    }
  }

  findings(unit: string): Finding[] {
    return [...this.kinds.values()]
      .flatMap(({ fault, tally }) =>
        tally
          .findings(fault.code, {
            summary: `${plural(tally.count, unit)} ${fault.what}`,
            cause: fault.cause,
            fix: fault.fix,
          })
          .map((found): Finding => ({ ...found, severity: isError(fault) ? 'error' : 'warning' })),
      )
      .sort((a, b) => a.severity.localeCompare(b.severity))
  }
}
