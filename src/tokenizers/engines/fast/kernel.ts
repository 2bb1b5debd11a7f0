import { instantiate } from '../../../core/wasm.js'
import { CACHE_ARENA, CACHE_BITS, FACTS, PREFIX_BARE, PREFIX_EVERY, PREFIX_FIRST } from './bits.js'
import type { Cutting } from './plan.js'
import type { Tables } from './tables.js'

/** All that a kernel knows of a tokenizer. */
export interface Shared {
  tables: Tables
  /** One for each round of added tokens that has any. */
  tries: (Int32Array | undefined)[]
}

export interface Job {
  /** The documents, back to back. */
  text: string
  lengths: number[]
}

export interface JobResult {
  /** Of all documents, back to back. */
  ids: Int32Array
  /** `FACTS` numbers for each document. */
  facts: Int32Array
}

export type Kernel = (job: Job) => JobResult

const PAGE = 65_536
/** The kernel reads and writes 16 bytes at a time, also at the end of its input. */
const SLACK = 64
const PREFIXES = { none: 0, first: PREFIX_FIRST, bare: PREFIX_BARE, every: PREFIX_EVERY }

/** The encoder itself, the same in every thread: assembly/index.ts, with the tables copied into its memory. */
export function createKernel({ tables, tries }: Shared): Kernel {
  const { memory, ...wasm } = instantiate<'setCache' | 'firstFree' | 'encode'>(
    new URL('./kernel.wasm', import.meta.url),
  )
  let free = wasm.firstFree()

  function reserve(bytes: number): number {
    const address = Math.ceil(free / 64) * 64
    free = address + bytes + SLACK
    if (free > memory.buffer.byteLength) memory.grow(Math.ceil((free - memory.buffer.byteLength) / PAGE))
    return address
  }

  function place({ buffer, byteLength }: Uint8Array | Int32Array): number {
    const address = reserve(byteLength)
    new Uint8Array(memory.buffer).set(new Uint8Array(buffer), address)
    return address
  }

  /** Sets variables of assembly/setup.ts. A table is copied in, and its variable gets the address. */
  function set(values: Record<string, Uint8Array | Int32Array | number | boolean | undefined>): void {
    for (const [name, value = 0] of Object.entries(values)) {
      const variable = Reflect.get(wasm, name) as { value: number }
      variable.value = typeof value === 'object' ? place(value) : Number(value)
    }
  }

  const { plan, whole, ...named } = tables
  set({ ...named, characterCount: named.characterIds.length, mergeMask: named.merges.length / 4 - 1 })
  set({ ...cuttingVariables(plan.cutting), rawTrie: tries[0], normalizedTrie: tries[1], prefix: PREFIXES[plan.prefix] })
  set({ rawStarts: startsOf(tries[0]), normalizedStarts: startsOf(tries[1]) })
  if (whole) {
    const { bytes, starts, slots } = whole
    set({ wholeBytes: bytes, wholeStarts: starts, wholeSlots: slots, wholeMask: slots.length - 1 })
  }
  wasm.setCache(reserve((32 << CACHE_BITS) + CACHE_ARENA))
  const afterTables = free

  return ({ text, lengths }) => {
    free = afterTables
    const [input, factsAt, bytes] = [
      reserve(text.length * 2),
      reserve(lengths.length * FACTS * 4),
      reserve(text.length * 3),
    ]
    // A UTF-16 unit gives at most three ids, and so does an added token with the space that is put after it.
    const idsAt = reserve((text.length * 3 + lengths.length) * 4)
    Buffer.from(memory.buffer, input, text.length * 2).write(text, 'utf16le')
    const given = new Int32Array(memory.buffer, factsAt, lengths.length * FACTS)
    for (let i = 0; i < lengths.length; i++) given[i * FACTS] = lengths[i]!
    wasm.encode(input, factsAt, lengths.length, bytes, idsAt, reserve(0))
    const facts = new Int32Array(memory.buffer, factsAt, lengths.length * FACTS).slice()
    return { ids: new Int32Array(memory.buffer, idsAt, facts.at(-FACTS)).slice(), facts }
  }
}

function startsOf(trie: Int32Array | undefined): number {
  const [one = 0, other = one, third] = Array.from({ length: 256 }, (_, byte) => byte).filter((byte) => trie?.[byte])
  return third === undefined ? one | (other << 8) : -1
}

function cuttingVariables(cutting: Cutting): Record<string, number | boolean> {
  if (cutting.by === 'gpt2') return { pattern: 0, digits: ['joined', 'each', 'runs'].indexOf(cutting.digits) }
  if (cutting.by === 'spaces') return { pattern: 3, alwaysAtSpaces: cutting.always }
  return cutting.by === 'cl100k'
    ? { pattern: 1, digits: cutting.digits, marksInWords: cutting.marks, wholeEnd: cutting.wholeEnd }
    : { pattern: 2, digits: cutting.digits, contractions: cutting.contractions }
}
