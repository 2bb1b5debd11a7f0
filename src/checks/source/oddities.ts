// What may be wrong with a conversation whose texts all reach the trainer.
import type { Span } from './loose-parts.js'
import { isInOrder, type PartKind } from './parts.js'
import type { KnownPart } from './source-index.js'

export type Oddity =
  | 'swapped'
  | 'flipped'
  | 'mispaired'
  | 'role'
  | 'joined'
  | 'nulls'
  | 'quoted arguments'
  | 'earlier reasoning'

const HEADER = /(?:(?:>|\n|#)\s*|<\|)(user|human|system|assistant|model|gpt)(?:\|>|<[^<>]+>|:|\n)\s*$/i
/** In these forms the template prints the role as the row has it. */
const OWN_HEADER = /(?:<\|im_start\|>|<\|start_header_id\|>)\s?(\w+)(?:\n|<\|end_header_id\|>|<\|im_sep\|>)\s*$/
const ROLES: Partial<Record<PartKind, RegExp>> = {
  question: /^user$/,
  answer: /^(assistant|model)$/,
  system: /^(system|developer|user)$/,
}
const LONGEST_HEADER = 48
export const NULL = /["']: ?(?:null|None)\b/g
const QUOTED_ARGUMENTS = /"(?:arguments|parameters)": ?"\{/

/** `placed` has the parts with their spans, those in order first, and `all` every span, sorted by its end. */
export function oddityOf(
  bytes: Buffer,
  placed: [KnownPart, Span][],
  all: Span[],
  structure?: { hasNull: boolean },
): Oddity | undefined {
  for (const [i, [{ kind, isSpaced }, [start]]] of placed.entries()) {
    if (isSpaced && isInOrder({ kind }) && placed[i - 1]?.[1][1] === start) return 'joined'
    if (!ROLES[kind]) continue
    const from = Math.max(all.findLast(([, end]) => end <= start)?.[1] ?? 0, start - LONGEST_HEADER)
    const before = bytes.toString('latin1', from, start)
    const [own, role] = [OWN_HEADER, HEADER].map((header) => header.exec(before)?.[1])
    if (own ? !ROLES[kind].test(own) : role && /^(assistant|model|gpt)$/i.test(role) !== (kind === 'answer'))
      return 'role'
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
