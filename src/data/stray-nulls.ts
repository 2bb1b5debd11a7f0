// A table gives each object every key that any object in its column has, and fills the absent ones with null.
import { isRecord } from '../core/values.js'
import type { Row } from '../io/columns.js'
import { isStructWithNull } from '../io/tables/values.js'
import type { Conversation, Message } from './messages.js'
import { functionOf } from './tool-calls.js'

/** A value without some of its nulls. It is the value itself where it has none of those. */
type Prune = (value: unknown) => unknown

/** The conversation as its writer meant it. It is the conversation itself where no null is stray. */
export function withoutStrayNulls(conversation: Conversation): Conversation {
  const { tools } = conversation
  return rebuild(conversation, (key, value) => {
    if (key === 'messages') return eachOf(value, (message) => pruneMessage(message as Message, tools))
    if (key === 'tools') return pruneSchema(value)
    return key === 'variables' ? pruneStructs(value) : value
  }) as Conversation
}

/** An object with each value changed, and without those that become undefined. */
function rebuild(holder: unknown, change: (key: string, value: unknown, holder: Row) => unknown): unknown {
  if (!isRecord(holder)) return holder
  const entries = Object.entries(holder).map(([key, value]) => [key, change(key, value, holder)] as const)
  if (entries.every(([key, value]) => Object.is(value, holder[key]))) return holder
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
}

function eachOf(list: unknown, prune: Prune): unknown {
  if (!Array.isArray(list)) return list
  const items = list.map((item) => prune(item))
  return items.every((item, i) => Object.is(item, list[i])) ? list : items
}

/** Drops the nulls of structs, however deep. */
export function pruneStructs(given: unknown): unknown {
  if (Array.isArray(given)) return eachOf(given, pruneStructs)
  return rebuild(given, (_, value, holder) =>
    value === null && isStructWithNull(holder) ? undefined : pruneStructs(value),
  )
}

function pruneMessage(message: Message, tools: Conversation['tools']): unknown {
  return rebuild(message, (key, value) => {
    if (key === 'tool_calls') return eachOf(value, (call) => pruneCall(call, tools))
    // What a tool returns may be any JSON. In a part, a null means nothing, from whichever file it comes.
    if (key !== 'content' || message.role === 'tool') return pruneStructs(value)
    return eachOf(value, (part) => rebuild(part, (_, each) => pruneStructs(each ?? undefined)))
  })
}

function pruneCall(call: unknown, tools: Conversation['tools']): unknown {
  const { name } = functionOf(call)
  const tool = tools?.map(functionOf).find((each) => each.name === name)
  const prune: Prune = (holder) =>
    rebuild(holder, (key, value) => {
      if (key === 'arguments') return pruneArguments(value ?? {}, tool?.parameters ?? tool?.input_schema)
      return prune(value ?? undefined)
    })
  return prune(call)
}

/** A null is meant if its schema takes one. Outside a struct it is meant unless the schema lacks its key. */
function pruneArguments(given: unknown, schema: unknown): unknown {
  const { properties, items, additionalProperties } = isRecord(schema) ? schema : ({} as Row)
  if (Array.isArray(given)) return eachOf(given, (item) => pruneArguments(item, items))
  return rebuild(given, (key, value, holder) => {
    const own = isRecord(properties) && Object.hasOwn(properties, key) ? properties[key] : undefined
    if (value !== null) return pruneArguments(value, own)
    const isMeant = isStructWithNull(holder)
      ? takesNull(own)
      : own != null || !isRecord(properties) || additionalProperties
    return isMeant ? null : undefined
  })
}

function takesNull(schema: unknown): boolean {
  if (!isRecord(schema)) return false
  const choices = [schema.anyOf, schema.oneOf].flat()
  return schema.nullable === true || [schema.type].flat().includes('null') || choices.some(takesNull)
}

/** A null is no schema for a property, in any file. It may be a default. */
export function pruneSchema(given: unknown, areProperties = false): unknown {
  if (Array.isArray(given)) return eachOf(given, pruneSchema)
  return rebuild(given, (key, value, holder) => {
    if (value !== null) return pruneSchema(value, !areProperties && key === 'properties')
    return areProperties || (isStructWithNull(holder) && key !== 'default') ? undefined : null
  })
}
