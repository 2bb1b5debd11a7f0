// What may be wrong with a conversation whose texts all reach the trainer.
import type { Span } from './loose-parts.js'
import type { KnownPart } from './source-index.js'

export type Oddity = 'swapped' | 'mispaired' | 'role' | 'joined' | 'nulls' | 'quoted arguments' | 'earlier reasoning'

const HEADER = /(?:(?:>|\n|#)\s*|<\|)(user|human|system|assistant|model|gpt)(?:\|>|<[^<>]+>|:|\n)\s*$/i
const LONGEST_HEADER = 48
export const NULL = /["']: ?(?:null|None)\b/g
const QUOTED_ARGUMENTS = /"(?:arguments|parameters)": ?"\{/

/** `inOrder` has the parts that come in order with their spans, and `all` every span, sorted by its end. */
export function oddityOf(
  bytes: Buffer,
  inOrder: [KnownPart, Span][],
  all: Span[],
  structure?: { hasNull: boolean },
): Oddity | undefined {
  for (const [i, [{ kind, isSpaced }, [start]]] of inOrder.entries()) {
    if (isSpaced && inOrder[i - 1]?.[1][1] === start) return 'joined'
    if (kind !== 'question' && kind !== 'answer') continue
    const from = Math.max(all.findLast(([, end]) => end <= start)?.[1] ?? 0, start - LONGEST_HEADER)
    const role = HEADER.exec(bytes.toString('latin1', from, start))?.[1]
    if (role !== undefined && /^(assistant|model|gpt)$/i.test(role) !== (kind === 'answer')) return 'role'
  }
  if (!structure) return undefined
  const text = bytes.toString(
    'latin1',
    Math.min(...all.slice(0, 2).map(([start]) => start)),
    all.at(-1)![1] + LONGEST_HEADER,
  )
  if (QUOTED_ARGUMENTS.test(text)) return 'quoted arguments'
  // A template may print one for a field that it asks for.
  return !structure.hasNull && (text.match(NULL)?.length ?? 0) > 1 ? 'nulls' : undefined
}
