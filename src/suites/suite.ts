import { toPassCheck } from '../checks/own/check.js'
import { codesOf, OWN_CHECK_RULE, type OwnCheck } from '../checks/own/define.js'
import { CODES, type Codes } from '../core/codes.js'
import type { RunContext } from '../core/context.js'
import { UsageError } from '../core/errors.js'
import { executionOf, EXECUTOR_RULES, type ExecutorOptions } from '../core/executor.js'
import { checkOptions, either, is, listOf, wholeFrom, type Rules } from '../core/options.js'
import { checkPolicyCodes, COMMON_RULES, type CommonOptions } from '../core/policy.js'
import { once } from '../core/values.js'
import { refuseUngrouped, type GroupOptions } from '../data/groups.js'
import { invoke, type Invocation } from '../run/check.js'
import { loadRequested, otherTokenizer, type OtherTokenizer } from '../tokenizers/arguments.js'
import type { Tokenizer } from '../tokenizers/tokenizer.js'

/** The options that every preset takes. Those of matchers hold for each of its checks. */
export interface SuiteOptions<Checks> extends CommonOptions, ExecutorOptions {
  /** The name of the `describe` block. */
  name?: string
  /** Of each test, in milliseconds. Default: the plugin's, or without it ten minutes. */
  timeout?: number
  /** By name: `false` turns a check off, and an object tunes it. */
  checks?: { [K in keyof Checks]?: (Checks[K] & CommonOptions) | false }
  /** Your own checks, from `defineCheck`. Each is one more test. */
  also?: readonly OwnCheck[]
}

export const SUITE_RULES: Rules<SuiteOptions<object>> = {
  name: is.string,
  timeout: wholeFrom(0),
  checks: is.object,
  also: listOf('an array of checks from defineCheck()', OWN_CHECK_RULE),
  ...COMMON_RULES,
  ...EXECUTOR_RULES,
}

type Calls = Invocation | Invocation[]

export interface SuiteCheck<Tuning> {
  title: string
  /** What the preset's arguments lack for this check. It is then left out, unless the user asked for it. */
  lacks?: string | false
  /** `apart`: it times a source, so it reads that alone. `pass`: the first of these runs with the rest, and the others reuse its pass. */
  runs?: 'apart' | 'pass'
  /** It throws `NotApplicable` if the data leaves nothing to check. */
  calls(options: Tuning & CommonOptions, context: RunContext): Calls | Promise<Calls>
  /** The same, once its calls have passed. */
  afterwards?(): Promise<void>
}

/** A check that is on and possible, with the user's options. */
export interface ChosenCheck extends SuiteCheck<object> {
  options: CommonOptions
  /** The user tuned it, so it may not be skipped. */
  isAskedFor: boolean
}

export interface Suite {
  name: string
  checks: ChosenCheck[]
  ownCodes: Codes
  eachGroup?: boolean
  execution: ExecutorOptions
}

interface SuiteDefinition<Checks> {
  preset: string
  name: string
  checks: { [K in keyof Checks]: SuiteCheck<Checks[K]> }
  /** What the user's own checks visit, or what the preset's arguments lack for them. */
  visited: string | (() => unknown[] | Promise<unknown[]>)
}

export function createSuite<Checks extends Record<keyof Checks, object>>(
  given: SuiteOptions<Checks> & GroupOptions,
  { preset, name, checks, visited }: SuiteDefinition<Checks>,
): Suite {
  const { also = [], allow = [], warn = [], tolerate, baseline, strict, redact, print = true, groupBy } = given
  refuseUngrouped(preset, given)
  const all = Object.entries<SuiteCheck<object>>(checks)
  const tuned = (given.checks ?? {}) as Record<string, CommonOptions | false | undefined>
  const offOrObject = either({ wants: 'false', accepts: (value) => value === false }, is.object)
  checkOptions(`${preset}, in checks`, tuned, Object.fromEntries(all.map(([key]) => [key, offOrObject])))
  const ownCodes = codesOf(also)
  checkPolicyCodes(preset, given, { ...CODES, ...ownCodes })
  const choose = (key: string, check: SuiteCheck<object>, own?: CommonOptions): ChosenCheck => ({
    ...check,
    title: `${key}: ${check.title}`,
    isAskedFor: own !== undefined,
    options: {
      baseline,
      strict,
      print,
      ...own,
      allow: [...allow, ...(own?.allow ?? [])],
      warn: [...warn, ...(own?.warn ?? [])],
      tolerate: { ...tolerate, ...own?.tolerate },
      redact: redact || own?.redact,
    },
  })

  const chosen = all.flatMap(([key, check]) => {
    const own = tuned[key]
    if (check.lacks && own) throw new UsageError(`${preset}: the check ${key} needs ${check.lacks}.`)
    return check.lacks || own === false ? [] : choose(key, check, own)
  })
  for (const check of also as OwnCheck<unknown>[]) {
    if (typeof visited === 'string') throw new UsageError(`${preset}: also needs ${visited}.`)
    const calls = async (options: CommonOptions): Promise<Calls> =>
      (await visited()).map((data) => invoke(toPassCheck, data, check, { groupBy, ...options }))
    chosen.push(choose('also', { title: check.name, calls }, {}))
  }
  if (chosen.length === 0) throw new UsageError(`${preset}: with these arguments there is nothing to check.`)
  return {
    name: given.name ?? name,
    checks: chosen,
    ownCodes,
    eachGroup: given.eachGroup,
    execution: executionOf(given),
  }
}

/** Loads on the first call, so that a source that fails to load fails the tests that need it, and no others. */
export function lazyTokenizer(preset: string, given: OtherTokenizer): () => Promise<Tokenizer> {
  const request = otherTokenizer(preset, 'tokenizer', given)
  return once(() => loadRequested(request))
}
