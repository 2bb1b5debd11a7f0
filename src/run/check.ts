import type { AnyCheck, Check } from '../checks/check.js'
import { codesOf, isOwnCheck } from '../checks/own/define.js'
import { CODES, type Codes } from '../core/codes.js'
import { createContext, finishReading, type RunContext } from '../core/context.js'
import { UsageError } from '../core/errors.js'
import { executionOf, type ExecutorOptions } from '../core/executor.js'
import { checkArgument, checkOptions } from '../core/options.js'
import {
  applyPolicy,
  checkPolicyCodes,
  COMMON_RULES,
  hideInReport,
  redactReport,
  type CommonOptions,
} from '../core/policy.js'
import { createReport, type CheckReport, type Finding, type Found } from '../core/report.js'
import { refuseUngrouped, type GroupOptions } from '../data/groups.js'
import { warnOfClass } from '../tokenizers/class-difference.js'
import { onTrustedIds } from '../tokenizers/distrust.js'
import { isLoaded } from '../tokenizers/tokenizer.js'
import { isBaselineNews, withBaseline, withoutKnown, type BaselineUse } from './baseline/use.js'
import { carryOut } from './carry-out.js'
import { spread } from './parts/spread.js'

/** A check with what it is given: its arguments, and then perhaps its options. */
export interface Invocation {
  check: AnyCheck
  subject: unknown
  given: unknown[]
  /** Codes of users' checks that the options may name, as those of a preset do. */
  ownCodes?: Codes
  /** That of a preset, which holds unless the options say otherwise. */
  eachGroup?: boolean
}

export function invoke<Args extends unknown[], Options extends object>(
  check: Check<Args, Options>,
  subject: unknown,
  ...given: NoInfer<[...Args, Options & CommonOptions]>
): Invocation {
  return { check, subject, given }
}

/** Every place of one finding. */
export type FaultList = Required<Pick<Found, 'code' | 'severity' | 'places'>>

export interface Outcome {
  report: CheckReport
  lists: FaultList[]
  /** The call as a message shows it: `tokenizer` and `toHaveFertilityBelow(1.5)`. */
  shown: [subject: string | undefined, call: string]
  /** Whether to print the report, also if it passes. */
  print: boolean
  /** The first error that says that a part of the data was not read. */
  unread?: Finding
}

/** Checks the arguments, carries out the check's plan, and judges what it found by the options. */
export async function runCheck(
  invocation: Invocation,
  outer: RunContext,
  baselineAt?: (file: string | URL) => Promise<BaselineUse>,
): Promise<Outcome> {
  const { check, subject, given } = invocation
  const { name, parameters = {} } = check
  const [args, stated] = readArguments(check, given)
  const own = args.find(isOwnCheck)
  const codes: Codes = { ...invocation.ownCodes, ...CODES, ...codesOf(own ? [own] : []) }
  checkPolicyCodes(name, stated, codes)
  refuseUngrouped(name, stated)
  const eachGroup = stated.eachGroup ?? invocation.eachGroup
  const isGrouped = eachGroup === true && stated.groupBy !== undefined
  const options = {
    ...stated,
    ...(isGrouped && { eachGroup }),
    redact: outer.redact === true || stated.redact === true,
  }
  if (stated.baseline !== undefined && stated.executor)
    throw new UsageError(`${name}: a baseline is keyed by the rows, which an executor reads elsewhere. Leave one out.`)
  const use = stated.baseline === undefined ? undefined : await baselineAt!(stated.baseline)
  const execution = { ...executionOf(outer.execution, stated), insists: stated.executor !== undefined }
  const { context, summary, viewer } = await onTrustedIds(async (notes) => {
    const own = {
      ...withBaseline({ ...outer, ...createContext(outer.signal), progress: outer.progress }, use?.baseline),
      notes,
      groupBy: stated.groupBy,
      eachGroup,
      redact: options.redact,
      views: outer.views && [],
      run: outer.run ?? {},
      subject,
      spread,
      execution,
    }
    const result = await carryOut(check, { name, subject, options, context: own }, args)
    if (isLoaded(subject)) await warnOfClass(subject, own)
    await finishReading(own)
    return { context: own, ...result }
  })

  const expected = isGrouped ? `${summary.expected}, also in each group by ${stated.groupBy}` : summary.expected
  const found = { ...summary, expected, findings: [...summary.findings, ...context.faults.findings()] }
  const fresh = use ? await withoutKnown(found, use, context.twins!, codes, options.allow) : found
  const { pass, ...judged } = applyPolicy(fresh, context, options, codes)
  await viewer?.finish(judged)
  const { views } = context
  const whole = { ...createReport(own?.name ?? name, judged), pass, ...(views && { views }) }
  const report = options.redact ? redactReport(whole) : hideInReport(whole)
  const shownArguments = Object.keys(parameters).map((parameter, i) => showArgument(parameter, args[i]))
  return {
    report,
    lists: judged.findings.flatMap(({ code, severity, places }) => (places?.length ? { code, severity, places } : [])),
    shown: [
      typeof check.subject === 'string' ? check.subject : check.subject(subject, report),
      `${name}(${shownArguments.join(', ')})`,
    ],
    print: isBaselineNews(report) || (options.print ?? check.prints?.(report) ?? false),
    unread: report.findings.find(({ code, severity }) => codes[code]!.unread && severity === 'error'),
  }
}

function readArguments(
  { name, parameters = {}, options: rules }: AnyCheck,
  given: unknown[],
): [args: unknown[], options: CommonOptions & GroupOptions & ExecutorOptions] {
  const names = Object.keys(parameters)
  if (given.length > names.length + 1) {
    throw new UsageError(`${name}: too many arguments. It takes (${[...names, 'options'].join(', ')}).`)
  }
  names.forEach((parameter, i) => checkArgument(name, parameter, given[i], parameters[parameter]!))
  const [options = {}] = given.slice(names.length) as [CommonOptions?]
  checkOptions(name, options, { ...rules, ...COMMON_RULES })
  return [given.slice(0, names.length), options]
}

/** Numbers are shown as given. Anything else could be the user's text, and is shown by its parameter's name. */
function showArgument(parameter: string, value: unknown): string {
  if (typeof value === 'number') return String(Number(value.toPrecision(12)))
  return Array.isArray(value) && value.every((each) => typeof each === 'number') ? `[${value.join(', ')}]` : parameter
}
