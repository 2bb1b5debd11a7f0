// What ../kernel.ts tells this module about one tokenizer. A `usize` is the address of the table of that name in ../tables.ts.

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

export function setCutting(by: i32, most: i32, marks: bool, end: bool, short: bool, always: bool): void {
  pattern = by
  digits = most
  marksInWords = marks
  wholeEnd = end
  contractions = short
  alwaysAtSpaces = always
}

export let classes: usize = 0
export let joinsSpace: usize = 0
export let byteIds: usize = 0
export let characterIds: usize = 0
export let characterCount: u32 = 0

export function setCharacters(ofClasses: usize, joins: usize, bytes: usize, characters: usize, count: u32): void {
  classes = ofClasses
  joinsSpace = joins
  byteIds = bytes
  characterIds = characters
  characterCount = count
}

export let merges: usize = 0
export let mergeMask: u32 = 0
export let mayMerge: usize = 0

export function setMerges(table: usize, slots: u32, filter: usize): void {
  merges = table
  mergeMask = slots - 1
  mayMerge = filter
}

export let wholeBytes: usize = 0
export let wholeStarts: usize = 0
/** 0 unless merges are ignored for a piece that is a token. */
export let wholeSlots: usize = 0
export let wholeMask: u32 = 0

export function setWholeTokens(bytes: usize, starts: usize, table: usize, slots: u32): void {
  wholeBytes = bytes
  wholeStarts = starts
  wholeSlots = table
  wholeMask = slots - 1
}

export function byteAt(at: usize): u32 {
  return load<u8>(at)
}
