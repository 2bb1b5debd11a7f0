import type { TextCounts } from '../../../core/text.js'
import type { Definition } from '../../files/tokenizer-json.js'
import type { Vocabulary } from '../engine.js'
import type { AddedToken } from '../reference-protocol.js'
import { roundsOf, toTrie, type Rounds } from './added.js'
import { FACTS, REFUSED, SPACED, SPACED_INSIDE, WITH_ADDED } from './bits.js'
import { createKernel, type Job, type JobResult, type Kernel, type Shared } from './kernel.js'
import { META_SPACE, planFor } from './plan.js'
import { buildTables, BYTE_TOKEN, type Tables } from './tables.js'
import { normalisesOtherwise } from './unicode.js'

/** Functions and not lists, because an object for each document would cost more than encoding a short one. */
export interface FastResult {
  /** Of all texts, back to back. A refused one has none. */
  ids: Int32Array
  endOf: (index: number) => number
  idsOf: (index: number) => ArrayLike<number>
  /** Undefined for a text that was not encoded as it is. */
  countsOf: (index: number) => TextCounts | undefined
  /** By index, what the texts that do not decode to themselves decode to. */
  changed: Map<number, string>
  /** The indexes of the texts that it leaves to the reference engine. */
  refused: number[]
}

/** A longer document might not fit the kernel's memory. */
const LONGEST = 2 ** 25
/** A kernel's memory never shrinks, so one that had more at a time is not kept. */
const MOST_FOR_A_KEPT_KERNEL = 2 ** 21

/** The part of loading that needs only the file, and can be done while the reference engine starts. */
export function prepareFastEngine(definition: Definition): Tables | undefined {
  const plan = planFor(definition)
  return plan && buildTables(definition, plan)
}

export function createFastEngine(
  tables: Tables,
  added: (AddedToken & { id: number })[],
  vocabulary: Vocabulary,
): FastEngine | undefined {
  const rounds = roundsOf(added, tables.plan)
  const idsAreDistinct = vocabulary.ids.size === vocabulary.tokens.size
  return rounds && idsAreDistinct ? new FastEngine(tables, rounds, vocabulary) : undefined
}

/** The steps before and after the kernel, which work on strings. It never adds special tokens. */
export class FastEngine {
  /** Set for good once it has differed from the reference engine, to what the user is told of that. */
  distrusted: string | undefined

  readonly shared: Shared
  private kernel: Kernel | undefined

  constructor(
    tables: Tables,
    readonly rounds: Rounds,
    readonly vocabulary: Vocabulary,
  ) {
    this.shared = { tables, tries: rounds.map((texts) => (texts.size > 0 ? toTrie(texts) : undefined)) }
  }

  async encode(texts: readonly string[], run: (job: Job) => Promise<JobResult>): Promise<FastResult> {
    const isPlain = !this.shared.tables.plan.nfc && texts.every(({ length }) => length <= LONGEST)
    const normal = isPlain ? texts : texts.map((text) => this.normalize(text))
    const { ids, facts } = await run({ text: normal.join(''), lengths: normal.map((text) => text?.length ?? 0) })
    const endOf = (i: number): number => (i < 0 ? 0 : facts[i * FACTS]!)
    const idsOf = (i: number): Int32Array => ids.subarray(endOf(i - 1), endOf(i))
    const countsOf = (i: number, at = i * FACTS): TextCounts | undefined =>
      normal[i] === texts[i] && facts[at + 1] !== REFUSED
        ? { characters: facts[at + 3]!, bytes: facts[at + 4]!, words: facts[at + 2]! }
        : undefined
    const result: FastResult = { ids, endOf, idsOf, countsOf, changed: new Map(), refused: [] }
    const isByteLevel = this.shared.tables.plan.cutting.by !== 'spaces'
    for (let i = 0; i < texts.length; i++) {
      const text = normal[i]
      const flags = facts[i * FACTS + 1]!
      if (text === undefined || flags === REFUSED) result.refused.push(i)
      else {
        // A merge joins the texts of two tokens and does nothing else, so ids spell the bytes that went in.
        const decoded = isByteLevel ? text : this.decodeSpaces(text, flags, () => idsOf(i))
        if (decoded !== texts[i]) result.changed.set(i, decoded)
      }
    }
    return result
  }

  /** Runs a job on this thread. The kernel is kept, with the pieces that it has learnt. */
  readonly runHere = (job: Job): Promise<JobResult> => {
    const kernel = this.kernel ?? createKernel(this.shared)
    this.kernel = job.text.length <= MOST_FOR_A_KEPT_KERNEL ? kernel : undefined
    return Promise.resolve(kernel(job))
  }

  /** Undefined to refuse the text. */
  private normalize(text: string): string | undefined {
    const { tables } = this.shared
    if (text.length > LONGEST) return undefined
    // What is normal already is so under any older Unicode too, and so is each part of it.
    const normal = tables.plan.nfc ? text.normalize() : text
    if (normal === text) return text
    // Raw tokens are found before normalising, and each stretch between them is normalised apart.
    for (const token of this.rounds[0].keys()) if (text.includes(token) || normal.includes(token)) return undefined
    return normalisesOtherwise(text, tables.classes) ? undefined : normal
  }

  /** SentencePiece puts spaces in, and takes one out. */
  private decodeSpaces(text: string, flags: number, ids: () => Int32Array): string {
    const { strips } = this.shared.tables.plan
    const isRespelled = flags & SPACED_INSIDE || (flags & WITH_ADDED && text.includes(META_SPACE))
    if (!isRespelled && flags & SPACED) return strips ? text : ` ${text}`
    const spelled = isRespelled ? this.spell(ids()) : text
    return strips && spelled.startsWith(' ') ? spelled.slice(1) : spelled
  }

  private spell(ids: Int32Array): string {
    let text = ''
    const bytes: number[] = []
    for (const id of ids) {
      const token = this.vocabulary.tokens.get(id)!
      const byte = token.length === 6 && BYTE_TOKEN.exec(token)?.[1]
      if (byte) bytes.push(parseInt(byte, 16))
      else text += bytes.length > 0 ? Buffer.from(bytes.splice(0)).toString() + token : token
    }
    return (text + Buffer.from(bytes).toString()).replaceAll(META_SPACE, ' ')
  }
}
