// What ../kernel.ts sets for one tokenizer. A `usize` is the address of the table of that name in ../tables.ts.

export const GPT2 = 0
export const CL100K = 1
export const O200K = 2
export const SPACES = 3

export let pattern = GPT2
/** How many digits make a piece. For GPT-2: 0 if its pattern takes them, 1 for each apart, 2 for runs apart. */
export let digits = 0
export let marksInWords = false
export let wholeEnd = false
export let contractions = false
export let alwaysAtSpaces = false

export let classes: usize = 0
export let joinsSpace: usize = 0
export let joins: usize = 0
export let byteIds: usize = 0
export let characterIds: usize = 0
export let characterCount: u32 = 0

export let merges: usize = 0
export let mergeMask: u32 = 0
export let mayMerge: usize = 0

export let wholeBytes: usize = 0
export let wholeStarts: usize = 0
/** 0 unless merges are ignored for a piece that is a token. */
export let wholeSlots: usize = 0
export let wholeMask: u32 = 0

/** The tries of ../added.ts, or 0 for a round without tokens. */
export let rawTrie: usize = 0
export let normalizedTrie: usize = 0
/** Where their tokens start with at most two different bytes: those, as `one | other << 8`. Otherwise -1. */
export let rawStarts = -1
export let normalizedStarts = -1
export let prefix = 0

export function byteAt(at: usize): u32 {
  return load<u8>(at)
}
