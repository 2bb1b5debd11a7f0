import { inject, type MatcherState } from 'vitest'
import { CODES } from '../../src/core/codes.js'
import { finishReading, type RunContext } from '../../src/core/context.js'
import { InputError, messageOf, redactError, UsageError } from '../../src/core/errors.js'
import { checkArgument, checkOptions, is, type Rule, type Rules } from '../../src/core/options.js'
import { applyPolicy, checkPolicyCodes, POLICY_RULES, type Policy } from '../../src/core/policy.js'
import type { CheckReport } from '../../src/core/report.js'
import type { View } from '../../src/core/views.js'
import { SETTINGS_KEY } from '../../src/plugin/settings.js'
import { formatReport } from '../../src/report/text.js'
import { warnOfClass } from '../../src/tokenizers/class-difference.js'
import { isLoaded } from '../../src/tokenizers/tokenizer.js'
import { forgetEarlierAttempts, publish } from './publish.js'
import { isRedacted } from './redaction.js'
import { supervise } from './supervise.js'

/** The options that every matcher takes. */
export interface CommonOptions extends Policy {
  /** Print what was measured, also when the check passes. */
  print?: boolean
}

interface Call<Options> {
  name: string
  subject: unknown
  options: Options & CommonOptions
  context: RunContext
  state: MatcherState
}

export interface Definition<Args extends unknown[], Options extends object> {
  name: string
  /** How the subject is called in the first line of a message. */
  subject: string | ((subject: unknown, report: CheckReport) => string)
  /** The arguments before the options, in order. */
  parameters: Record<string, Rule>
  options: Rules<Options>
  /** Whether the report is printed when the test passes, unless the user says otherwise. */
  prints?: (report: CheckReport) => boolean
  check(call: Call<Options>, ...args: Args): Promise<CheckReport>
}

interface Verdict {
  pass: boolean
  message(): string
}

export type Matcher = (this: MatcherState, subject: unknown, ...args: unknown[]) => Promise<Verdict>

/** Makes a check a matcher, with all that matchers have in common. */
export function defineMatcher<Args extends unknown[], Options extends object = object>(
  definition: Definition<Args, Options>,
): Matcher {
  return function matcher(subject, ...args) {
    // An asymmetric matcher cannot wait: `expect.not.toRoundTrip()` would match anything.
    if (!('assertion' in this))
      throw new UsageError(`${definition.name} is async, so it cannot be used inside another matcher.`)
    const redact = isRedacted(args.at(-1) as CommonOptions | undefined)
    if (this.task) forgetEarlierAttempts(this.task)
    return run(definition, this, subject, args, redact).catch((error: unknown) => {
      const safe = redact ? redactError(error) : error
      if (safe !== error && this.task) (this.task.meta.llmDataRedacted ??= []).push(messageOf(safe))
      throw safe
    })
  }
}

async function run<Args extends unknown[], Options extends object>(
  definition: Definition<Args, Options>,
  state: MatcherState,
  subject: unknown,
  given: unknown[],
  redact: boolean,
): Promise<Verdict> {
  const { name } = definition
  const { args, options } = readArguments(definition, given)
  const report = await supervise(name, state.task, inject(SETTINGS_KEY), async (context) => {
    const { groupBy } = options as { groupBy?: string }
    const views: View[] | undefined = inject(SETTINGS_KEY)?.report ? [] : undefined
    const found = await definition.check(
      { name, subject, options: { ...options, redact }, context: { ...context, groupBy, redact, views }, state },
      ...args,
    )
    if (isLoaded(subject)) await warnOfClass(subject, context)
    await finishReading(context)
    return applyPolicy({ ...found, ...(views && { views }) }, context, { ...options, redact })
  })

  const negated = Boolean(state.isNot)
  if (negated) refuseUnread(report)
  const receiver = typeof definition.subject === 'string' ? definition.subject : definition.subject(subject, report)
  const shown = Object.keys(definition.parameters).map((parameter, i) => showArgument(parameter, args[i]))
  const title = `expect(${receiver})${negated ? '.not' : ''}.${name}(${shown.join(', ')})`
  const print = options.print ?? definition.prints?.(report) ?? false
  await publish(report, state.task, { title, negated, print, polled: state.poll })
  return { pass: report.pass, message: () => formatReport(report, title, negated) }
}

/** Data that was not read is no verdict, so `.not` must not pass on it. */
function refuseUnread({ findings }: CheckReport): void {
  const found = findings.find(({ code, severity }) => CODES[code].unread && severity === 'error')
  if (found)
    throw new InputError(`${found.code}: ${found.summary}.`, { location: found.cases[0]?.location, fix: found.fix })
}

function readArguments<Args extends unknown[], Options extends object>(
  { name, parameters, options: rules }: Definition<Args, Options>,
  given: unknown[],
): { args: Args; options: Options & CommonOptions } {
  const names = Object.keys(parameters)
  if (given.length > names.length + 1) {
    throw new UsageError(`${name}: too many arguments. It takes (${[...names, 'options'].join(', ')}).`)
  }
  names.forEach((parameter, i) => checkArgument(name, parameter, given[i], parameters[parameter]!))
  const [options = {}] = given.slice(names.length) as [CommonOptions?]
  checkOptions(name, options, { ...rules, ...POLICY_RULES, print: is.boolean })
  checkPolicyCodes(name, options)
  return { args: given.slice(0, names.length) as Args, options: options as Options & CommonOptions }
}

/** Numbers are shown as given. Anything else could be the user's text, and is shown by its parameter's name. */
function showArgument(parameter: string, value: unknown): string {
  if (typeof value === 'number') return String(Number(value.toPrecision(12)))
  return Array.isArray(value) && value.every((each) => typeof each === 'number') ? `[${value.join(', ')}]` : parameter
}
