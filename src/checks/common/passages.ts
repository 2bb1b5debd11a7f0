import type { Location } from '../../core/location.js'
import { isRecord } from '../../core/values.js'
import { namesWhere, type Part } from '../../io/column-names.js'

/** A row of either side, cut down to the text that is compared. */
export interface Item {
  /** Its place in its side, from 0. */
  index: number
  location: Location
  group: string | undefined
  /** It came from a corpus. */
  isDocument: boolean
  /** In the row's own order. */
  passages: (Passage & Found)[]
  /** Set on a row of the subject, once it is found on the other side. */
  code?: 'contamination' | 'short-overlap'
}

/** `whole` is all that is compared of its row. */
export type Role = 'whole' | 'prompt' | 'context' | 'answer' | 'other'

export interface Passage {
  item: Item
  text: string
  role: Role
  /** A user's turn after the first. It counts as an answer does, and also where the other side asks the same. */
  isFollowUp?: boolean
}

/** Tells the names of these parts, in any case. */
function oneOf(...parts: Part[]): RegExp {
  const names = namesWhere(({ part, comparedAsOther }) => parts.includes(part) && !comparedAsOther)
  return new RegExp(`^(${names.join('|')})$`, 'i')
}

const SETTING = oneOf('system', 'setting')
const LABEL = oneOf('label', 'metadata')
const PROMPT = oneOf('prompt')
const TASK = oneOf('task')
const CONTEXT = oneOf('context')
const ANSWER = oneOf('answer', 'chosen', 'rejected')
const MATERIAL = new RegExp(`^\0(${namesWhere(({ isMaterial }) => isMaterial).join('|')})(\0|$)`, 'i')
const USER = /^(user|human|prompter)$/i

interface Found extends Pick<Passage, 'text' | 'role' | 'isFollowUp'> {
  /** Its keys and indexes, to sort by. */
  path: string
}

/** The texts of an example, each with the part that it plays, without system prompts and labels. */
export function textsOf(example: unknown, named: readonly string[] | undefined, chosen: boolean): Found[] {
  if (typeof example === 'string') return [{ text: example, role: 'whole', path: '' }]
  if (chosen && (typeof example === 'number' || typeof example === 'bigint'))
    return [{ text: String(example), role: 'whole', path: '' }]
  const found: Found[] = []
  let asked = false

  function walk(value: unknown, role: Role, path: string, isFollowUp = false): void {
    if (typeof value === 'string') {
      if (value !== '') found.push({ text: value, role, path, isFollowUp })
    } else if (Array.isArray(value))
      value.forEach((each, i) => walk(each, role, `${path}\0${String(i).padStart(9)}`, isFollowUp))
    else if (isRecord(value)) {
      const speaker = value.role ?? value.from
      if (typeof speaker === 'string' && value !== example) {
        if (SETTING.test(speaker)) return
        // Later turns are often "Thanks" or "Can you tell me more about that?".
        isFollowUp = USER.test(speaker) && asked
        role = USER.test(speaker) && !asked ? 'prompt' : 'answer'
        asked ||= role === 'prompt'
      }
      for (const key of Object.keys(value)) {
        const isNamed = value === example && named?.includes(key)
        if (isNamed || !(SETTING.test(key) || isLabel(value, key)))
          walk(value[key], roleOf(key) ?? role, `${path}\0${key}`, isFollowUp)
      }
    }
  }

  walk(example, 'other', '')
  if (found.length === 1 && found[0]!.role === 'other') found[0]!.role = 'whole'
  const tasks = found.filter(({ role, path }) => role === 'other' && TASK.test(path.slice(1)))
  if (tasks.length === 1 && !found.some(({ role }) => role === 'prompt' || role === 'context'))
    tasks[0]!.role = 'prompt'
  return found
}

/** `source` may also be the sentence to translate, and `subject` that of a letter. */
function isLabel(record: Record<string, unknown>, key: string): boolean {
  const value = record[key]
  if (!(LABEL.test(key) || /_id$/i.test(key)) || (key === 'source' && 'target' in record)) return false
  return typeof value !== 'string' || value.split(' ', 6).length < 6
}

function roleOf(column: string): Role | undefined {
  if (PROMPT.test(column)) return 'prompt'
  if (CONTEXT.test(column)) return 'context'
  return ANSWER.test(column) ? 'answer' : undefined
}

/** All of an item's texts as one, where that says more than each does alone: answers last, whatever the keys' order. */
export function joined(item: Item): Passage | undefined {
  const { passages } = item
  if (passages.every(({ role }) => role === 'whole' || role === 'answer')) return undefined
  const sorted = passages.toSorted(
    (a, b) => Number(a.role === 'answer') - Number(b.role === 'answer') || (a.path < b.path ? -1 : 1),
  )
  return { item, text: sorted.map(({ text }) => text).join('\n'), role: 'whole' }
}

/** What a row asks. Rows that ask the same are one problem with several solutions, however often it comes. */
export function askedIn({ passages }: Item): Passage[] {
  const hasPrompt = passages.some(({ role }) => role === 'prompt')
  const asked = passages.filter(
    ({ role, path, isFollowUp }) =>
      isFollowUp || (role !== 'answer' && (role !== 'other' || !hasPrompt || MATERIAL.test(path))),
  )
  return asked.length > 0 ? asked : passages
}

/** A passage for a message. One that is `joined` is shown in its row's own order. */
export function shownText({ item, text, role }: Passage): string {
  return role === 'whole' ? item.passages.map((each) => each.text).join('\n') : text
}
