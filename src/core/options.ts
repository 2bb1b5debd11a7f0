import { UsageError } from './errors.js'
import { quote } from './quote.js'
import { didYouMean } from './suggest.js'
import { isPromise, isRecord, kindOf } from './values.js'

/** What an argument or option may be. */
export interface Rule {
  wants: string
  accepts(value: unknown): boolean
  required?: boolean
  /** Where it is one of a few strings. */
  choices?: readonly string[]
}

/** One rule for every option of `T`, so that an option cannot be added without its check. */
export type Rules<T> = { [K in keyof T]-?: Rule }

export function rule(wants: string, accepts: (value: unknown) => boolean): Rule {
  return { wants, accepts }
}

export function required(inner: Rule): Rule {
  return { ...inner, required: true }
}

export function oneOf(...choices: readonly string[]): Rule {
  const wants = `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`
  return { ...rule(wants, (value) => choices.includes(value as string)), choices }
}

export function either(...rules: Rule[]): Rule {
  return rule(rules.map(({ wants }) => wants).join(' or '), (value) => rules.some((each) => each.accepts(value)))
}

export function listOf(wants: string, item: Rule): Rule {
  return rule(wants, (value) => Array.isArray(value) && value.every((each) => item.accepts(each)))
}

export function wholeFrom(least: number): Rule {
  return rule(`a whole number from ${least}`, (value) => Number.isSafeInteger(value) && (value as number) >= least)
}

function numberWhere(wants: string, accepts: (value: number) => boolean): Rule {
  return rule(wants, (value) => typeof value === 'number' && accepts(value))
}

function rangeUpTo(wants: string, most: number): Rule {
  return rule(wants, (value) => {
    if (!Array.isArray(value) || value.length !== 2 || value.some((end) => typeof end !== 'number')) return false
    return value[0] >= 0 && value[0] <= value[1] && value[1] <= most
  })
}

const range = rangeUpTo('[low, high] with 0 <= low <= high', Infinity)

export const is = {
  /** For a value that the code which uses it checks, with a better message than a rule could give. */
  checkedLater: rule('a value', () => true),
  null: rule('null', (value) => value === null),
  boolean: rule('true or false', (value) => typeof value === 'boolean'),
  string: rule('a string', (value) => typeof value === 'string' && value !== ''),
  strings: rule(
    'an array of strings',
    (value) => Array.isArray(value) && value.every((each) => typeof each === 'string'),
  ),
  path: rule('a path', (value) => (typeof value === 'string' && value !== '') || value instanceof URL),
  function: rule('a function', (value) => typeof value === 'function'),
  object: rule('an object', (value) => isRecord(value) && !isPromise(value)),
  integer: rule('a whole number', Number.isSafeInteger),
  positive: numberWhere('a number above 0', (value) => value > 0 && value < Infinity),
  share: numberWhere('a number from 0 to 1', (value) => value >= 0 && value <= 1),
  countOrAll: either(
    wholeFrom(1),
    numberWhere('Infinity', (value) => value === Infinity),
  ),
  range,
  countOrRange: either(wholeFrom(1), range),
  shareRange: rangeUpTo('[low, high] with 0 <= low <= high <= 1', 1),
} satisfies Record<string, Rule>

function show(value: unknown): string {
  if (typeof value === 'string') return quote(value)
  if (typeof value === 'number') return String(value)
  if (Array.isArray(value) && value.length > 0 && value.length <= 4) return `[${value.map(show).join(', ')}]`
  return kindOf(value)
}

export function checkArgument(caller: string, name: string, value: unknown, expected: Rule): void {
  if (!expected.accepts(value)) {
    const hint = typeof value === 'string' ? didYouMean(value, expected.choices ?? []) : ''
    throw new UsageError(`${caller}: ${name} must be ${expected.wants}, but is ${show(value)}.${hint}`)
  }
}

/** Throws on an unknown option, a value of the wrong kind, or a required option that is missing. */
export function checkOptions<T extends object>(caller: string, options: T, rules: Rules<NoInfer<T>>): void {
  if (!is.object.accepts(options))
    throw new UsageError(`${caller}: options must be an object, but are ${kindOf(options)}.`)
  const known: Record<string, Rule> = rules
  for (const name of Object.keys(options)) {
    if (!Object.hasOwn(known, name)) {
      throw new UsageError(
        `${caller}: unknown option ${quote(name)}.${didYouMean(name, Object.keys(known))} The options are ${Object.keys(known).join(', ')}.`,
      )
    }
  }
  for (const [name, expected] of Object.entries(known)) {
    const value = (options as Record<string, unknown>)[name]
    if (value !== undefined) checkArgument(caller, name, value, expected)
    else if (expected.required) throw new UsageError(`${caller}: the option ${name} is required.`)
  }
}
