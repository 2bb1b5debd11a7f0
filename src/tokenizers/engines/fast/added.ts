import { byteLevelBytes } from '../../spelling.js'
import type { AddedToken } from '../reference-protocol.js'
import { META_SPACE, type Plan } from './plan.js'
import { BYTE_TOKEN } from './tables.js'

/** Stands for the id of a text whose document the reference engine must take. */
export const HAND_OVER = -1

/** Texts with their ids: first those that are found in the raw text, then those that are found in what lies between. */
export type Rounds = [raw: Map<string, number>, normalized: Map<string, number>]

/** Undefined where one of them could match in a way that we cannot foresee. */
export function roundsOf(tokens: (AddedToken & { id: number })[], plan: Plan): Rounds | undefined {
  const rounds: Rounds = [new Map(), new Map()]
  for (const { content, id, special = false, normalized = !special, lstrip, rstrip, single_word } of tokens) {
    if (content === '') continue
    if (normalized && plan.nfc && content.normalize() !== content) return undefined
    const rewritten = normalized && plan.rewritesSpaces
    if (rewritten && (content.includes(' ') || content.includes(META_SPACE))) return undefined
    // The decoder reads "é" as one byte, and "<0x41>" as another.
    const misread =
      plan.cutting.by === 'spaces'
        ? BYTE_TOKEN.test(content)
        : byteLevelBytes(content)?.equals(Buffer.from(content)) === false
    const repeated = rounds.some((round) => round.has(content))
    const isPlain = !(lstrip || rstrip || single_word || rewritten || misread || repeated)
    for (const [i, round] of rounds.entries())
      if (repeated || i === Number(normalized)) round.set(content, isPlain ? id : HAND_OVER)
  }
  for (const text of plan.unknown) rounds[1].set(text, HAND_OVER)
  return rounds
}

const NONE: never[] = []

interface Node {
  id: number | undefined
  children: Map<number, Node>
}

/** Finds the leftmost of some texts, and there the longest. */
export class Finder {
  /** Of the last that was found. */
  id = 0
  end = 0
  private readonly root: Node = { id: undefined, children: new Map() }
  private readonly opens = new Uint8Array(256)

  /** Where there are few first bytes: each of them, and where the current job has it next. */
  private readonly ahead: { byte: number; at: number }[] | undefined

  constructor(texts: Map<string, number>) {
    for (const [text, id] of texts) {
      let node = this.root
      const bytes = Buffer.from(text)
      this.opens[bytes[0]!] = 1
      for (const byte of bytes) {
        if (!node.children.has(byte)) node.children.set(byte, { id: undefined, children: new Map() })
        node = node.children.get(byte)!
      }
      node.id = id
    }
    const firsts = [...this.root.children.keys()]
    this.ahead = firsts.length <= 4 ? firsts.map((byte) => ({ byte, at: -1 })) : undefined
  }

  startJob(): void {
    for (const first of this.ahead ?? []) first.at = -1
  }

  /** Where it starts, or `to` if there is none. */
  find(bytes: Buffer, from: number, to: number): number {
    const { opens, ahead } = this
    let at = ahead ? to : from
    for (const first of ahead ?? NONE) {
      if (first.at < from) first.at = (bytes.indexOf(first.byte, from) + 1 || bytes.length + 1) - 1
      if (first.at < at) at = first.at
    }
    for (; at < to; at++) if (opens[bytes[at]!] !== 0 && this.matches(bytes, at, to)) return at
    return to
  }

  private matches(bytes: Uint8Array, at: number, to: number): boolean {
    let found = false
    for (let node: Node | undefined = this.root; at < to && (node = node.children.get(bytes[at++]!));) {
      if (node.id === undefined) continue
      found = true
      this.id = node.id
      this.end = at
    }
    return found
  }
}
