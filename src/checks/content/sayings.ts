// The strings of a row of any shape, each with the part that it plays.
import { isRecord } from '../../core/values.js'
import { originOf } from '../../data/conversations/origin.js'
import { REASONING_FIELDS } from '../../data/messages.js'
import { namesOfPart, namesRead } from '../../io/column-names.js'

/**
 * `answer` is to be imitated, and `counterexample` is an answer that is not: a rejected side, a turn of weight 0.
 * `truth` is what a reward is computed from.
 * `data` is nobody's prose, such as a tool's result or a column of metadata.
 */
export type Role = 'document' | 'prompt' | 'answer' | 'counterexample' | 'reasoning' | 'truth' | 'other' | 'data'

export interface Saying {
  text: string
  role: Role
  /** Holds only until the visit returns. */
  path: PropertyKey[]
  /** The message whose content or reasoning it is. */
  turn: Record<string, unknown> | undefined
  /** The message that holds it, if that is stored elsewhere than its conversation. */
  stored: object | undefined
}

const ofRole = (role: Role, names: string[]): [string, Role][] => names.map((name) => [name, role])

const COLUMNS = new Map([
  ...ofRole('prompt', [...namesOfPart('prompt', 'task', 'system', 'context'), 'neighbors']),
  ...ofRole('document', namesRead('asDocument')),
  ...ofRole('answer', [...namesRead('asAnswer'), ...namesOfPart('chosen'), 'solution']),
  ...ofRole('counterexample', namesOfPart('rejected')),
  ...ofRole('data', [...namesOfPart('setting', 'metadata', 'id', 'parent', 'label'), 'variables']),
])
const SPEAKERS = new Map([
  ...ofRole('answer', ['assistant', 'gpt', 'model', 'bot']),
  ...ofRole('prompt', ['user', 'human', 'prompter', 'system', 'developer']),
])
const CONTENT = new Set(['content', 'value', 'text', 'parts'])
const TEXT_PART = /text$/
const THOUGHT_PART = /^(reasoning|thinking)$/

/** The parts of the columns that a trainer reads. Any other column is then `data`. */
export type Roles = Readonly<Record<string, Role>>

interface Reading {
  /** Without them, columns go by their usual names. */
  roles: Roles | undefined
  /** No answer of the row is to be imitated. */
  isUndesirable?: boolean
}

/** In the row's own order. */
export function eachSaying(row: unknown, { roles, isUndesirable }: Reading, visit: (saying: Saying) => void): void {
  walk(row, typeof row === 'string' ? 'document' : 'other', {
    visit,
    roles,
    answer: isUndesirable ? 'counterexample' : 'answer',
    saying: { text: '', role: 'other', path: [], turn: undefined, stored: undefined },
  })
}

interface Walk {
  visit(saying: Saying): void
  roles: Roles | undefined
  /** What an answer is here. */
  answer: Role
  saying: Saying
}

function walk(value: unknown, role: Role, state: Walk): void {
  const { saying } = state
  if (typeof value === 'string') {
    saying.text = value
    saying.role = role === 'answer' ? state.answer : role
    state.visit(saying)
  } else if (Array.isArray(value)) {
    // One of several accepted answers is short and odd by nature.
    const ofItems = role === 'answer' && !saying.turn && typeof value[0] === 'string' ? 'other' : role
    for (let i = 0; i < value.length; i++) step(i, value[i], ofItems, state)
  } else if (isRecord(value)) {
    const speaker = value.role ?? value.from
    if (
      typeof speaker === 'string' &&
      role !== 'data' &&
      (saying.path.length > 0 || (!state.roles && SPEAKERS.has(speaker)))
    )
      walkTurn(value, speaker, role, state)
    else for (const key in value) step(key, value[key], roleOfKey(key, value, role, state), state)
  }
}

function step(key: PropertyKey, value: unknown, role: Role, state: Walk): void {
  if (typeof value !== 'string' && (typeof value !== 'object' || ArrayBuffer.isView(value))) return
  state.saying.path.push(key)
  walk(value, role, state)
  state.saying.path.pop()
}

function roleOfKey(
  key: string,
  record: Record<string, unknown>,
  outer: Role,
  { roles, saying: { turn, path } }: Walk,
): Role {
  if (outer === 'data') return 'data'
  if (roles && path.length === 0) return Object.hasOwn(roles, key) ? roles[key]! : 'data'
  if (!turn) {
    const own = COLUMNS.get(key) ?? COLUMNS.get(key.toLowerCase()) ?? 'other'
    return path.length === 0 || own === 'data' ? own : 'other'
  }
  // A part of a message.
  const type = typeof record.type === 'string' ? record.type : 'text'
  if (THOUGHT_PART.test(type) && key !== 'type' && key !== 'signature') return thoughtOf(outer)
  return CONTENT.has(key) && TEXT_PART.test(type) ? outer : 'data'
}

function walkTurn(turn: Record<string, unknown>, speaker: string, outer: Role, state: Walk): void {
  const { saying } = state
  const { turn: outerTurn, stored } = saying
  let role = SPEAKERS.get(speaker) ?? 'data'
  if (role === 'answer' && (outer === 'prompt' || outer === 'counterexample')) role = outer
  else if (role === 'answer') role = turn.weight === 0 ? 'counterexample' : state.answer
  if (originOf(turn)) saying.stored = turn
  for (const key in turn) {
    if (key === 'role') continue
    const isReasoning = REASONING_FIELDS.includes(key)
    saying.turn = isReasoning || CONTENT.has(key) ? turn : undefined
    const other = key === 'replies' ? 'other' : 'data'
    step(key, turn[key], isReasoning ? thoughtOf(role) : saying.turn ? role : other, state)
  }
  saying.turn = outerTurn
  saying.stored = stored
}

function thoughtOf(role: Role): Role {
  return role === 'answer' ? 'reasoning' : role
}
