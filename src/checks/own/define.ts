import { isGeneratorFunction } from 'node:util/types'
import type { Codes, FindingCode, Severity } from '../../core/codes.js'
import { UsageError } from '../../core/errors.js'
import { checkOptions, is, oneOf, required, rule, type Rules } from '../../core/options.js'
import { quote } from '../../core/quote.js'

export interface OwnFault {
  /** The likely cause. */
  cause: string
  fix: string
  /** Default: `error`. */
  severity?: Severity
  /** Of a warning: the share of the rows above which it is an error. */
  ceiling?: number
}

/** Where in its item a fault is, and what shows it. A string is evidence. */
export type FlagDetail =
  | string
  | {
      position?: number
      character?: number
      turn?: number
      side?: 'chosen' | 'rejected'
      evidence?: Record<string, unknown>
    }

export interface OwnCheckDefinition<Item, Code extends string> {
  name: string
  /** By code. */
  faults: Record<Code, OwnFault>
  /** A detail that is slow to make can be a function, which is called only for the cases that are shown. */
  visit: (item: Item, flag: (code: NoInfer<Code>, detail?: FlagDetail | (() => FlagDetail)) => void) => unknown
}

// Registered, because Vitest may load this package twice: once through Vite and once through Node.
const OWN = Symbol.for('vitest-llm-data.check')

/** For `toPassCheck`, or a preset's `also`. */
export interface OwnCheck<Item = never, Code extends string = string> extends Readonly<
  OwnCheckDefinition<Item, string>
> {
  /** Its codes. */
  readonly [OWN]: Code[]
}

/** Options in which codes may also be those of the user's own checks. */
export type WithCodes<Options, Code extends string> = Omit<Options, 'allow' | 'warn' | 'tolerate'> & {
  allow?: readonly (FindingCode | NoInfer<Code>)[]
  warn?: readonly (FindingCode | NoInfer<Code>)[]
  tolerate?: Partial<Record<FindingCode | NoInfer<Code>, number>>
}

const FAULT_RULES: Rules<OwnFault> = {
  cause: required(is.string),
  fix: required(is.string),
  severity: oneOf('error', 'warning'),
  ceiling: is.share,
}

/** A rule of your own, for each row, document, conversation, pair, example or batch. */
// oxlint-disable-next-line typescript/no-explicit-any -- the item is whatever the user's source holds
export function defineCheck<Item = any, Code extends string = string>(
  definition: OwnCheckDefinition<Item, Code>,
): OwnCheck<Item, Code> {
  checkOptions('defineCheck', definition, {
    name: required(is.string),
    faults: required(is.object),
    visit: required(is.function),
  })
  if (isGeneratorFunction(definition.visit))
    throw new UsageError('defineCheck: visit is a generator, whose body would never run. Remove the *, and call flag.')
  const faults = Object.entries<OwnFault>(definition.faults)
  if (faults.length === 0)
    throw new UsageError("defineCheck: faults must name a code, as in { 'no-source': { cause: '…', fix: '…' } }.")
  for (const [code, fault] of faults) {
    checkOptions(`defineCheck, in the fault ${quote(code)}`, fault, FAULT_RULES)
    if (fault.ceiling !== undefined && fault.severity !== 'warning')
      throw new UsageError(`defineCheck: the ceiling of ${quote(code)} needs severity: 'warning'.`)
  }
  return { ...definition, [OWN]: faults.map(([code]) => code as Code) }
}

export function isOwnCheck(value: unknown): value is OwnCheck<unknown> {
  return (value as OwnCheck | null | undefined)?.[OWN] !== undefined
}

export const OWN_CHECK_RULE = rule('what defineCheck() returns', isOwnCheck)

export function codesOf(checks: readonly OwnCheck[]): Codes {
  const faults = checks.flatMap((check) => Object.entries(check.faults))
  return Object.fromEntries(
    faults.map(([code, { severity = 'error', ceiling }]) => [code, { severity, ceiling, perRow: true }]),
  )
}
