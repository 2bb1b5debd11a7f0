// A trainer keeps the steps on its way to a longer token, which its own corpus may then never show by themselves.
import type { SpelledToken } from './reachability.js'

export type Merges = readonly (readonly [left: string, right: string])[]

export interface TokenParts {
  /** Whether the token is one that longer ones start from: a byte, or a character that no merge makes. */
  isBase(token: SpelledToken): boolean
  /** The ids of all the shorter tokens that this one is built from. */
  of(token: SpelledToken): Set<number>
}

/** Longer stretches of a token are not looked up. */
const LONGEST_PART = 64

const isOneCharacter = ({ text }: SpelledToken): boolean => /^.$/su.test(text ?? '')

export function partsOfTokens(tokens: readonly SpelledToken[], merges: Merges): TokenParts {
  return merges.length > 0 ? byMerges(tokens, merges) : bySpelling(tokens)
}

function byMerges(tokens: readonly SpelledToken[], merges: Merges): TokenParts {
  const ids = new Map(tokens.map(({ token, id }) => [token, id]))
  const halves = new Map<number | undefined, number[]>()
  for (const [left, right] of merges) {
    const made = ids.get(left + right) ?? ids.get(left + right.replace(/^##/, ''))
    halves.set(made, [...(halves.get(made) ?? []), ids.get(left)!, ids.get(right)!])
  }
  return {
    isBase: (token) => token.bytes.length === 1 || (isOneCharacter(token) && !halves.has(token.id)),
    of({ id }) {
      const parts = new Set(halves.get(id))
      for (const part of parts) for (const half of halves.get(part) ?? []) parts.add(half)
      return parts
    },
  }
}

function bySpelling(tokens: readonly SpelledToken[]): TokenParts {
  const ids = new Map<string, number[]>()
  for (const { id, bytes } of tokens)
    ids.set(bytes.toString('latin1'), [...(ids.get(bytes.toString('latin1')) ?? []), id])
  return {
    isBase: (token) => token.bytes.length === 1 || isOneCharacter(token),
    of({ bytes }) {
      const [spelling, parts] = [bytes.toString('latin1'), new Set<number>()]
      for (let from = 0; from < spelling.length; from++) {
        const longest = Math.min(LONGEST_PART, spelling.length - Math.max(from, 1))
        for (let length = 2; length <= longest; length++)
          for (const id of ids.get(spelling.slice(from, from + length)) ?? []) parts.add(id)
      }
      return parts
    },
  }
}
