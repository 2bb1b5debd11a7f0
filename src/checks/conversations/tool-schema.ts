// A tool's parameters as people write them, as a JSON Schema that a validator can be trusted with.
import type { Schema } from '@cfworker/json-schema'
import { isRecord } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { unpack } from '../../io/text/cells.js'
import { tryParse } from '../../io/text/json-value.js'
import { plainJson } from '../common/plain-json.js'

const TYPES = new Map(
  Object.entries({
    string: 'string str',
    integer: 'integer int long',
    number: 'number float double',
    boolean: 'boolean bool',
    array: 'array list tuple set sequence arraylist',
    object: 'object dict mapping map hashmap',
    null: 'null none nonetype',
  }).flatMap(([type, names]) => names.split(' ').map((name) => [name, type])),
)

const ONE_SCHEMA =
  /^(items|additionalItems|additionalProperties|unevaluated\w+|contains|propertyNames|not|if|then|else)$/
const LIST_OF_SCHEMAS = /^(items|prefixItems|allOf|anyOf|oneOf)$/
const MAP_OF_SCHEMAS = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/
const BOUND = /^(minimum|maximum|exclusiveM(in|ax)imum|multipleOf|(min|max)(Length|Items|Properties|Contains))$/

/** `parameters` may also be a map or a list of parameters, with no schema around them. */
export function schemaOfParameters(parameters: unknown): Schema {
  const given = unpack(parameters)
  if (Array.isArray(given)) {
    const named = given.filter(isRecord).map((each) => [each.name, each])
    return named.length > 0 ? schemaOf({ properties: Object.fromEntries(named) }) : {}
  }
  return schemaOf(isRecord(given) && isParameterMap(given) ? { properties: given } : given)
}

/** As xLAM has them. A parameter may be called `type`, or even `properties`. */
function isParameterMap(parameters: Row): boolean {
  const entries = Object.entries(parameters).filter(([, value]) => value !== null)
  const describesOne = (value: unknown): boolean =>
    isRecord(value) && (typeof value.type === 'string' || typeof value.description === 'string')
  return entries.length > 0 && entries.every(([key, value]) => describesOne(value) && key !== 'additionalProperties')
}

/** Keeps the keywords that constrain a value and are well formed. `format` only describes one. */
function schemaOf(given: unknown): Schema {
  if (!isRecord(given)) return {}
  const inner = (each: unknown): Schema | boolean => (typeof each === 'boolean' ? each : schemaOf(each))
  const schema: Row = typeOf(given.type)
  for (const [key, value] of Object.entries(given)) {
    // A null is what a table puts in the keys of other schemas.
    if (value == null) continue
    if (Array.isArray(value)) {
      if (value.length === 0) continue
      if (LIST_OF_SCHEMAS.test(key)) schema[key] = value.map(inner)
      else if (key === 'required' || key === 'enum' || key === 'const') schema[key] = plainJson(value)
    } else if (MAP_OF_SCHEMAS.test(key) && isRecord(value)) {
      const declared = Object.entries(value).filter(([, each]) => each != null)
      schema[key] = Object.fromEntries(declared.map(([name, each]) => [name, inner(each)]))
    } else if (ONE_SCHEMA.test(key)) schema[key] = inner(value)
    // Gemini writes some bounds as text.
    else if (BOUND.test(key) && typeof value !== 'boolean' && !Number.isNaN(Number(value))) schema[key] = Number(value)
    else if (key === 'pattern' ? isSafePattern(value) : /^(const|uniqueItems|dependentRequired)$/.test(key))
      schema[key] = plainJson(value)
    else if (key === '$ref' && typeof value === 'string' && value.startsWith('#')) schema[key] = value
  }
  return withHabits(schema as Schema, given)
}

/** What OpenAPI, Gemini and old drafts say in another way, and what is seldom meant as strictly as it reads. */
function withHabits(schema: Schema, given: Row): Schema {
  const required = Object.entries(isRecord(given.properties) ? given.properties : {}).flatMap(([name, each]) =>
    isRecord(each) && each.required === true ? name : [],
  )
  if (required.length > 0) schema.required = [...(schema.required ?? []), ...required]
  if (schema.enum && [schema.type].flat().some((type) => type === 'integer' || type === 'number'))
    schema.enum = schema.enum.map((each: unknown) => (typeof each === 'string' ? (tryParse(each) ?? each) : each))
  if (given.nullable === true) {
    if (schema.type) schema.type = [...[schema.type].flat(), 'null']
    schema.enum?.push(null)
  }
  // Choices that differ only in their `format` are alike here.
  if (schema.oneOf) schema.allOf = [...(schema.allOf ?? []), { anyOf: schema.oneOf }]
  delete schema.oneOf
  if (!Object.keys(schema.patternProperties ?? {}).every(isSafePattern)) {
    schema.patternProperties = {}
    schema.additionalProperties = true
  }
  return schema
}

/** One that JavaScript reads, and that repeats no group, which can take for ever. */
function isSafePattern(pattern: unknown): boolean {
  if (typeof pattern !== 'string' || /\)[*+{]/.test(pattern)) return false
  return tryParse(pattern, (source) => new RegExp(source, 'u')) !== undefined
}

/** From JSON Schema's names, Gemini's or Python's: `INTEGER`, `int, optional`, `List[str]`. Any other allows all. */
function typeOf(given: unknown): Row {
  const read = [given].flat().map((name) => (typeof name === 'string' ? readType(name) : undefined))
  if (read.length === 0 || read.includes(undefined)) return {}
  return { ...(read.length === 1 && read[0]), type: read.flatMap((each) => each!.type) }
}

function readType(written: string): { type: string[]; items?: Row } | undefined {
  const [, name = '', inside, remark = ''] =
    /^(?:typing\.)?(\w+)(?:\[(.*)\])?(,\s*(?:optional|default|required).*)?$/i.exec(written.trim()) ?? []
  const isOptional = name === 'Optional'
  const type = TYPES.get(name.toLowerCase())
  const own = isOptional ? readType(inside ?? '') : type === undefined ? undefined : { type: [type] }
  if (!own) return undefined
  return {
    ...own,
    ...(inside !== undefined && /^(list|set|sequence)$/i.test(name) && { items: typeOf(inside) }),
    ...((isOptional || /optional/i.test(remark)) && { type: [...own.type, 'null'] }),
  }
}
