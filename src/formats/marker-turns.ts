import { UsageError } from '../core/errors.js'
import { countOccurrences, strip } from '../core/text.js'
import { wholeTokenId } from '../tokenizers/extend.js'
import { firstMismatch } from '../tokenizers/show.js'
import type { LoadedTokenizer } from '../tokenizers/tokenizer.js'
import type { Part } from './example.js'

/** Each is one special token, with the whitespace that is written around it. */
export interface Markers {
  user: string
  assistant: string
  end: string
}

export interface Turn {
  role: 'user' | 'assistant'
  text: string
}

/** How a tokenizer encodes the markers. */
export interface MarkerIds {
  tokens: string[]
  ids: number[]
  assistantId: number
  /** The ids between a role's token and the content. */
  after: Record<Turn['role'], number[]>
  /** The ids between the content and the end token. */
  beforeEnd: number[]
}

export function tokensOf({ user, assistant, end }: Markers): string[] {
  return [user, assistant, end].map(strip)
}

export function writeTurns(turns: Turn[], markers: Markers): string {
  return turns.map(({ role, text }) => markers[role] + text + markers.end).join('')
}

export async function encodeMarkers(tokenizer: LoadedTokenizer, markers: Markers): Promise<MarkerIds> {
  const tokens = tokensOf(markers)
  const found = await Promise.all(tokens.map((token) => wholeTokenId(tokenizer, token)))
  if (found.includes(undefined))
    throw new UsageError(`markerChat: ${tokenizer.name} does not encode each marker as one token, even once added.`)
  const ids = found as [number, number, number]
  const after = async (marker: string, id: number): Promise<number[]> => {
    const [a, b] = await Promise.all([tokenizer.encode(`${marker}a`), tokenizer.encode(`${marker}I`)])
    return a.slice(a.indexOf(id) + 1, firstMismatch(a, b) ?? -1)
  }
  const [bare, ended] = await Promise.all([tokenizer.encode('a'), tokenizer.encode(`a${markers.end}`)])
  return {
    tokens,
    ids,
    assistantId: ids[1],
    after: { user: await after(markers.user, ids[0]), assistant: await after(markers.assistant, ids[1]) },
    beforeEnd: ended.slice(bare.length, ended.indexOf(ids[2])),
  }
}

/** Finds each turn's content between its markers, passing over any marker that the content itself spells. */
export function findParts(turns: Turn[], ids: number[], layout: MarkerIds): Part[] {
  const marks: number[] = []
  for (let i = 0; i < ids.length; i++) if (layout.ids.includes(ids[i]!)) marks.push(i)
  const standsAt = (run: number[], at: number): boolean => run.every((id, i) => ids[at + i] === id)
  let next = 0
  return turns.flatMap(({ role, text }) => {
    const open = marks[next] ?? ids.length - 1
    next += 1 + layout.tokens.reduce((sum, token) => sum + countOccurrences(text, token), 0)
    const close = marks[next++] ?? ids.length - 1
    const [after, before] = [layout.after[role], layout.beforeEnd]
    const start = open + 1 + (standsAt(after, open + 1) ? after.length : 0)
    const last = close - (standsAt(before, close - before.length) ? before.length : 0)
    const end = text === '' ? start : Math.max(start, last)
    if (role === 'user') return [{ name: 'prompt', start, end }]
    return [
      { name: 'answer', start, end },
      { name: 'stop', start: close, end: close + 1 },
    ]
  })
}
