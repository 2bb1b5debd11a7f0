/**
 * A tokenizer that cuts the given texts at each `|`, and keeps any other whole. `%C3` is a byte. With `strict`, its
 * decode refuses part of a character.
 */
export function cutting(cuts: string[], { strict = false } = {}) {
  const tokens: string[] = []
  const bytesOf = (token) =>
    Buffer.concat(token.split(/%([\dA-F]{2})/).map((part, i) => Buffer.from(part, i % 2 ? 'hex' : 'utf8')))
  const texts = cuts.map((cut) => bytesOf(cut.replaceAll('|', '')).toString())
  const idOf = (token) => (tokens.includes(token) ? tokens.indexOf(token) : tokens.push(token) - 1)
  const tokenizer = {
    encode: (text) => (cuts[texts.indexOf(text)]?.split('|') ?? [text]).map(idOf),
    decode: (ids) =>
      new TextDecoder('utf8', { fatal: strict }).decode(Buffer.concat(ids.map((id) => bytesOf(tokens[id])))),
  }
  return { tokenizer, texts }
}

/** A token for each byte of what `change` leaves of the text. */
export function byBytes(change = (text: string) => text) {
  return { encode: (text) => [...Buffer.from(change(text))], decode: (ids) => Buffer.from(ids).toString() }
}
