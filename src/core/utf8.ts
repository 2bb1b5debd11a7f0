// Tokens may end inside a character. U+FFFD there would blame the data. The report's page runs this too, so it uses no Node API.

const decoder = new TextDecoder('utf-8', { ignoreBOM: true })

/** Over bytes as characters of their own: a stretch of whole characters, or else one byte. */
const WHOLE_OR_STRAY =
  /((?:[^\x80-\xff]|[\xc2-\xdf][\x80-\xbf]|(?!\xe0[\x80-\x9f]|\xed[\xa0-\xbf])[\xe0-\xef][\x80-\xbf]{2}|(?!\xf0[\x80-\x8f]|\xf4[\x90-\xbf])[\xf0-\xf4][\x80-\xbf]{3})+)|[\x80-\xff]/g

/** Text in which a byte that makes no character is spelled out: `ed 95 9c ea b8` is `한<0xEA><0xB8>`. */
export function spellBytes(bytes: Uint8Array): string {
  const text = decoder.decode(bytes)
  if (!text.includes('\ufffd')) return text
  return Array.from(bytes, (byte) => String.fromCharCode(byte))
    .join('')
    .replace(WHOLE_OR_STRAY, (found, whole: string | undefined, at: number) =>
      whole ? decoder.decode(bytes.subarray(at, at + found.length)) : `<0x${bytes[at]!.toString(16).toUpperCase()}>`,
    )
}

/** For a slice of tokens as a tokenizer decodes it. */
export function withoutCutEnds(text: string): string {
  let [from, to] = [0, text.length]
  while (text[from] === '\ufffd') from++
  while (to > from && text[to - 1] === '\ufffd') to--
  return text.slice(from, to)
}
