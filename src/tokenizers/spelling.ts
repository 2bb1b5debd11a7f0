import { isUtf8 } from 'node:buffer'
import { addedTokensOf, stepsOf, type Definition } from './files/tokenizer-json.js'

/** How a byte-level vocabulary writes each byte: printable ones as themselves, and the rest from U+0100 on. */
export const BYTE_CHARACTERS: readonly string[] = (() => {
  let next = 0x100
  const printable = (byte: number): boolean => (byte > 0x20 && byte < 0x7f) || (byte > 0xa0 && byte !== 0xad)
  return Array.from({ length: 256 }, (_, byte) => String.fromCharCode(printable(byte) ? byte : next++))
})()

const BYTES = new Map(BYTE_CHARACTERS.map((character, byte) => [character, byte]))

export function inByteLevel(bytes: Uint8Array): string {
  let token = ''
  for (const byte of bytes) token += BYTE_CHARACTERS[byte]!
  return token
}

/** Undefined for a token that is not written that way. */
export function byteLevelBytes(token: string | undefined): Buffer | undefined {
  const bytes = Array.from(token ?? '', (character) => BYTES.get(character))
  return token === undefined || bytes.includes(undefined) ? undefined : Buffer.from(bytes as number[])
}

/** What a token stands for in text. */
export interface Spelling {
  /** Undefined for a token that is part of a character. */
  text: string | undefined
  bytes: Buffer
}

export function isByteLevel({ normalizer, pre_tokenizer }: Definition): boolean {
  return [normalizer, pre_tokenizer].flatMap(stepsOf).some(({ type }) => type === 'ByteLevel')
}

/** Undoes a vocabulary's notation: `Ġthe` and `▁the` are " the", `##ing` is "ing", and `<0xE2>` is part of a character. */
export function speller(definition: Definition): (token: string) => Spelling {
  const { continuing_subword_prefix: prefix, end_of_word_suffix: suffix, byte_fallback: fallback } = definition.model
  const added = new Set(addedTokensOf(definition).map(({ content }) => content))
  const byteLevel = isByteLevel(definition)
  const metaspace = stepsOf(definition.pre_tokenizer).find(({ type }) => type === 'Metaspace')?.replacement
  const space = typeof metaspace === 'string' ? metaspace : '▁'
  const fromBytes = (bytes: Buffer): Spelling => ({
    text: isUtf8(bytes) ? bytes.toString() : undefined,
    bytes,
  })

  return (token) => {
    if (added.has(token)) return fromBytes(Buffer.from(token))
    if (fallback && /^<0x[\dA-F]{2}>$/.test(token)) return fromBytes(Buffer.from(token.slice(3, 5), 'hex'))
    let bare = prefix && token.startsWith(prefix) && token !== prefix ? token.slice(prefix.length) : token
    if (suffix && bare.endsWith(suffix) && bare !== suffix) bare = bare.slice(0, -suffix.length)
    return fromBytes((byteLevel && byteLevelBytes(bare)) || Buffer.from(bare.replaceAll(space, ' ')))
  }
}
