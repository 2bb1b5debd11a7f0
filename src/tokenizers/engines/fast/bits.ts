// What both sides of the kernel agree on. This file is compiled as TypeScript and as AssemblyScript.

// The class of a character. UPPER and LOWER are o200k's: caseless letters and marks are both.
export const UPPER = 1
export const LOWER = 2
export const LETTER = 4
export const MARK = 8
export const NUMBER = 16
export const SPACE = 32
export const NEWLINE = 64
export const SYMBOL = 128

export const PREFIX_FIRST = 1
export const PREFIX_BARE = 2
export const PREFIX_EVERY = 3

// In place of the id of an added token.
export const HAND_OVER = -1
export const NO_TOKEN = -2

/** For each document: the end of its ids, its flags, and its words, characters and bytes. */
export const FACTS = 5
/** It has no ids and no counts, and the reference engine must take it. */
export const REFUSED = 1
/** A space was put in front of its start, or in front of a later stretch. */
export const SPACED = 2
export const SPACED_INSIDE = 4
export const WITH_ADDED = 8

export const CACHE_BITS = 19
export const CACHE_ARENA = 1 << 24

export const PAIR_FACTOR = 0x2c1b3c6d
export const HASH_FACTOR = 0x61c88647
