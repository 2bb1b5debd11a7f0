import { describe, inject, test, type ExpectStatic, type TestContext } from 'vitest'
import type { CommonOptions } from '../matchers/adapter/define.js'
import { isRedacted } from '../matchers/adapter/redaction.js'
import { framesAbove, pointAt } from '../matchers/adapter/stack.js'
import { loadRequested, otherTokenizer, type OtherTokenizer } from '../src/checks/tokenizer/arguments.js'
import { isNotApplicable, messageOf, redactError, UsageError } from '../src/core/errors.js'
import { checkOptions, either, is, wholeFrom, type Rules } from '../src/core/options.js'
import { checkPolicyCodes, POLICY_RULES } from '../src/core/policy.js'
import { SETTINGS_KEY, TIMEOUT_MS } from '../src/plugin/settings.js'
import type { Tokenizer } from '../src/tokenizers/tokenizer.js'
import '../matchers/setup.js'

/** The options that every preset takes. Those of matchers hold for each of its checks. */
export interface SuiteOptions<Checks> extends CommonOptions {
  /** The name of the `describe` block. */
  name?: string
  /** Of each test, in milliseconds. Default: the plugin's, or without it ten minutes. */
  timeout?: number
  /** By name: `false` turns a check off, and an object tunes it. */
  checks?: { [K in keyof Checks]?: (Checks[K] & CommonOptions) | false }
}

export const SUITE_RULES: Rules<SuiteOptions<object>> = {
  name: is.string,
  timeout: wholeFrom(0),
  checks: is.object,
  ...POLICY_RULES,
  print: is.boolean,
}

export interface Check<Tuning> {
  title: string
  /** What the preset's arguments lack for this check. It is then left out, unless the user asked for it. */
  lacks?: string | false
  run(expect: ExpectStatic, options: Tuning & CommonOptions): Promise<void>
}

/** Declares one `describe` block, with a test for each check that is on and possible. */
export function declareSuite<Checks extends Record<keyof Checks, object>>(
  preset: string,
  defaultName: string,
  {
    name = defaultName,
    timeout,
    checks: tuning = {},
    allow = [],
    warn = [],
    tolerate,
    strict,
    redact,
    print = true,
  }: SuiteOptions<Checks>,
  checks: { [K in keyof Checks]: Check<Checks[K]> },
): void {
  const all = Object.entries<Check<object>>(checks)
  const tuned = tuning as Record<string, CommonOptions | false | undefined>
  const offOrObject = either({ wants: 'false', accepts: (value) => value === false }, is.object)
  checkOptions(`${preset}, in checks`, tuned, Object.fromEntries(all.map(([key]) => [key, offOrObject])))
  checkPolicyCodes(preset, { allow, warn, tolerate })

  const chosen = all.filter(([key, { lacks }]) => {
    if (lacks && tuned[key]) throw new UsageError(`${preset}: the check ${key} needs ${lacks}.`)
    return !lacks && tuned[key] !== false
  })
  if (chosen.length === 0) throw new UsageError(`${preset}: with these arguments there is nothing to check.`)

  // The first frame is the preset's own.
  const frames = framesAbove(declareSuite, 1)
  describe(name, () => {
    for (const [key, check] of chosen) {
      const own = tuned[key] || {}
      const options = {
        strict,
        print,
        ...own,
        allow: [...allow, ...(own.allow ?? [])],
        warn: [...warn, ...(own.warn ?? [])],
        tolerate: { ...tolerate, ...own.tolerate },
        redact: redact || own.redact,
      }
      const run = async ({ expect, task, skip }: TestContext): Promise<void> => {
        try {
          await check.run(expect, options)
        } catch (error) {
          const safe = isRedacted(options) ? redactError(error) : error
          // A check that the user tuned was asked for by name.
          if (!isNotApplicable(error) || tuned[key]) throw pointAt(frames, safe)
          const why = messageOf(safe).replace('\nFix:', '')
          // Vitest's default reporter shows no reason for a skip.
          if (options.print) console.log(`Skipped: ${why}`)
          task.meta.llmDataSkipped = why
          skip(why)
        } finally {
          for (const soft of task.result?.errors ?? []) pointAt(frames, soft)
        }
      }
      test(`${key}: ${check.title}`, run, timeout ?? (inject(SETTINGS_KEY) ? undefined : TIMEOUT_MS))
    }
  })
}

/** Reads a preset's argument. What is wrong with one is thrown outside any matcher, and may quote text. */
export function readArgument<T>(options: CommonOptions, read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw isRedacted(options) ? redactError(error) : error
  }
}

/** Runs `work` once, when it is first needed. */
export function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined
  return () => (result ??= work())
}

/** Loads on the first call, so that a source that fails to load fails the tests that need it, and no others. */
export function lazyTokenizer(preset: string, given: OtherTokenizer): () => Promise<Tokenizer> {
  const request = otherTokenizer(preset, 'tokenizer', given)
  return once(() => loadRequested(request))
}
