// Judges a call's arguments by its tool's schema.
import { createContext, runInContext, type Context } from 'node:vm'
import type { OutputUnit, Schema } from '@cfworker/json-schema'
import { escapeInvisible } from '../../core/escape.js'
import { quote, quoteSome } from '../../core/quote.js'
import { formatPath } from '../../core/schema.js'
import { showValue } from '../../core/show-value.js'
import { isRecord, toJson } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { plainJson } from '../common/plain-json.js'
import { MISSING_ARGUMENT, UNDECLARED_KEY, UNUSABLE_SCHEMA, WRONG_ARGUMENT, type CallFault } from './faults.js'
import { schemaOfParameters } from './tool-schema.js'

export type JudgeArguments = (given: Row, parameters: unknown) => CallFault | undefined

interface Compiled {
  /** Undefined where the schema does not list all the keys that it takes. */
  keys: string[] | undefined
  errorsOf: (given: unknown) => OutputUnit[]
}

const MOST_SCHEMAS = 1000
const OPENERS = ['additionalProperties', 'unevaluatedProperties', 'patternProperties', 'allOf', 'anyOf', '$ref', 'if']
/** Errors that only say that one further inside follows. */
const WRAPPER = /^(\$ref|allOf|if|dependentSchemas|\w*([pP]roperties|[iI]tems))$/

export async function createArgumentJudge(): Promise<JudgeArguments> {
  const { dereference, validate } = await import('@cfworker/json-schema')
  const cache = new Map<string, Compiled>()

  function compile(parameters: unknown): Compiled {
    const schema = schemaOfParameters(parameters)
    const hasPattern = toJson(schema).includes('"pattern')
    const lookup = dereference(schema)
    // What a reference that leads nowhere stands for is not known, so it allows all.
    for (const each of Object.values(lookup))
      if (isRecord(each) && !((each as Schema).__absolute_ref__! in lookup)) delete each.$ref
    const errorsOf = (given: unknown): OutputUnit[] => validate(given, schema, '2020-12', lookup, false).errors
    const isOpen = !schema.properties || OPENERS.some((key) => schema[key])
    return {
      keys: isOpen ? undefined : Object.keys(schema.properties!),
      errorsOf: hasPattern ? withPatience(errorsOf) : errorsOf,
    }
  }

  return (given, parameters) => {
    const key = toJson(parameters)
    try {
      if (!cache.has(key)) {
        if (cache.size === MOST_SCHEMAS) cache.clear()
        cache.set(key, compile(parameters))
      }
      return judge(given, cache.get(key)!)
    } catch {
      return { fault: UNUSABLE_SCHEMA, evidence: { parameters: showValue(parameters) } }
    }
  }
}

const PATIENCE_MS = 2000
let timed: Context | undefined

/** A pattern can take for ever on a value that it does not match. Then this throws, as it does for every later value. */
function withPatience(errorsOf: Compiled['errorsOf']): Compiled['errorsOf'] {
  let failure: unknown
  return (given) => {
    if (failure) throw failure
    const context = Object.assign((timed ??= createContext()), { work: () => errorsOf(given) })
    try {
      return runInContext('work()', context, { timeout: PATIENCE_MS }) as OutputUnit[]
    } catch (error) {
      throw (failure = error)
    }
  }
}

function judge(stored: Row, { keys, errorsOf }: Compiled): CallFault | undefined {
  // A null is what a table puts in the keys of other calls.
  const stray = keys && Object.keys(stored).find((key) => stored[key] != null && !keys.includes(key))
  if (stray !== undefined) return { fault: UNDECLARED_KEY, evidence: { key: quote(stray), declared: quoteSome(keys!) } }
  const given = plainJson(stored)
  let errors = errorsOf(given)
  while (dropRefusedNulls(given, errors)) errors = errorsOf(given)
  const error = mostTelling(errors)
  if (!error) return undefined

  const { path, value } = follow(given, error.instanceLocation)
  if (error.keyword === 'required') {
    const name = /"(.*)"/s.exec(error.error)![1]!
    return { fault: MISSING_ARGUMENT, evidence: { argument: quote(formatPath([...path, name])) } }
  }
  const argument = path.length > 0 ? quote(formatPath(path)) : 'all of them together'
  if (error.keyword === 'false') return { fault: UNDECLARED_KEY, evidence: { key: argument } }
  const problem = escapeInvisible(error.error.replace(/^Instance\b/, 'Its value').slice(0, 200))
  return { fault: WRONG_ARGUMENT, evidence: { argument, value: showValue(value), problem } }
}

/** A null that its schema does not take stands for a key that is absent. Says whether there was one. */
function dropRefusedNulls(given: unknown, errors: OutputUnit[]): boolean {
  let dropped = false
  for (const { instanceLocation } of errors) {
    const { path, holder, value } = follow(given, instanceLocation)
    if (value === null && isRecord(holder)) dropped = delete holder[path.at(-1)!]
  }
  return dropped
}

/** The first error. Of a choice between schemas, that of the one which was followed furthest. */
function mostTelling(errors: OutputUnit[]): OutputUnit | undefined {
  const own = errors.filter(({ keyword }) => !WRAPPER.test(keyword) || /^(min|max|unique)/.test(keyword))
  const [first] = own
  if (first?.keyword !== 'anyOf') return first ?? errors[0]
  const inside = own.filter(({ keywordLocation }) => keywordLocation.startsWith(`${first.keywordLocation}/`))
  const further = inside.find((each) => each.instanceLocation !== first.instanceLocation || each.keyword !== 'type')
  return further ?? first
}

/** A JSON pointer, such as `#/stops/0/port`. */
function follow(root: unknown, pointer: string): { path: (string | number)[]; holder: unknown; value: unknown } {
  const path: (string | number)[] = []
  let [holder, value]: unknown[] = [undefined, root]
  for (const step of pointer.split('/').slice(1)) {
    const key = decodeURI(step).replaceAll('~1', '/').replaceAll('~0', '~')
    path.push(Array.isArray(value) ? Number(key) : key)
    holder = value
    value = (holder as Row | undefined)?.[key]
  }
  return { path, holder, value }
}
